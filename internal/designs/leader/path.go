package leader

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/internal/designs/relay"
	"github.com/escrowsim/escrowsim/model/node"
)

// cluster is what the replicas of one host share.
type cluster struct {
	*node.Config
	*relay.Map
	primary int
	// shortest holds each replica's path to the primary, or nil if no links lead there.
	shortest []relay.Path
}

// searchID orders the searches of one replica, so that each is passed on only once.
type searchID struct {
	origin          node.Identity
	process, number uint64
}

func (s searchID) after(other searchID) bool {
	return cmp.Or(cmp.Compare(s.origin, other.origin), cmp.Compare(s.process, other.process), cmp.Compare(s.number, other.number)) > 0
}

// spread passes a search on.
func (c *cluster) spread(m message, here int, out *node.Effects) {
	before := m.path
	m.path = append(slices.Clip(before), here)
	for peer := range c.Onward(before, here, c.shortest[here][1]) {
		m.sendTo(peer, out)
	}
}
