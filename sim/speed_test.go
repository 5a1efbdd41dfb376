package sim_test

import (
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

// What a longer run allocates beyond a shorter one is pools and tables that reach a new high mark.
func TestTheSteadyStateDoesNotAllocate(t *testing.T) {
	for _, retries := range []string{"0", "3"} {
		t.Run(retries+" retries", func(t *testing.T) { checkSteadyState(t, retries) })
	}
}

func checkSteadyState(t *testing.T, retries string) {
	measure := func(duration string) (allocations, events float64) {
		sc := simtest.Parse(t, `
			initial: 3_000_000
			replicas: {a: 1_000_000, b: 0, c: 2_000_000, d: 0}
			duration: `+duration+`
			gossip: {every: 10ms}
			network: {topology: ring, jitter: 30ms, loss: 1%}
			workload: [{rate: 200/s, spend: 1..8}]
			clients: {retries: `+retries+`, failover: nearest}
			faults: {partitions: {every: 100ms, lasts: 50ms..150ms}}`)
		allocations = testing.AllocsPerRun(1, func() {
			result, err := sim.Run(t.Context(), sc, replica.Design, sim.Options{Seed: 1})
			if err != nil {
				t.Fatal(err)
			}
			events = float64(result.Events)
		})
		return allocations, events
	}
	shortAllocations, shortEvents := measure("50s")
	longAllocations, longEvents := measure("150s")
	if more := longAllocations - shortAllocations; more > (longEvents-shortEvents)/1000 {
		t.Errorf("%v more events took %v more allocations", longEvents-shortEvents, more)
	}
}
