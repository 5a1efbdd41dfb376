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

// cluster is all that follows from the roster. Only members that have joined have links,
// so nothing is granted or resent to a slot that has never spoken.
type cluster struct {
	digest uint64 // of the roster
	self   model.ID
	// named are the others that were not removed, and peers those of them that have joined.
	named, peers slots
	// leaving are the members that drain, and gone those that were removed, any of which may have joined unseen.
	leaving, gone slots
	removed       []string // names

	newReplica func(replica.Storage) replica.Hosted
	// identities makes those after each slot's first known to a replica.
	identities []model.Cell
	// rest is time enough for a counter's news to be told and acknowledged.
	rest time.Duration
}

// heirs returns the peers that can take a drain's budget.
func (c *cluster) heirs() slots { return c.peers &^ c.leaving }

func (c *cluster) adopt(config *Config, r *roster) (err error) {
	own := config.Slot
	present := r.where((*seat).present)
	*c = cluster{
		digest:  hash(encode(nil, r)),
		self:    r[own].identity(own),
		named:   r.where(func(s *seat) bool { return s.Name != "" && s.Standing != removed }) &^ only(own),
		peers:   present &^ only(own),
		leaving: r.where(func(s *seat) bool { return s.Standing == draining }),
		gone:    r.where(func(s *seat) bool { return s.Standing == removed }),
	}
	var names [Slots]string
	var slowest time.Duration
	for slot, s := range r {
		if id := s.identity(slot); id >= Slots {
			c.identities = append(c.identities, model.Cell{Owner: id, Column: model.Spent})
		}
		if s.Standing == removed {
			c.removed = append(c.removed, s.Name)
		}
		if present.has(slot) {
			names[slot] = s.Name
		}
		if c.peers.has(slot) {
			slowest = max(slowest, config.Latency(config.Listed[own], s.Name)+config.Latency(s.Name, config.Listed[own]))
		}
	}
	c.rest = 4 * (slowest + config.GossipEvery + config.Jitter + config.DiskSync)
	chosen := policyAmong(config.Policy, names[:])
	if c.leaving.has(own) {
		chosen = node.Policy{Name: policy.Static}
	}
	c.newReplica, err = design(config, names, slices.Collect(c.leaving.all), chosen)
	return err
}

// policyAmong drops settings such as weights.eu while eu is not there.
func policyAmong(all node.Policy, names []string) node.Policy {
	settings := maps.Clone(all.Settings)
	maps.DeleteFunc(settings, func(key, _ string) bool {
		_, member, isOfMember := strings.Cut(key, ".")
		return isOfMember && !slices.Contains(names, member)
	})
	return node.Policy{Name: all.Name, Settings: settings}
}

// design links all the named slots with each other. Every counter starts with no budgets.
func design(c *Config, names [Slots]string, leaving []int, chosen node.Policy) (func(replica.Storage) replica.Hosted, error) {
	config := &node.Config{
		Budgets: make([]int64, Slots), Names: names[:], Links: make([][]node.Link, Slots), Leaving: leaving,
		Timeout: c.Timeout, GossipEvery: c.GossipEvery, Jitter: c.Jitter, DiskSync: c.DiskSync,
		Policy: chosen, Counter: c.Cluster,
	}
	for from, a := range names {
		for to, b := range names {
			if a != "" && b != "" && from != to {
				config.Links[from] = append(config.Links[from], node.Link{Peer: to, There: c.Latency(a, b), Back: c.Latency(b, a)})
			}
		}
	}
	return replica.WithStorage(config)
}
