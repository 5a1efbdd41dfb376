// Package clusterfile reads and writes cluster.yaml, which docs/server.md describes.
package clusterfile

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
	"github.com/escrowsim/escrowsim/mesh"
)

// Version is the format that this build reads and writes.
const Version = 1

// Cluster is a file, with the secrets that it names.
type Cluster struct {
	// Config lacks what differs between members: Name, Dir, Transport and Logger. Its Timeout is never 0.
	Config  mesh.Config
	Members []Member
	// SecondSecret is nil if the file holds only one.
	Secret, SecondSecret []byte
	// Tokens is empty if requests need none, and Certificate is nil without TLS.
	Tokens         []string
	Certificate    *tls.Certificate
	MaxConnections int
}

// Member is one entry of the list, with its addresses as "host:port".
type Member struct {
	Name, Mesh, HTTP string
}

// Find returns the member of a name.
func (c *Cluster) Find(name string) (Member, error) {
	if i := slices.Index(c.names(), name); i >= 0 {
		return c.Members[i], nil
	}
	return Member{}, fmt.Errorf("no member is called %s; %s", wording.Quote(name), wording.Suggest(name, c.names()))
}

func (c *Cluster) names() (names []string) {
	for _, m := range c.Members {
		names = append(names, m.Name)
	}
	return names
}

// Load reads a cluster file. Its error has a line for each mistake, as "file:line:column: cause; remedy".
func Load(path string) (*Cluster, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("%w; escrowd init writes a cluster file to start from", err)
	}
	r := &reader{path: path}
	c := &Cluster{Config: mesh.Config{Members: map[string]int{}, Timeout: 2 * time.Second}, MaxConnections: 20_000}
	if root := r.parse(text); root != nil && r.readVersion(root) {
		r.readCluster(root, c)
	}
	if len(r.mistakes) > 0 {
		return nil, errors.Join(r.mistakes...)
	}
	return c, nil
}

// readVersion comes first, as the keys of another version would only add noise.
func (r *reader) readVersion(root *yamltree.Node) (ok bool) {
	if version := root.Get("version"); version != nil {
		r.scalar(func(text string) error {
			if text != strconv.Itoa(Version) {
				return fmt.Errorf("the file is of version %s, and this build reads version %d; correct the version, or use a newer escrowd", text, Version)
			}
			return nil
		})(version)
	}
	return len(r.mistakes) == 0
}

func (r *reader) readCluster(root *yamltree.Node, c *Cluster) {
	const year, most = 365 * quantity.Day, 1_000_000_000
	config := &c.Config
	var policy, network *yamltree.Node // which refer to the members
	r.mapping(root, keys{
		"version":      func(*yamltree.Node) {},
		"cluster":      r.name(&config.Cluster),
		"secret_file":  r.file(c.readSecrets),
		"token_file":   r.file(c.readTokens),
		"tls":          func(n *yamltree.Node) { c.Certificate = r.readTLS(n) },
		"members":      func(n *yamltree.Node) { r.readMembers(n, c) },
		"policy":       func(n *yamltree.Node) { policy = n },
		"network":      func(n *yamltree.Node) { network = n },
		"timeout":      r.duration(&config.Timeout, year),
		"gossip":       r.durationUnder("every", &config.GossipEvery, year),
		"disk":         r.durationUnder("sync", &config.DiskSync, year),
		"key_lifetime": r.keyLifetime(&config.KeyLifetime, year),
		"peer_wait": func(n *yamltree.Node) {
			config.PeerWait = mesh.Forever
			if !strings.EqualFold(n.Text, "forever") {
				r.duration(&config.PeerWait, year)(n)
			}
		},
		"limits": r.section(keys{
			"counters":    r.whole(&config.MaxCounters, 1, most),
			"holds":       r.whole(&config.MaxHolds, 1, most),
			"waiting":     r.whole(&config.MaxWaiting, 1, most),
			"connections": r.whole(&c.MaxConnections, 1, most),
		}),
	}, "cluster", "secret_file", "members")
	if network != nil && len(c.Members) > 0 {
		r.readNetwork(network, c)
	}
	if policy != nil && len(c.Members) > 0 {
		r.readPolicy(policy, c)
	}
}

// keyLifetime refuses a time so short that a retry would be charged again.
func (r *reader) keyLifetime(into *time.Duration, longest time.Duration) func(*yamltree.Node) {
	return func(n *yamltree.Node) {
		before := len(r.mistakes)
		r.duration(into, longest)(n)
		if len(r.mistakes) == before && *into < time.Second {
			r.fail(n, "keys would be forgotten before a client could try again; give 1s or more")
		}
	}
}

func (r *reader) name(into *string) func(*yamltree.Node) {
	return r.scalar(func(text string) error {
		*into = text
		if text == "" || len(text) > mesh.MaxName || strings.ContainsFunc(text, wording.Unprintable) {
			return fmt.Errorf("%s cannot be a name; give 1 to %d bytes of printable text", wording.Quote(text), mesh.MaxName)
		}
		return nil
	})
}
