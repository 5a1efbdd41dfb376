package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// trip is a client's way to a replica, from the one at which its order arose.
type trip struct {
	replica     int
	there, back time.Duration
}

// tripOf returns where an order goes after some attempts: to ever farther replicas, and then round again.
func (s *stage) tripOf(home, attempts int) trip {
	if s.sc.Clients.Failover == scenario.NoFailover {
		return trip{replica: home}
	}
	if s.trips == nil {
		s.trips = make([][]trip, len(s.sc.Replicas))
	}
	if s.trips[home] == nil {
		s.trips[home] = s.nearest(home, s.sc.Clients.Retries+1)
	}
	return s.trips[home][attempts%len(s.trips[home])]
}

// nearest returns up to count replicas in order of round trip, home first. A neighbour is
// as far as its link, as it is for messages, and any other as far as the shortest path.
func (s *stage) nearest(home, count int) (trips []trip) {
	nearer := func(a, b trip) int { return cmp.Or(cmp.Compare(a.there+a.back, b.there+b.back), a.replica-b.replica) }
	taken := map[int]bool{}
	for candidates := []trip{{replica: home}}; len(candidates) > 0 && len(trips) < count; {
		next := slices.MinFunc(candidates, nearer)
		candidates = slices.DeleteFunc(candidates, func(t trip) bool { return t.replica == next.replica })
		trips, taken[next.replica] = append(trips, next), true
		for _, link := range s.config.Links[next.replica] {
			if _, neighbour := s.config.FindLink(home, link.Peer); !taken[link.Peer] && (next.replica == home || !neighbour) {
				candidates = append(candidates, trip{link.Peer, next.there + link.There, next.back + link.Back})
			}
		}
	}
	return trips
}
