package random

import (
	"math"
	"testing"
)

func TestNegativeLogIsAccurate(t *testing.T) {
	draws := New(1, 0)
	for i := range 100_000 {
		u := draws.Uint64()>>(i%64) | 1
		got, want := float64(negativeLog(u))/(1<<fractionBits), -math.Log(float64(u)/(1<<64))
		if math.Abs(got-want) > 2e-7 {
			t.Fatalf("−ln(%d/2^64) = %v, want %v", u, got, want)
		}
	}
}

func TestExponentialHasItsMeanAtEveryScale(t *testing.T) {
	const samples = 200_000
	for _, c := range [][2]int64{{1e9, 1e7}, {1e9, 3}, {36e11, 1}, {31e15, 7}} {
		draws, sum := New(2, 0), 0.0
		for range samples {
			sum += float64(draws.Exponential(c[0], c[1]))
		}
		if ratio := sum / samples / (float64(c[0]) / float64(c[1])); math.Abs(ratio-1) > 4/math.Sqrt(samples) {
			t.Errorf("the mean of %d/%d is off by a factor of %v", c[0], c[1], ratio)
		}
	}
	draws := New(3, 0)
	for range 100 {
		if wait := draws.Exponential(math.MaxInt64, 1); wait < 0 || wait > Longest {
			t.Fatalf("a huge mean gave %d", wait)
		}
	}
}

func TestBetweenIsUniformWithBothEnds(t *testing.T) {
	draws, counts := New(4, 0), map[int64]int{}
	for range 50_000 {
		counts[Between[int64](&draws, -2, 2)]++
	}
	for value := int64(-2); value <= 2; value++ {
		if counts[value] < 9600 || counts[value] > 10_400 || len(counts) != 5 {
			t.Fatalf("counts: %v", counts)
		}
	}
}

func TestNeighbouringSeedsAndStreamsShareNoDraws(t *testing.T) {
	seen := map[uint64]bool{}
	for i := range uint64(900) {
		draws := New(i/30, i%30)
		for range 20 {
			seen[draws.Uint64()] = true
		}
	}
	if len(seen) != 900*20 {
		t.Errorf("only %d draws differ", len(seen))
	}
}
