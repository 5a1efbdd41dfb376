package live

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// links is a scenario's network as a full mesh.
type links struct {
	// latency is by sender and receiver. It is that of their link or, if they have none, of the shortest path.
	latency [][]time.Duration
	// direct is the same for the scenario's own links, and noPath for a pair with none.
	direct      [][]time.Duration
	someMissing bool
}

// noPath is also the longest latency that escrowd takes.
const noPath = time.Hour

func linksOf(sc *scenario.Scenario) (l links) {
	count := len(sc.Replicas)
	direct := make([][]time.Duration, count)
	for i := range direct {
		direct[i] = slices.Repeat([]time.Duration{noPath}, count)
		direct[i][i] = 0
	}
	for _, link := range sc.Network.Links { // of parallel links, messages take the one with the shortest round trip
		if link.AToB+link.BToA < direct[link.A][link.B]+direct[link.B][link.A] {
			direct[link.A][link.B], direct[link.B][link.A] = min(link.AToB, noPath), min(link.BToA, noPath)
		}
	}
	l.direct = direct
	for _, row := range direct {
		l.latency = append(l.latency, slices.Clone(row))
	}
	for range count {
		for from, row := range l.latency {
			for to := range row {
				for via := 0; via < count && direct[from][to] == noPath; via++ {
					row[to] = min(row[to], row[via]+direct[via][to])
				}
			}
		}
	}
	l.someMissing = slices.ContainsFunc(direct, func(row []time.Duration) bool { return slices.Contains(row, noPath) })
	return l
}

// nearest returns the replicas that a client can reach from its home, in order of round trip, home first.
func (l *links) nearest(home int) []int {
	var others []int
	for to, latency := range l.latency[home] {
		if to != home && latency < noPath {
			others = append(others, to)
		}
	}
	roundTrip := func(to int) time.Duration { return l.latency[home][to] + l.latency[to][home] }
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(roundTrip(a), roundTrip(b)) })
	return append([]int{home}, others...)
}
