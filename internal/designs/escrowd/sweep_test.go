package escrowd_test

import (
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func sweep(t testing.TB, options sim.SweepOptions) *sim.SweepResult {
	entry, err := designs.Find(designs.Server)
	if err != nil {
		t.Fatal(err)
	}
	draw := sim.SwarmFor(entry.Design)
	options.MaxEvents = 100 * sim.SwarmMaxEvents
	result, err := sim.Sweep(t.Context(), func(seed uint64) *scenario.Scenario { return entry.Challenge(entry.Enter(draw(seed), seed), seed) }, entry.Design, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func BenchmarkServerSweep(b *testing.B) {
	const seeds = 500
	for b.Loop() {
		b.ReportMetric(float64(sweep(b, sim.SweepOptions{First: 1, Seeds: seeds, Jobs: 1}).Events)/seeds, "events/seed")
	}
}

func TestTheServerPassesTheSwarm(t *testing.T) {
	if result := sweep(t, sim.SweepOptions{First: 1, Seeds: 60}); result.Verdict != sim.Pass {
		t.Errorf("%+v", result.Failures)
	}
}
