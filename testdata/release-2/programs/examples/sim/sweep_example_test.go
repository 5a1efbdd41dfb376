package sim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

// Each seed draws a world of its own. To sweep one scenario, pass [sim.Always] of it.
func ExampleSweep() {
	result, err := sim.Sweep(context.Background(), sim.Swarm, replica.Design, sim.SweepOptions{First: 1, Seeds: 100})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %d of %d seeds failed, and %d units were oversold\n", result.Verdict, result.Failed, result.Seeds, result.Oversold)
	for _, failure := range result.FirstFailures() {
		fmt.Printf("seed %d breaks %s: %s\n", failure.Seed, failure.Invariant, failure.Detail)
	}
	// Output: pass: 0 of 100 seeds failed, and 0 units were oversold
}
