package histogram

import (
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
)

func TestPercentilesAreRealLatenciesWithinOnePercent(t *testing.T) {
	draws := random.New(1, 0)
	for _, count := range []int{1, 2, maxFew, maxFew + 1, 50_000} {
		var h Histogram
		all := make([]time.Duration, count)
		for i := range all {
			all[i] = time.Duration(draws.Uint64() >> (2 + draws.Below(62)))
			h.Add(all[i])
		}
		slices.Sort(all)
		for _, percent := range []int{1, 50, 99, 100} {
			got, want := h.Percentile(int64(percent)), all[(count*percent+99)/100-1]
			if got < want || got > want+want/100 || !slices.Contains(all, got) {
				t.Errorf("p%d of %d is %d, want %d", percent, count, got, want)
			}
		}
	}
}

func TestPooledPercentilesAreThoseOfOneLongRun(t *testing.T) {
	draws := random.New(1, 0)
	for _, counts := range [][]int{{0}, {3, 0, 5}, {maxFew, 1}, {7, 3 * maxFew, 9}, {2 * maxFew, maxFew, 2 * maxFew}} {
		var pool, whole Histogram
		for i, count := range counts {
			var run Histogram
			for range count {
				d := time.Duration(draws.Below(1000 << (8 * i)))
				run.Add(d)
				whole.Add(d)
			}
			pool.Merge(&run)
		}
		for _, percent := range []int64{50, 99, 100} {
			if got, want := pool.Percentile(percent), whole.Percentile(percent); got != want {
				t.Errorf("runs of %v spends pool to a p%d of %v, want %v", counts, percent, got, want)
			}
		}
	}
}
