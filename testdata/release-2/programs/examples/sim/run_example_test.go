package sim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func ExampleRun() {
	sc, err := scenario.Parse("split.yaml", []byte(`
initial: 100
replicas: [a, b]
script:
  - {at: 1s, partition: [[a], [b]]}
  - {at: 2s, replica: a, spend: 60}
  - {at: 5s, replica: a, spend: 50}`))
	if err != nil {
		log.Fatal(err)
	}
	result, err := sim.Run(context.Background(), sc, replica.Design, sim.Options{Seed: 1, Observe: func(e *sim.Event) {
		if e.Kind == sim.EventAnswer {
			fmt.Printf("%d: %s %q\n", e.Request.Amount, e.Outcome, e.Cause)
		}
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Verdict, "with", result.Value.Final, "left")
	// Output:
	// 60: refused "partition"
	// 50: served ""
	// pass with 50 left
}
