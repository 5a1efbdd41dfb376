package route_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/model/route"
)

func holdings(balancesAndWeights ...int64) (all []route.Holding) {
	for i := 0; i < len(balancesAndWeights); i += 2 {
		all = append(all, route.Holding{Replica: i / 2, Balance: balancesAndWeights[i], Weight: balancesAndWeights[i+1]})
	}
	return all
}

func TestDiffuse(t *testing.T) {
	const most = math.MaxInt64
	for name, c := range map[string]struct {
		all  []route.Holding
		want map[int]int64 // by donor, for replica 0
	}{
		"by weight":                        {holdings(0, 3, 100, 1), map[int]int64{1: 75}},
		"the richest first":                {holdings(0, 1, 40, 1, 80, 1), map[int]int64{2: 40}},
		"none below its share":             {holdings(0, 2, 60, 1, 60, 1), map[int]int64{1: 30, 2: 30}},
		"leaves enough for those as poor":  {holdings(0, 1, 90, 1, 0, 1), map[int]int64{1: 30}},
		"takes for those that are poorer":  {holdings(10, 1, 90, 1, 0, 100), map[int]int64{1: 40}},
		"balanced":                         {holdings(30, 3, 10, 1), nil},
		"a last unit stays":                {holdings(0, 100, 1, 1), nil},
		"no weight, no part":               {holdings(0, 1, 100, 0, 100, -1), nil},
		"no weight of its own":             {holdings(0, 0, 100, 1), nil},
		"a view below zero counts as none": {holdings(-50, 1, 10, 1, -70, 1), map[int]int64{1: 3}},
		"near overflow":                    {holdings(0, most, most, most, 0, most, 0, most), map[int]int64{1: most / 4}},
	} {
		edges := route.Diffuse(nil, c.all[0], c.all[1:])
		if len(edges) != len(c.want) || slices.ContainsFunc(edges, func(e route.Edge) bool { return e.To != 0 || e.Amount != c.want[e.From] }) {
			t.Errorf("%s: got %v, want %v", name, edges, c.want)
		}
	}
}

func TestDiffusionConservesAndComesToRestInBalance(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		n, total := rapid.IntRange(2, 7).Draw(t, "replicas"), int64(0)
		all, peers := make([]route.Holding, n), make([][]int, n)
		for i := range all {
			all[i] = route.Holding{Replica: i, Balance: rapid.Int64Range(0, 5000).Draw(t, "balance"), Weight: rapid.Int64Range(1, 20).Draw(t, "weight")}
			total += all[i].Balance
			for j := range i {
				if j == i-1 || rapid.Bool().Draw(t, "link") {
					peers[i], peers[j] = append(peers[i], j), append(peers[j], i)
				}
			}
		}
		for turn, quiet := 0, 0; quiet < n; turn++ {
			var neighbours []route.Holding
			for _, peer := range peers[turn%n] {
				neighbours = append(neighbours, all[peer])
			}
			quiet++
			for _, e := range route.Diffuse(nil, all[turn%n], neighbours) {
				from, to := &all[e.From], &all[e.To]
				from.Balance -= e.Amount
				to.Balance += e.Amount
				quiet = 0
				if e.Amount <= 0 || !slices.Contains(peers[e.To], e.From) || from.Balance*to.Weight < to.Balance*from.Weight {
					t.Fatalf("%+v leaves %+v poorer than %+v", e, *from, *to)
				}
			}
		}
		for i, h := range all {
			total -= h.Balance
			for _, peer := range peers[i] {
				// Rounding may leave a unit for each replica in a neighbourhood, at the greatest weight.
				if gap := all[peer].Balance/all[peer].Weight - h.Balance/h.Weight; gap > int64(20*n) {
					t.Fatalf("at rest with %+v", all)
				}
			}
		}
		if total != 0 {
			t.Fatalf("%d was lost", total)
		}
	})
}
