package replica

import (
	"cmp"
	"math"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/route"
)

// neighbourhood is the scope in which no row is passed on. A message holds only the
// total on its own link, and an advert: what its sender holds, and how many hops
// beyond the sender the nearest budget lies. Asks follow those signposts.
type neighbourhood struct {
	peers   *peers
	state   *model.EscrowState
	nearest []*link // in order of round trip
}

// signpost is a neighbourhood's part of a link.
type signpost struct {
	beyond  int  // what the peer is told as [wire.Advert.Beyond]
	leadsOn bool // the peer has a neighbour that this replica has no link to
	avoided bool // by the plan that is being made
}

// maxHops is the farthest that a signpost points on any graph.
const maxHops = 255

// horizonOf returns how far a signpost may point: twice the depth of a search of
// the graph, which is at least its diameter, and on a ring the long way round. Once
// all is sold, replicas that point at each other in a circle count up to it, and stop.
func horizonOf(config *node.Config) int {
	depths, deepest := make([]int, len(config.Links)), 0
	var queue []int
	for root := range depths {
		if depths[root] == 0 {
			depths[root] = 1
			queue = append(queue, root)
		}
		for ; len(queue) > 0; queue = queue[1:] {
			for _, link := range config.Links[queue[0]] {
				if depths[link.Peer] == 0 {
					deepest = max(deepest, depths[queue[0]])
					depths[link.Peer] = depths[queue[0]] + 1
					queue = append(queue, link.Peer)
				}
			}
		}
	}
	return min(2*deepest, len(depths)-2, maxHops)
}

// reach returns the horizon under either scope.
func (c *cluster) reach() int {
	if c.horizon == 0 {
		c.horizon = horizonOf(c.Config)
	}
	return c.horizon
}

func newNeighbourhood(p *peers, state *model.EscrowState) scope {
	n := &neighbourhood{peers: p, state: state}
	// A replica assumes this until it hears more, and so need not be told.
	firstAdvert := func(replica int) wire.Advert {
		return wire.Advert{Holds: n.peers.Budgets[replica], Beyond: min(len(n.peers.Links[replica])-1, 1)}
	}
	for i := range n.peers.links {
		l := &n.peers.links[i]
		n.nearest = append(n.nearest, l)
		l.signpost.beyond = firstAdvert(n.peers.here).Beyond
		l.signpost.leadsOn = !n.peers.mesh && slices.ContainsFunc(n.peers.Links[l.replica], func(next node.Link) bool {
			return next.Peer != n.peers.here && n.peers.linkTo(next.Peer) == nil
		})
		if l.peer == firstSession(l.replica) {
			l.advert = firstAdvert(l.replica)
		}
	}
	slices.SortStableFunc(n.nearest, func(a, b *link) int { return cmp.Compare(a.roundTrip, b.roundTrip) })
	n.beginRound()
	return n
}

// It keeps no row, and so has none to pass on.

func (*neighbourhood) noteIdentity(model.ID) bool       { return false }
func (*neighbourhood) hasNews(*link) bool               { return false }
func (*neighbourhood) refresh()                         {}
func (*neighbourhood) farIdentity(int) (model.ID, bool) { return 0, false }

func (*neighbourhood) balanceOf(l *link) int64 { return l.advert.Holds + l.totals.sent }

// value includes what is in transit between two neighbours, which is in the balance of neither.
func (n *neighbourhood) value() int64 {
	sum, inTransit := n.state.Balance(), int64(0)
	for i := range n.peers.links {
		sum += min(max(n.balanceOf(&n.peers.links[i]), 0), math.MaxInt64-sum)
		inTransit += n.peers.links[i].advert.Traded
	}
	return sum + min(max(inTransit, 0), math.MaxInt64-sum)
}

// tradedBeside returns [wire.Advert.Traded] for a link's peer. It goes through the shorter
// of the two lists of links, so that the hub of a star pays nothing for its many.
func (n *neighbourhood) tradedBeside(l *link) (traded int64) {
	fewer, other := n.peers.here, l.replica
	if len(n.peers.Links[other]) < len(n.peers.Links[fewer]) {
		fewer, other = other, fewer
	}
	for _, to := range n.peers.Links[fewer] {
		if _, isShared := n.peers.FindLink(other, to.Peer); isShared {
			third := n.peers.linkTo(to.Peer)
			traded += third.totals.sent - third.totals.received
		}
	}
	return traded
}

func (n *neighbourhood) mayHold(amount int64) bool {
	detours := n.peers.anyInDoubt()
	return slices.ContainsFunc(n.nearest, func(l *link) bool { return l.pointsOn(detours) }) || n.value() >= amount
}

