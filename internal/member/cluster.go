package member

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// cluster is the roster as the replicas see it. Only members that have joined have links,
// so nothing is granted or resent to a slot that has never spoken.
type cluster struct {
	// named are all that were not removed, peers the others that have joined, and leaving those that drain.
	named, peers, leaving slots
	newNode               func() node.Node
	removed               []string // names
	// identities makes those after each slot's first known to a replica.
	identities []model.Cell
	// rest is time enough for a counter's news to be told and acknowledged.
	rest time.Duration
}

func (m *Member) adoptRoster() (err error) {
	r := &m.meta.Roster
	m.digest = hash(encode(nil, r))
	present := r.where((*seat).present)
	c := cluster{peers: present &^ only(m.Slot), leaving: r.where(func(s *seat) bool { return s.Standing == draining })}
	c.named = r.where(func(s *seat) bool { return s.Name != "" && s.Standing != removed })
	c.removed = m.names(r.where(func(s *seat) bool { return s.Standing == removed }))
	var names [Slots]string
	var slowest time.Duration
	for slot := range r {
		if id := r[slot].identity(slot); id >= Slots {
			c.identities = append(c.identities, model.Cell{Owner: id, Column: model.Spent})
		}
		if present.has(slot) {
			names[slot] = r[slot].Name
		}
		if c.peers.has(slot) {
			slowest = max(slowest, m.Latency(m.meta.Name, names[slot])+m.Latency(names[slot], m.meta.Name))
		}
	}
	c.rest = 4 * (slowest + m.GossipEvery + m.Jitter + m.DiskSync)
	chosen := node.Policy{Name: m.Policy.Name, Settings: maps.Clone(m.Policy.Settings)}
	maps.DeleteFunc(chosen.Settings, func(key, _ string) bool { // such as weights.eu, while eu is not there
		_, member, isOfMember := strings.Cut(key, ".")
		return isOfMember && !slices.Contains(names[:], member)
	})
	if m.draining() {
		chosen = node.Policy{Name: policy.Static}
	}
	c.newNode, err = m.design(names, slices.Collect(c.leaving.all), chosen)
	m.cluster = c
	return err
}

// design links all the named slots with each other. Every counter starts with no budgets.
func (m *Member) design(names [Slots]string, leaving []int, chosen node.Policy) (func() node.Node, error) {
	config := &node.Config{
		Budgets: make([]int64, Slots), Names: names[:], Links: make([][]node.Link, Slots), Leaving: leaving,
		Timeout: m.Timeout, GossipEvery: m.GossipEvery, Jitter: m.Jitter, DiskSync: m.DiskSync,
		Policy: chosen, Counter: m.Cluster,
	}
	for from, a := range names {
		for to, b := range names {
			if a != "" && b != "" && from != to {
				config.Links[from] = append(config.Links[from], node.Link{Peer: to, There: m.Latency(a, b), Back: m.Latency(b, a)})
			}
		}
	}
	return replica.Design(config)
}
