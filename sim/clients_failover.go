package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// trip is a client's way to a replica, from the one at which its order arose.
type trip struct {
	replica     int
	there, back time.Duration
}

// itineraries has, for each replica once a client of it has failed over, the trips that such clients make.
type itineraries [][]trip

// nextTrip returns where an order goes next: to ever farther replicas, and then round again.
func (c *clients) nextTrip(o *order) trip {
	sc, home := c.run.sc, int(o.first.home)
	if sc.Clients.Failover == scenario.NoFailover {
		return trip{replica: home}
	}
	if *c.itineraries == nil {
		*c.itineraries = make(itineraries, len(sc.Replicas))
	}
	known := *c.itineraries
	if known[home] == nil {
		known[home] = nearest(c.run.config, home, sc.Clients.Retries+1)
	}
	return known[home][o.attempts%len(known[home])]
}

// nearest returns up to count replicas in order of round trip, home first. A neighbour is
// as far as its link, as it is for messages, and any other as far as the shortest path.
func nearest(config *node.Config, home, count int) (trips []trip) {
	nearer := func(a, b trip) int { return cmp.Or(cmp.Compare(a.there+a.back, b.there+b.back), a.replica-b.replica) }
	taken := map[int]bool{}
	for candidates := []trip{{replica: home}}; len(candidates) > 0 && len(trips) < count; {
		next := slices.MinFunc(candidates, nearer)
		candidates = slices.DeleteFunc(candidates, func(t trip) bool { return t.replica == next.replica })
		trips = append(trips, next)
		taken[next.replica] = true
		for _, link := range config.Links[next.replica] {
			_, isNeighbour := config.FindLink(home, link.Peer)
			if !taken[link.Peer] && (next.replica == home || !isNeighbour) {
				candidates = append(candidates, trip{link.Peer, next.there + link.There, next.back + link.Back})
			}
		}
	}
	return trips
}

// watchPaused has a client that could go elsewhere wait for a paused replica no longer than a running one may take.
func (c *clients) watchPaused(h *host, r *request) {
	if r.order == nil || r.answered || r.abandoned || r.Type != node.Spend || c.nextTrip(r.order).replica == h.replica {
		return
	}
	due := max(r.order.sentAt+c.run.times.Patience()+1, c.run.now)
	c.run.schedule(due, task{kind: patienceDue, to: int32(h.replica), value: int64(r.Op)})
}

// losePatience sends that client elsewhere, if it still waits. Its request stays pending.
func (c *clients) losePatience(h *host, op node.Op) {
	r := h.desk.findOpen(op)
	if r != nil && r.order != nil && !r.abandoned && c.run.now > r.order.sentAt+c.run.times.Patience() {
		r.abandoned = c.tryAgain(r.order, 0)
	}
}
