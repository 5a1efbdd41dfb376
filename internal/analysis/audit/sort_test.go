package audit

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestSortByTimeSortsAsAnyOtherDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for shift := range 64 {
		entries := make([]entry, r.IntN(20_000))
		for i := range entries {
			entries[i] = entry{time.Duration(r.Uint64()) >> shift >> r.IntN(1+shift%3*20), r.Int64N(5)}
		}
		want := slices.SortedFunc(slices.Values(entries), highestFirst)
		sortByTime(entries, highestFirst)
		if !slices.Equal(entries, want) {
			t.Fatalf("times of %d bits are out of order", 64-shift)
		}
	}
}
