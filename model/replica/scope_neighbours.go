package replica

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/route"
)

// Under Config.NeighboursOnly no row is passed on. A message holds only the total
// on its own link, and an advert: what its sender holds, and how many hops beyond
// the sender the nearest budget lies. Asks follow those signposts.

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
			depths[root], queue = 1, append(queue, root)
		}
		for ; len(queue) > 0; queue = queue[1:] {
			for _, link := range config.Links[queue[0]] {
				if depths[link.Peer] == 0 {
					deepest = max(deepest, depths[queue[0]])
					depths[link.Peer], queue = depths[queue[0]]+1, append(queue, link.Peer)
				}
			}
		}
	}
	return min(2*deepest, len(depths)-2, maxHops)
}

// firstAdvert is what a replica assumes until it hears more, and so need not be told.
func (c *cluster) firstAdvert(replica int) wire.Advert {
	return wire.Advert{Holds: c.Budgets[replica], Beyond: min(len(c.Links[replica])-1, 1)}
}

func (r *replica) openNeighbourhood() {
	for i := range r.links {
		l := &r.links[i]
		l.advert, l.beyond = r.firstAdvert(l.replica), r.firstAdvert(r.here).Beyond
		r.planner.nearest = append(r.planner.nearest, l)
	}
	slices.SortStableFunc(r.planner.nearest, func(a, b *link) int { return cmp.Compare(a.roundTrip, b.roundTrip) })
	r.survey()
}

// balanceOf returns what a neighbour holds once all that was sent to it has arrived.
func (r *replica) balanceOf(l *link) int64 {
	if r.NeighboursOnly {
		return l.advert.Holds + l.sent
	}
	return r.state.Avail(r.news.identityAt(l.replica))
}

// tellNeighbour fills in all that a message says of budget.
func (r *replica) tellNeighbour(l *link, m *wire.Message) {
	if l.sent > 0 {
		m.Cells = append(m.Cells, model.Cell{Owner: r.session.ID, Column: model.Column(l.peer.ID), Total: l.sent})
	}
	m.Advert.Holds, m.Advert.Beyond = r.Balance()-l.received, l.beyond
}

func (r *replica) hearAdvert(l *link, advert wire.Advert) {
	before := r.hopsVia(l)
	if l.advert = advert; r.NeighboursOnly && r.hopsVia(l) != before {
		r.gossipSoon()
	}
	r.stir()
}

// hopsVia returns how far off the nearest budget is by way of a link, or 0 if none is known.
func (r *replica) hopsVia(l *link) int {
	switch {
	case r.balanceOf(l) > 0:
		return 1
	case l.advert.Beyond > 0 && l.advert.Beyond < r.horizon:
		return l.advert.Beyond + 1
	}
	return 0
}

// survey sets each link's signpost by the other links, and makes news of a change.
func (r *replica) survey() {
	var best *link
	var least, next int
	for i := range r.links {
		switch hops := r.hopsVia(&r.links[i]); {
		case hops == 0:
		case least == 0 || hops < least:
			best, least, next = &r.links[i], hops, least
		case next == 0 || hops < next:
			next = hops
		}
	}
	for i := range r.links {
		l, beyond := &r.links[i], least
		if l == best {
			beyond = next
		}
		if beyond != l.beyond {
			l.beyond = beyond
			r.post(r.session.ID, nil)
		}
	}
}

// planNearby is [route.Graph.RebalanceTo] without a view of the graph. It takes what
// neighbours hold, the nearest first, and asks one for the rest that may lie beyond it.
func (r *replica) planNearby(need *route.Need) route.Plan {
	r.markAvoided(need, true)
	defer r.markAvoided(need, false)

	lacks, onward := need.Deficit, -1
	r.edges = r.edges[:0]
	for _, l := range r.planner.nearest {
		if l.avoided {
			continue
		}
		if l.advert.Beyond > 0 && (onward < 0 || l.leadsBetterThan(r.linkTo(r.edges[onward].From))) {
			onward = len(r.edges)
		}
		amount := min(max(r.balanceOf(l), 0), lacks)
		r.edges = append(r.edges, route.Edge{From: l.replica, To: r.here, Amount: amount})
		if lacks -= amount; lacks == 0 {
			return route.Plan{Outcome: route.Routed, Edges: r.edges}
		}
	}
	if onward < 0 {
		return route.Plan{Outcome: route.Unreachable, Reachable: need.Deficit - lacks}
	}
	r.edges[onward].Amount += lacks
	return route.Plan{Outcome: route.Routed, Edges: r.edges}
}

// leadsBetterThan keeps to a search that is under way, and else takes the shorter.
func (l *link) leadsBetterThan(other *link) bool {
	if asking := l.ask.Number != 0; asking != (other.ask.Number != 0) {
		return asking
	}
	return l.advert.Beyond < other.advert.Beyond
}

func (r *replica) markAvoided(need *route.Need, avoided bool) {
	for _, list := range [...][]int{need.Avoid, need.Cut} {
		for _, replica := range list {
			if l := r.linkTo(replica); l != nil {
				l.avoided = avoided
			}
		}
	}
}
