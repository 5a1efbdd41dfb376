package clusterfile

import (
	"cmp"
	"fmt"
	"net"
	"strconv"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/mesh"
)

func (r *reader) readMembers(n *yamltree.Node, c *Cluster) {
	before := len(r.mistakes)
	items := r.items(n)
	if len(r.mistakes) == before && (len(items) == 0 || len(items) > mesh.Slots) {
		r.fail(n, "there are %d members; list 1 to %d", len(items), mesh.Slots)
		return
	}
	owners := map[string]string{} // of each slot and address
	for slot, item := range items {
		var m Member
		before := len(r.mistakes)
		r.mapping(item, keys{
			"name": r.name(&m.Name), "slot": r.whole(&slot, 0, mesh.Slots-1),
			"mesh": r.address(&m.Mesh, false), "http": r.address(&m.HTTP, true),
		}, "name", "mesh", "http")
		if _, repeated := c.Config.Members[m.Name]; repeated && m.Name != "" {
			r.fail(item, "two members are called %s; give each its own name", wording.Quote(m.Name))
		}
		c.Members = append(c.Members, m)
		c.Config.Members[m.Name] = slot
		if len(r.mistakes) > before {
			continue
		}
		// Members on different machines may well listen on the same http address.
		for _, own := range []string{fmt.Sprint("slot ", slot), "the mesh address " + m.Mesh} {
			if other := owners[own]; other != "" {
				r.fail(item, "%s and %s both have %s; give each its own", wording.Quote(other), wording.Quote(m.Name), own)
			}
			owners[own] = cmp.Or(owners[own], m.Name)
		}
		if m.Mesh == m.HTTP {
			r.fail(item, "mesh and http are both %s; give each its own port", m.Mesh)
		}
	}
}

// HostOf checks a "host:port", and returns the host, which may be "".
func HostOf(address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if number, _ := strconv.Atoi(port); err != nil || number < 1 || number > 65535 {
		return "", fmt.Errorf("%s is not a host and a port; write it like 10.0.0.1:7001", wording.Quote(address))
	}
	return host, nil
}

func (r *reader) address(into *string, mayBeAnyHost bool) func(*yamltree.Node) {
	return r.scalar(func(text string) error {
		*into = text
		host, err := HostOf(text)
		if err != nil {
			return err
		}
		if !mayBeAnyHost && (host == "" || net.ParseIP(host).IsUnspecified()) {
			return fmt.Errorf("other members cannot send to %s; give the address at which they reach this one, and see --listen-mesh", wording.Quote(text))
		}
		return nil
	})
}
