package inventory

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph/multi"
	"gonum.org/v1/gonum/graph/topo"
	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func partsOf(replicas int, links []scenario.Link) int {
	g := multi.NewUndirectedGraph()
	for i := range replicas {
		g.AddNode(multi.Node(i))
	}
	for _, link := range links {
		g.SetLine(g.NewLine(multi.Node(link.A), multi.Node(link.B)))
	}
	return len(topo.ConnectedComponents(g))
}

func TestBridgesAreTheLinksWhoseRemovalAddsAPart(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(2, 8).Draw(t, "replicas")
		var links []scenario.Link
		for _, ends := range rapid.SliceOfN(rapid.SliceOfNDistinct(rapid.IntRange(0, count-1), 2, 2, rapid.ID), 0, 10).Draw(t, "links") {
			links = append(links, scenario.Link{A: ends[0], B: ends[1]})
		}
		want := Network{Links: len(links), Parts: partsOf(count, links)}
		for i := range links {
			want.Bridges += partsOf(count, slices.Delete(slices.Clone(links), i, i+1)) - want.Parts
		}
		if got := networkOf(&scenario.Scenario{Replicas: make([]scenario.Replica, count), Network: scenario.Network{Links: links}}); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestUnitsCountAllDemand(t *testing.T) {
	sc, err := scenario.Parse("s.yaml", []byte(`
initial: 9
replicas: [a, b]
duration: 10s
workload: [{rate: 3/s, spend: 1..4}, {replicas: [b], rate: 1/2s, deposit: 7, from: 4s}]
script: [{at: 0s, replica: a, spend: 5}, {at: 0s, replica: a, spend: all}, {at: 0s, replica: a, grant: 1, to: b}]`))
	if err != nil {
		t.Fatal(err)
	}
	sc.Orders = []scenario.Order{{Amount: 100, Replica: 1}, {Amount: 2, Deposit: true}}
	if got, want := Of(sc).Units, []Units{{"a", 5, 75 + 5, 2, 0}, {"b", 4, 75 + 100, 21, 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCatalogueIsSummedUp(t *testing.T) {
	inv := Of(&scenario.Scenario{
		Replicas: []scenario.Replica{{Name: "a"}},
		Counters: []scenario.Counter{{Name: "tea", Initial: 5}, {Name: "jam", Initial: 2}, {Name: "bun", Initial: 9}},
		Orders:   []scenario.Order{{Basket: 1}, {Counter: 2, Basket: 2}, {Basket: 1}},
	})
	if want := (Catalogue{Counters: 3, Ordered: 2, Stock: 16, Least: 2, Most: 9}); *inv.Catalogue != want || inv.Baskets != 2 {
		t.Errorf("got %+v and %d baskets, want %+v and 2", inv.Catalogue, inv.Baskets, want)
	}
}
