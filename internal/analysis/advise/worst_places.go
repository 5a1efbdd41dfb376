package advise

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Kind is what an [Outage] does to its replicas.
type Kind string

// The kinds.
const (
	Crashed Kind = "crash"     // the replica stops, and restarts from its disk
	Parted  Kind = "partition" // they are cut off from the rest, together
	LinkCut Kind = "link"      // nothing passes between the two
	OneWay  Kind = "cut"       // what the first sends to the second is lost
)

// place is an outage but for its time.
type place struct {
	kind     Kind
	replicas []int
	// trials has the worst first. asked holds their times, and those of runs under way or cut short.
	trials []trial
	asked  map[time.Duration]bool
	hints  []time.Duration // not yet tried
	spread int             // how many evenly spread times it has had
}

type trial struct {
	at   time.Duration
	lost int64
}

// Up to so many replicas, every partition into two connected sides is a place.
const mostForAllSides = 8

// listPlaces returns single replicas, then groups, then links; within each, those with the most at stake first.
func listPlaces(sc *scenario.Scenario, stakes []int64) (places []*place) {
	n := len(sc.Replicas)
	byStake := make([]int, n)
	for i := range byStake {
		byStake[i] = i
	}
	slices.SortStableFunc(byStake, func(a, b int) int { return cmp.Compare(stakes[b], stakes[a]) })
	g := newGraph(sc)
	var singles, groups, links []*place
	for rank, replica := range byStake {
		singles = append(singles, &place{kind: Crashed, replicas: []int{replica}})
		if len(g[replica]) > 0 && (n > 2 || rank == 0) {
			singles = append(singles, &place{kind: Parted, replicas: []int{replica}})
		}
	}
	known := map[string]bool{}
	for _, side := range g.sides(byStake) {
		side = smallerSide(side, n)
		if len(side) > 1 && !known[fmt.Sprint(side)] {
			known[fmt.Sprint(side)] = true
			groups = append(groups, &place{kind: Parted, replicas: side})
		}
	}
	listed := make([]bool, n)
	for _, a := range byStake {
		listed[a] = true
		for _, b := range g[a] {
			if listed[b] {
				continue
			}
			if len(g[a]) > 1 && len(g[b]) > 1 { // or else it is the same as to cut one off
				links = append(links, &place{kind: LinkCut, replicas: []int{a, b}})
			}
			links = append(links, &place{kind: OneWay, replicas: []int{a, b}}, &place{kind: OneWay, replicas: []int{b, a}})
		}
	}
	// On a large graph, the idlest replicas must not crowd out the groups and links of the busiest.
	const first = 32
	for len(singles)+len(groups)+len(links) > 0 {
		for _, list := range []*[]*place{&singles, &groups, &links} {
			count := min(len(*list), first)
			places = append(places, (*list)[:count]...)
			*list = (*list)[count:]
		}
	}
	return places
}

// graph has each replica's neighbours, the nearest first.
type graph [][]int

func newGraph(sc *scenario.Scenario) graph {
	g := make(graph, len(sc.Replicas))
	links := slices.Clone(sc.Network.Links)
	slices.SortStableFunc(links, func(a, b scenario.Link) int { return cmp.Compare(a.AToB+a.BToA, b.AToB+b.BToA) })
	joined := map[[2]int]bool{}
	for _, link := range links {
		if pair := [2]int{min(link.A, link.B), max(link.A, link.B)}; !joined[pair] {
			joined[pair] = true
			g[link.A] = append(g[link.A], link.B)
			g[link.B] = append(g[link.B], link.A)
		}
	}
	return g
}

// around returns the replicas that links lead to from one, within a set, by hops and then by latency.
func (g graph) around(first int, within func(replica int) bool) []int {
	reached, seen := []int{first}, map[int]bool{first: true}
	for i := 0; i < len(reached); i++ {
		for _, next := range g[reached[i]] {
			if !seen[next] && within(next) {
				reached = append(reached, next)
				seen[next] = true
			}
		}
	}
	return reached
}

// sides returns groups that an outage could cut off. On a large graph, they are the first few replicas, each with its nearest.
func (g graph) sides(byStake []int) (sides [][]int) {
	everywhere := func(int) bool { return true }
	if len(g) > mostForAllSides {
		const centres = 8
		for _, centre := range byStake[:centres] {
			near := g.around(centre, everywhere)
			for size := 2; size < len(near); size += max(size/2, 1) {
				sides = append(sides, near[:size])
			}
		}
		return sides
	}
	for set := 1; set < 1<<len(g); set++ {
		inside := func(replica int) bool { return set>>replica&1 == 1 }
		first := slices.IndexFunc(byStake, inside)
		side := g.around(byStake[first], inside)
		whole := g.around(byStake[first], everywhere)
		if other := slices.IndexFunc(whole, func(replica int) bool { return !inside(replica) }); other >= 0 &&
			len(side)+len(g.around(whole[other], func(replica int) bool { return !inside(replica) })) == len(whole) {
			sides = append(sides, side)
		}
	}
	return sides
}

// smallerSide spells a partition in one way: by the side with fewer replicas, or else that with the first.
func smallerSide(side []int, replicas int) (smaller []int) {
	side = slices.Sorted(slices.Values(side))
	if 2*len(side) < replicas || 2*len(side) == replicas && side[0] == 0 {
		return side
	}
	for replica := range replicas {
		if _, inside := slices.BinarySearch(side, replica); !inside {
			smaller = append(smaller, replica)
		}
	}
	return smaller
}
