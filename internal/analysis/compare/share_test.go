package compare

import (
	"math"
	"testing"

	"github.com/escrowsim/escrowsim/internal/base/random"
)

func TestStudentTMatchesTheTables(t *testing.T) {
	for degrees, want := range map[int64]float64{1: 12.706, 4: 2.776, 29: 2.045, 1 << 40: 1.960} {
		if got := studentT(degrees); got != want {
			t.Errorf("%d degrees of freedom give %v, want %v", degrees, got, want)
		}
	}
}

func TestIntervalsCoverTheTrueShare(t *testing.T) {
	const trials, seeds = 400, 30
	for name, c := range map[string]struct {
		draw  func(*random.Stream) (part, whole int64)
		truth float64
		least float64
	}{
		"refusals in every seed": {func(s *random.Stream) (int64, int64) {
			return random.Between[int64](s, 100, 300), random.Between[int64](s, 900, 1100)
		}, 0.2, 0.93},
		// The mean of the seeds' shares would be 0.3.
		"large seeds refuse more": {func(s *random.Stream) (int64, int64) {
			if s.Below(2) == 0 {
				return 10, 100
			}
			return 450, 900
		}, 0.46, 0.93},
		"an outage of any length in one seed of four": {func(s *random.Stream) (int64, int64) {
			if s.Below(4) > 0 {
				return 0, 100_000
			}
			return s.Exponential(4000, 1), 100_000
		}, 0.01, 0.90},
	} {
		draws, covered := random.New(1, 0), 0.0
		for range trials {
			var r ratio
			for range seeds {
				r.add(c.draw(&draws))
			}
			if in := r.share().Interval; in != nil && in[0] <= c.truth && c.truth <= in[1] {
				covered++
			}
		}
		if covered /= trials; covered < c.least || covered > 0.99 {
			t.Errorf("%s: %.3f of the intervals hold the truth", name, covered)
		}
		t.Logf("%s: %.3f", name, covered)
	}
}

func TestSharesWithNoSpreadHaveNoInterval(t *testing.T) {
	for want, seeds := range map[float64][][2]int64{
		0:    {{0, 0}, {0, 0}},
		0.25: {{1, 4}},
		0.5:  {{1, 2}, {math.MaxInt64 / 2, math.MaxInt64 - 1}, {0, 0}, {math.MaxInt64 / 2, math.MaxInt64 - 1}},
		1:    {{3, 3}, {4, 4}},
	} {
		var r ratio
		for _, seed := range seeds {
			r.add(seed[0], seed[1])
		}
		if got := r.share(); got != (Share{Share: want}) {
			t.Errorf("%v gave %+v", seeds, got)
		}
	}
}