// forget tells the others if the peer is a new identity, since what was traded with the old one no longer counts.
func (n *neighbourhood) forget(_ *link, isReplaced bool) {
	if isReplaced {
		n.peers.postOwn()
	}
}

// hearRow tells the others only that the balance has changed.
func (n *neighbourhood) hearRow([]model.Cell, *link) { n.peers.postOwn() }

func (n *neighbourhood) tell(l *link, m *wire.Message) {
	if l.totals.sent > 0 {
		m.Cells = append(m.Cells, model.Cell{Owner: n.peers.session.ID, Column: model.Column(l.peer.ID), Total: l.totals.sent})
	}
	m.Advert.Holds = n.state.Balance() - l.totals.received
	m.Advert.Beyond = l.signpost.beyond
	m.Advert.Traded = n.tradedBeside(l)
}

func (n *neighbourhood) hearAdvert(l *link, advert wire.Advert) {
	before := n.hopsVia(l)
	l.advert = advert
	if n.hopsVia(l) != before {
		n.peers.gossipSoon()
	}
}

func (n *neighbourhood) appendView(view []node.Holding) []node.Holding {
	for i := range n.peers.links {
		view = append(view, node.Holding{Identity: node.Identity(n.peers.links[i].peer.ID), Balance: n.balanceOf(&n.peers.links[i])})
	}
	return view
}

// hopsVia returns how far off the nearest budget is by way of a link, or 0 if none is known.
func (n *neighbourhood) hopsVia(l *link) int {
	switch {
	case n.balanceOf(l) > 0:
		return 1
	case l.advert.Beyond > 0 && l.advert.Beyond < n.peers.horizon:
		return l.advert.Beyond + 1
	}
	return 0
}

// beginRound sets each link's signpost by the other links, and makes news of a change.
func (n *neighbourhood) beginRound() {
	var best *link
	var least, next int
	for i := range n.peers.links {
		switch hops := n.hopsVia(&n.peers.links[i]); {
		case hops == 0:
		case least == 0 || hops < least:
			best = &n.peers.links[i]
			least, next = hops, least
		case next == 0 || hops < next:
			next = hops
		}
	}
	for i := range n.peers.links {
		l, beyond := &n.peers.links[i], least
		if l == best {
			beyond = next
		}
		if beyond != l.signpost.beyond {
			l.signpost.beyond = beyond
			n.peers.postOwn()
		}
	}
}

// plan is [route.Graph.RebalanceTo] without a view of the graph. It takes what
// neighbours hold, the nearest first, and asks one for the rest that may lie beyond it.
func (n *neighbourhood) plan(need *route.Need) route.Plan {
	n.markAvoided(need, true)
	defer n.markAvoided(need, false)

	lacks := need.Deficit
	onward := -1 // the edge whose signpost is the best so far
	detours := len(need.Cut) > 0
	n.peers.edges = n.peers.edges[:0]
	for _, l := range n.nearest {
		if l.signpost.avoided {
			continue
		}
		if l.pointsOn(detours) && (onward < 0 || l.leadsBetterThan(n.peers.linkTo(n.peers.edges[onward].From))) {
			onward = len(n.peers.edges)
		}
		amount := min(max(n.balanceOf(l), 0), lacks)
		n.peers.edges = append(n.peers.edges, route.Edge{From: l.replica, To: n.peers.here, Amount: amount})
		lacks -= amount
		if lacks == 0 {
			return route.Plan{Outcome: route.Routed, Edges: n.peers.edges}
		}
	}
	if onward < 0 {
		return route.Plan{Outcome: route.Unreachable, Reachable: need.Deficit - lacks}
	}
	n.peers.edges[onward].Amount += lacks
	return route.Plan{Outcome: route.Routed, Edges: n.peers.edges}
}

// pointsOn reports a signpost that is worth following. What lies beyond a neighbour that
// leads nowhere new is in plain sight, unless some link is down.
func (l *link) pointsOn(detours bool) bool {
	return l.advert.Beyond > 0 && (l.signpost.leadsOn || detours)
}

// leadsBetterThan keeps to a search that is under way, and else takes the shorter.
func (l *link) leadsBetterThan(other *link) bool {
	if l.ourAsk.isOpen() != other.ourAsk.isOpen() {
		return l.ourAsk.isOpen()
	}
	return l.advert.Beyond < other.advert.Beyond
}

func (n *neighbourhood) markAvoided(need *route.Need, avoided bool) {
	for _, list := range [...][]int{need.Avoid, need.Cut} {
		for _, replica := range list {
			if l := n.peers.linkTo(replica); l != nil {
				l.signpost.avoided = avoided
			}
		}
	}
}
