package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/sim/internal/histogram"
)

// Latency is how long spends took, in milliseconds. Each figure is a
// latency that occurred: Max exactly, and a percentile at most 1% above the true one.
type Latency struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

func latencyOf(waits *histogram.Histogram) Latency {
	ms := func(percent int64) float64 { return float64(waits.Percentile(percent)) / float64(time.Millisecond) }
	return Latency{P50: ms(50), P99: ms(99), Max: ms(100)}
}

// LatencyPool gathers the served spends of many runs, since percentiles cannot be
// averaged. Its memory does not grow with them. The zero LatencyPool is empty.
type LatencyPool struct{ all histogram.Histogram }

// Add takes in a result that [Run] or [Sweep] gave.
func (p *LatencyPool) Add(r *Result) { p.all.Merge(&r.latencies) }

// Latency returns the figures of all the spends together.
func (p *LatencyPool) Latency() Latency { return latencyOf(&p.all) }
