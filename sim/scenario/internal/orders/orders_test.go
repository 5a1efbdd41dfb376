package orders

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
)

func TestSpreadIsExactOverEachRound(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		weights := append(rapid.SliceOfN(rapid.Int64Range(0, 40), 0, 6).Draw(t, "weights"), rapid.Int64Range(1, 40).Draw(t, "last"))
		var orders []Order
		for _, weight := range weights {
			orders = append(orders, make([]Order, weight)...)
		}
		spread(orders, weights)
		counts := make([]int64, len(weights))
		for _, order := range orders {
			counts[order.Replica]++
		}
		if !slices.Equal(counts, weights) {
			t.Fatalf("got %v, want %v", counts, weights)
		}
	})
}

func TestSortIsStable(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		orders := make([]Order, rapid.IntRange(0, 49).Draw(t, "count"))
		for i := range orders {
			orders[i] = Order{At: time.Duration(rapid.Int64Min(0).Draw(t, "at")), Amount: int64(i)}
		}
		want := slices.Clone(orders)
		slices.SortStableFunc(want, func(a, b Order) int { return cmp.Compare(a.At, b.At) })
		if got := Sort(orders); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
