package shrink_test

import (
	"context"
	"fmt"
	"log"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
	"github.com/escrowsim/escrowsim/sim/shrink"
)

// forgetful is escrow with a bug: it does not read its disk when it starts.
type forgetful struct{ node.Node }

func (f forgetful) Step(in *node.Input, out *node.Effects) {
	blind := *in
	blind.Disk = nil
	f.Node.Step(&blind, out)
}

func forgetfulDesign(config *node.Config) (func() node.Node, error) {
	newNode, err := replica.Design(config)
	return func() node.Node { return forgetful{newNode()} }, err
}

// A minute of random demand and crashes shrinks to the three steps that matter.
func ExampleShrink() {
	busy, err := scenario.Parse("busy.yaml", []byte(`
initial: 100
replicas: [shop]
duration: 1m
workload: [{rate: 10/s, spend: 1..3}]
faults: {crashes: {every: 5s, lasts: 1s}}
`))
	if err != nil {
		log.Fatal(err)
	}
	failure, err := shrink.Shrink(context.Background(), busy, forgetfulDesign, shrink.Options{Seed: 1, Invariant: sim.Floor})
	if err != nil {
		log.Fatal(err)
	}
	// failure.File() is the scenario as YAML, to keep as a regression test.
	fmt.Println(len(failure.Scenario.Script), "steps:", failure.Violation.Detail)
	// Output: 3 steps: initial 1 + deposits 0 − served 2 = -1, below the floor of 0
}
