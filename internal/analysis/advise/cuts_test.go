package advise

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// components returns the members of each, in order.
func components(sc *scenario.Scenario, cut uint) (all [][]int) {
	g := simple.NewUndirectedGraph()
	for i := range sc.Replicas {
		g.AddNode(simple.Node(i))
	}
	for i, link := range sc.Network.Links {
		if cut>>i&1 == 0 {
			g.SetEdge(simple.Edge{F: simple.Node(link.A), T: simple.Node(link.B)})
		}
	}
	for _, nodes := range topo.ConnectedComponents(g) {
		var members []int
		for _, node := range nodes {
			members = append(members, int(node.ID()))
		}
		all = append(all, slices.Sorted(slices.Values(members)))
	}
	return all
}

// plainCut takes the piece with the most replicas, and then the most budget, for the main one.
// Replica i is asked for i + 1.
func plainCut(sc *scenario.Scenario, set uint) (cut Cut) {
	budget := func(members []int) (sum int64) {
		for _, member := range members {
			sum += sc.Replicas[member].Budget
		}
		return sum
	}
	for _, whole := range components(sc, 0) {
		parts := slices.DeleteFunc(components(sc, set), func(part []int) bool { return !slices.Contains(whole, part[0]) })
		slices.SortFunc(parts, func(a, b []int) int { return cmp.Or(len(b)-len(a), int(budget(b)-budget(a)), a[0]-b[0]) })
		for _, part := range parts[1:] {
			var demand int64
			for _, member := range part {
				cut.CutOff, demand = append(cut.CutOff, sc.Replicas[member].Name), demand+int64(member+1)
			}
			cut.Demand, cut.Budget, cut.Short = cut.Demand+demand, cut.Budget+budget(part), cut.Short+max(demand-budget(part), 0)
		}
	}
	slices.Sort(cut.CutOff)
	for i, link := range sc.Network.Links {
		if set>>i&1 == 1 {
			cut.Links = append(cut.Links, [2]string{sc.Replicas[link.A].Name, sc.Replicas[link.B].Name})
		}
	}
	return cut
}

// The graphs have parallel links, and need not be connected.
func TestCutsMatchAPlainSearch(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 8).Draw(t, "replicas")
		s := subject(t, fmt.Sprintf("{initial: 9, replicas: %d}", n), 0)
		sc := s.Scenario
		for i := range n {
			sc.Replicas[i].Budget = rapid.Int64Range(0, 1).Draw(t, "budget")
			sc.Script = append(sc.Script, scenario.Step{Action: scenario.Spend, Replica: i, Amount: int64(i + 1)})
		}
		sc.Network.Links = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) scenario.Link {
			a := rapid.IntRange(0, n-1).Draw(t, "a")
			return scenario.Link{A: a, B: (a + rapid.IntRange(1, n-1).Draw(t, "b")) % n}
		}), 1, 9).Draw(t, "links")
		size := rapid.IntRange(1, min(4, len(sc.Network.Links))).Draw(t, "size")
		var examined int64
		var want, listed []string
		for cut := range uint(1) << len(sc.Network.Links) {
			if bits.OnesCount(cut) != size {
				continue
			}
			examined++
			if plain := plainCut(sc, cut); plain.CutOff != nil {
				want = append(want, fmt.Sprint(plain))
			}
		}
		got, err := CutLinks(context.Background(), s, size)
		if err != nil {
			t.Fatal(err)
		}
		for _, cut := range got.Cuts {
			listed = append(listed, fmt.Sprint(cut))
		}
		slices.Sort(want)
		if slices.Sort(listed); got.Examined != examined || got.Disconnecting != int64(len(want)) || !slices.Equal(listed, want) {
			t.Fatalf("got %+v; want %v of %d", got, want, examined)
		}
	})
}

func TestCutsAreRankedByTheDemandThatTheyStrand(t *testing.T) {
	got, err := CutLinks(t.Context(), subject(t, `
		initial: 50
		replicas: [a, b, c, d, e]
		duration: 10s
		network: {topology: line}
		workload:
		- {replicas: [e], rate: 9/s, spend: 1}
		- {replicas: [b], rate: 1/s, spend: 1}`, 0), 1)
	want := []Cut{
		{[][2]string{{"c", "d"}}, []string{"d", "e"}, 90, 20, 70},
		{[][2]string{{"d", "e"}}, []string{"e"}, 90, 10, 80},
		{[][2]string{{"b", "c"}}, []string{"a", "b"}, 10, 20, 0},
		{[][2]string{{"a", "b"}}, []string{"a"}, 0, 10, 0},
	}
	if err != nil || !reflect.DeepEqual(got.Cuts, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOnlyTheWorstCutsAreListed(t *testing.T) {
	got, err := CutLinks(t.Context(), subject(t, `
		initial: 1
		replicas: 53
		network: {topology: star}
		script: [{at: 0s, replica: r52, spend: 7}]`, 0), 3)
	if err != nil || got.Disconnecting <= 2*MaxListed || len(got.Cuts) != MaxListed || got.Cuts[51*50/2-1].Demand != 7 || got.Cuts[51*50/2].Demand != 0 {
		t.Errorf("%v, with %d of %d listed", err, len(got.Cuts), got.Disconnecting)
	}
}

func TestRealNetworks(t *testing.T) {
	for _, c := range []struct {
		file                    string
		size                    int
		disconnecting, examined int64
	}{{"Abilene", 1, 0, 14}, {"Abilene", 2, 11, 91}, {"Cogentco", 1, 30, 245}} {
		text := fmt.Sprintf("{initial: 1000, network: {file: %q}}", sharedtest.Path(t, "data/"+c.file+".graphml"))
		got, err := CutLinks(t.Context(), subject(t, text, 0), c.size)
		if err != nil {
			t.Fatal(err)
		}
		if got.Disconnecting != c.disconnecting || got.Examined != c.examined {
			t.Errorf("%s: %d of %d sets of %d disconnect, want %d of %d", c.file, got.Disconnecting, got.Examined, c.size, c.disconnecting, c.examined)
		}
	}
}
