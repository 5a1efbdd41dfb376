package route_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph/topo"
	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/model/route"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func newGraph(t failer, n int, links ...route.Link) *route.Graph {
	t.Helper()
	g, err := route.NewGraph(n, links)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return g
}

func need(to int, deficit int64, surplus ...int64) *route.Need {
	return &route.Need{To: to, Deficit: deficit, Surplus: func(replica int) int64 { return surplus[replica] }}
}

// carryOut moves budget along a plan's edges, in their order, and returns the cost.
func carryOut(t failer, g *route.Graph, n *route.Need, plan route.Plan) (cost int64) {
	t.Helper()
	moved := map[int]int64{}
	for _, e := range plan.Edges {
		weight, linked := g.Weight(int64(e.From), int64(e.To))
		if !linked || e.Amount <= 0 || e.Amount > max(n.Surplus(e.From), 0)+moved[e.From] ||
			slices.Contains(n.Avoid, e.From) || e.To == n.To && slices.Contains(n.Cut, e.From) {
			t.Fatalf("edge %+v of %+v cannot be carried out", e, plan)
		}
		moved[e.From] -= e.Amount
		moved[e.To] += e.Amount
		cost += e.Amount * int64(weight)
	}
	if moved[n.To] != n.Deficit {
		t.Fatalf("%+v brings %d, not %d", plan, moved[n.To], n.Deficit)
	}
	return cost
}

func TestAgreesWithAnotherMinCostFlow(t *testing.T) {
	type routeCase struct {
		Links              [][3]int
		Avail              []int64
		Replica            int
		Deficit, Reachable int64
		Cost               *int64
	}
	for i, c := range sharedtest.Cases[routeCase](t, "cases/routes.jsonl") {
		var links []route.Link
		for _, l := range c.Links {
			links = append(links, route.Link{A: l[0], B: l[1], Cost: int64(l[2])})
		}
		g, n := newGraph(t, len(c.Avail), links...), need(c.Replica, c.Deficit, c.Avail...)
		switch plan := g.RebalanceTo(n); {
		case c.Cost == nil && (plan.Outcome != route.Unreachable || plan.Reachable != c.Reachable):
			t.Errorf("case %d: %+v, want unreachable with %d", i, plan, c.Reachable)
		case c.Cost != nil && (plan.Outcome != route.Routed || carryOut(t, g, n, plan) != *c.Cost):
			t.Errorf("case %d: %+v, want a cost of %d", i, plan, *c.Cost)
		}
	}
}

// cheapest finds distances by relaxing every link n times, and takes unit by unit from the nearest.
func cheapest(size int, links []route.Link, n *route.Need) (cost, found int64) {
	distance := slices.Repeat([]int64{math.MaxInt32}, size)
	distance[n.To] = 0
	for range size {
		for _, l := range links {
			for _, ends := range [][2]int{{l.A, l.B}, {l.B, l.A}} {
				if near, far := ends[0], ends[1]; !slices.Contains(n.Avoid, far) && (near != n.To || !slices.Contains(n.Cut, far)) {
					distance[far] = min(distance[far], distance[near]+l.Cost)
				}
			}
		}
	}
	var units []int64
	for replica, d := range distance {
		if replica != n.To && d < math.MaxInt32 {
			units = append(units, slices.Repeat([]int64{d}, int(max(n.Surplus(replica), 0)))...)
		}
	}
	slices.Sort(units)
	for _, d := range units[:min(len(units), int(n.Deficit))] {
		cost += d
	}
	return cost, int64(len(units))
}

func TestPlansAreCheapestAndOweNothingToTheCacheOrTheOrderOfLinks(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(2, 7).Draw(t, "size")
		replicas := rapid.IntRange(0, size-1)
		links := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) route.Link {
			a := replicas.Draw(t, "a")
			return route.Link{A: a, B: (a + rapid.IntRange(1, size-1).Draw(t, "offset")) % size, Cost: rapid.Int64Range(0, 3).Draw(t, "cost")}
		}), size-1, 14).Draw(t, "links")
		g := newGraph(t, size, links...)
		for range 30 {
			n := need(replicas.Draw(t, "to"), rapid.Int64Range(1, 9).Draw(t, "deficit"),
				rapid.SliceOfN(rapid.Int64Range(-1, 4), size, size).Draw(t, "surplus")...)
			n.Avoid, n.Cut = rapid.SliceOfN(replicas, 0, 2).Draw(t, "avoid"), rapid.SliceOfN(replicas, 0, 2).Draw(t, "cut")
			cost, found := cheapest(size, links, n)
			plan := g.RebalanceTo(n)
			if found < n.Deficit && (plan.Outcome != route.Unreachable || plan.Reachable != found) ||
				found >= n.Deficit && (plan.Outcome != route.Routed || carryOut(t, g, n, plan) != cost) {
				t.Fatalf("%+v; want %d found, at a cost of %d", plan, found, cost)
			}
			if fresh := newGraph(t, size, rapid.Permutation(links).Draw(t, "order")...).RebalanceTo(n); !slices.Equal(fresh.Edges, plan.Edges) {
				t.Fatalf("%+v, and on a fresh graph %+v", plan, fresh)
			}
		}
	})
}

func TestTiesGoToFewerHopsThenTheLowerNumber(t *testing.T) {
	g := newGraph(t, 5, route.Link{A: 0, B: 4, Cost: 2}, route.Link{A: 0, B: 3, Cost: 2},
		route.Link{A: 0, B: 1, Cost: 1}, route.Link{A: 1, B: 2, Cost: 1})
	want := []route.Edge{{From: 4, To: 0, Amount: 2}, {From: 3, To: 0, Amount: 5}}
	if plan := g.RebalanceTo(need(0, 7, 0, 0, 5, 5, 5)); !slices.Equal(plan.Edges, want) {
		t.Errorf("%+v, want %+v", plan.Edges, want)
	}
}

func TestGonumAlgorithmsRunOnAGraph(t *testing.T) {
	g := newGraph(t, 4, route.Link{A: 2, B: 0, Cost: 5}, route.Link{A: 0, B: 2, Cost: 3})
	if components := topo.ConnectedComponents(g); len(components) != 3 || len(components[0]) != 2 {
		t.Errorf("components: %v", components)
	}
	if g.WeightedEdgeBetween(0, 2).Weight() != 3 || g.Edge(0, 1) != nil || g.EdgeBetween(2, 0) == nil || g.HasEdgeBetween(0, 9) {
		t.Error("the edges are wrong")
	}
}

func TestBadGraphs(t *testing.T) {
	for _, link := range []route.Link{{A: 0, B: 0}, {A: 0, B: 2}, {A: -1, B: 1}, {A: 0, B: 1, Cost: -1}, {A: 0, B: 1, Cost: 1 << 60}} {
		if _, err := route.NewGraph(2, []route.Link{link}); err == nil {
			t.Errorf("%+v was accepted", link)
		}
	}
}
