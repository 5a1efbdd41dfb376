package member

import (
	"cmp"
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
	// encoded is the roster, and digest its hash.
	encoded []byte
	digest  uint64
	self    model.ID
	// named are the others that were not removed, and peers those of them that have joined.
	named, peers slots
	// onlyListed are in the config, and not in the roster.
	onlyListed slots
	// leaving are the members that drain, and gone those that were removed, any of which may have joined unseen.
	leaving, gone slots
	removed       []string // names

	newReplica func(replica.Storage) replica.Hosted
	// identities makes those after each slot's first known to a replica.
	identities []model.Cell
	// rest is time enough for a counter's news to be told and acknowledged.
	rest time.Duration
	// retry is the time after which the member first repeats what a peer has not answered.
	retry time.Duration
}

const longestRetry = 200 * time.Millisecond

// heirs returns the peers that can take a drain's budget.
func (c *cluster) heirs() slots { return c.peers &^ c.leaving }

func (c *cluster) adopt(config *Config, r *roster) (err error) {
	own := config.Slot
	encoded := encode(nil, r)
	*c = cluster{encoded: encoded, digest: hash(encoded), self: r[own].identity(own)}
	var names [Slots]string // of those that are present
	var slowest time.Duration
	for slot := range r {
		s := &r[slot]
		name := cmp.Or(s.Name, config.Listed[slot])
		if name == "" {
			continue
		}
		c.enter(slot, s)
		if s.present() {
			names[slot] = name
		}
		if slot != own && s.Standing != removed {
			slowest = max(slowest, config.Latency(config.Listed[own], name)+config.Latency(name, config.Listed[own]))
		}
	}
	c.named &^= only(own)
	c.peers &^= only(own)
	c.onlyListed &^= only(own)
	c.rest = 4 * (slowest + config.GossipEvery + config.Jitter + config.DiskSync)
	c.retry = min(c.rest/2, longestRetry)
	key := designKey{c.digest, c.leaving.has(own)}
	c.newReplica = config.Designs[key]
	if c.newReplica != nil {
		return nil
	}
	chosen := policyAmong(config.Policy, names[:])
	if key.isLeaving {
		chosen = node.Policy{Name: policy.Static}
	}
	c.newReplica, err = design(config, names, slices.Collect(c.leaving.all), chosen)
	if config.Designs != nil {
		config.Designs[key] = c.newReplica
	}
	return err
}

// Designs holds the makers of replicas, which take most of the time of a simulated start.
type Designs map[designKey]func(replica.Storage) replica.Hosted

type designKey struct {
	roster    uint64 // hashed
	isLeaving bool
}

// enter adds a slot that is named in the roster, or else listed, to the sets.
func (c *cluster) enter(slot int, s *seat) {
	if id := s.identity(slot); id >= Slots {
		c.identities = append(c.identities, model.Cell{Owner: id, Column: model.Spent})
	}
	switch {
	case s.Name == "":
		c.onlyListed |= only(slot)
	case s.Standing == removed:
		c.removed = append(c.removed, s.Name)
		c.gone |= only(slot)
	default:
		c.named |= only(slot)
		c.peers = c.peers.with(slot, s.Lives > 0)
		c.leaving = c.leaving.with(slot, s.Standing == draining)
	}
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
		for to := 0; a != "" && to < Slots; to++ {
			if b := names[to]; b != "" && from != to {
				config.Links[from] = append(config.Links[from], node.Link{Peer: to, There: c.Latency(a, b), Back: c.Latency(b, a)})
			}
		}
	}
	return replica.WithStorage(config)
}
