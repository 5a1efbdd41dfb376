//go:build unix

package sim_test

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/output/trace"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// ring has every replica spend 50 times a second. If borrowing, every second one starts with nothing.
func ring(b *testing.B, replicas int, duration time.Duration, borrowing bool) *scenario.Scenario {
	sc := simtest.Parse(b, fmt.Sprintf(`
		initial: %d_000_000_000
		replicas: %[1]d
		duration: %s
		gossip: {scope: neighbours}
		network: {topology: ring, jitter: 5ms, loss: 1%%}
		workload: [{rate: 50/s, spend: 1..8}]`, replicas, duration))
	for i := 1; borrowing && i < replicas; i += 2 {
		sc.Replicas[i].Budget = 0
	}
	return sc
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// cost is the least CPU time of some runs, and the heap that a run holds when its demand ends.
type cost struct {
	cpu, heap, requests float64
}

func (c *cost) time(b *testing.B, sc *scenario.Scenario, observe func(*sim.Event)) {
	start := cpuTime(b)
	result, err := sim.Run(b.Context(), sc, replica.Design, sim.Options{Seed: 1, Observe: observe})
	if err != nil || result.Verdict != sim.Pass {
		b.Fatal(result, err)
	}
	if cpu := float64(cpuTime(b) - start); c.cpu == 0 || cpu < c.cpu {
		c.cpu, c.requests = cpu, float64(result.Spends.Requested.Count)
	}
}

func (c *cost) weigh(b *testing.B, sc *scenario.Scenario, observe func(*sim.Event)) {
	new(cost).time(b, sc, func(e *sim.Event) {
		if observe(e); e.Kind == sim.EventSettle {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			c.heap = math.Round(float64(stats.HeapAlloc)/1e4) / 100
		}
	})
}

func BenchmarkRing(b *testing.B) {
	for name, borrowing := range map[string]bool{"local": false, "borrowing": true} {
		b.Run(name, func(b *testing.B) {
			var small, large, huge cost
			for b.Loop() {
				small.time(b, ring(b, 10, 2000*time.Second, borrowing), nil)
				large.time(b, ring(b, 1000, 20*time.Second, borrowing), nil)
			}
			huge.weigh(b, ring(b, 10_000, 10*time.Second, borrowing), func(*sim.Event) {})
			b.ReportMetric(small.cpu/small.requests, "cpu-ns/request-at-10")
			b.ReportMetric(large.cpu/large.requests, "cpu-ns/request-at-1000")
			b.ReportMetric(large.cpu/large.requests/(small.cpu/small.requests), "×at-10")
			b.ReportMetric(huge.heap, "heap-MB-at-10000")
		})
	}
}

func BenchmarkTenTimesAsLong(b *testing.B) {
	for name, traced := range map[string]bool{"plain": false, "traced": true} {
		b.Run(name, func(b *testing.B) {
			short, long := ring(b, 10, 200*time.Second, true), ring(b, 10, 2000*time.Second, true)
			var observe func(*sim.Event)
			write := trace.NewWriter(io.Discard, short).Observe
			if traced {
				observe = write
			} else {
				write = func(*sim.Event) {}
			}
			// Sums over equal work: the least of short runs would catch more quiet moments.
			var once, tenTimes cost
			var shortCPU, longCPU time.Duration
			for b.Loop() {
				start := cpuTime(b)
				for range 10 {
					once.time(b, short, observe)
				}
				middle := cpuTime(b)
				tenTimes.time(b, long, observe)
				shortCPU, longCPU = shortCPU+(middle-start)/10, longCPU+cpuTime(b)-middle
			}
			once.weigh(b, short, write)
			tenTimes.weigh(b, long, write)
			b.ReportMetric(float64(longCPU)/float64(shortCPU), "×time")
			b.ReportMetric(tenTimes.heap/once.heap, "×heap")
			b.ReportMetric(tenTimes.heap, "heap-MB")
		})
	}
}

// BenchmarkCatalogue gives each counter ten orders, over four replicas with outages.
func BenchmarkCatalogue(b *testing.B) {
	const world = `
		initial: 20
		replicas: 4
		duration: 1h
		faults: {partitions: {every: 20m, lasts: 1m..5m}, crashes: {every: 30m, lasts: 10s..2m}}`
	small, large := catalogue(b, world, 10_000, 100_000), catalogue(b, world, 100_000, 1_000_000)
	var few, many cost
	for b.Loop() {
		few.time(b, small, nil)
		many.time(b, large, nil)
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(many.cpu/few.cpu, "100k/10k")
	b.ReportMetric(many.cpu/1e9, "cpu-s/100k")
	b.ReportMetric(float64(stats.Sys)/1e6, "peak-MB")
}
