package shrink

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// seenFromOutside lists in no order what clients and the network saw before a time.
func seenFromOutside(run simtest.Run, end time.Duration) (seen []string) {
	for _, e := range run.Of(sim.EventAnswer, sim.EventDeliver, sim.EventBalance) {
		if e.Time >= end {
			break
		}
		seen = append(seen, fmt.Sprint(e.Time, e.Kind, e.Replica, e.Peer, e.Class, e.Request.Amount, e.Outcome, e.Amount))
	}
	slices.Sort(seen)
	return seen
}

func recordingRepeats(t *testing.T, world *scenario.Scenario, seed uint64) bool {
	t.Helper()
	run, r := simtest.Record(t, world, replica.Design, seed), &recorder{invariant: sim.Converged}
	for _, e := range run.Log {
		r.observe(&e)
	}
	again := simtest.Record(t, r.scenario(world), replica.Design, seed+1)
	end := run.Of(sim.EventSettle)[0].Time
	return slices.Equal(seenFromOutside(run, end), seenFromOutside(again, end))
}

func TestRecordingRepeatsItsRunUnderAnotherSeed(t *testing.T) {
	world := simtest.Parse(t, `
		initial: 60
		replicas: {a: 50, b: 10, c: 0}
		duration: 3s
		timeout: 500ms
		network: {jitter: 30ms, loss: 10%, duplicate: 10%}
		workload: [{rate: 4/s, spend: 1..4}, {rate: 1/s, deposit: 3}]
		faults:
		  partitions: {every: 1s, lasts: 10ms..300ms}
		  crashes: {every: 1s, lasts: 10ms..300ms}
		  cuts: {every: 1s, lasts: 10ms..300ms}
		  pauses: {every: 1s, lasts: 10ms..300ms}`)
	for seed := range uint64(10) {
		if !recordingRepeats(t, world, seed) {
			t.Errorf("seed %d: the recording ran differently", seed)
		}
	}
}

// A script cannot say all that chance can: see [tester.record].
func TestRecordingRepeatsMostSwarmRuns(t *testing.T) {
	const seeds = 120
	repeated := 0
	for seed := range uint64(seeds) {
		repeated += count(recordingRepeats(t, sim.SwarmFor(replica.Design)(seed), seed))
	}
	if repeated < seeds*70/100 { // of many seeds, 81% do
		t.Errorf("%d of %d recordings repeated their runs", repeated, seeds)
	}
}
