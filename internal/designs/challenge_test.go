package designs

import (
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// oneAtATime refuses a spend while another waits. It is safe, and serves a lone spend.
type oneAtATime struct {
	node.Node
	waiting int
}

func (n *oneAtATime) Step(in *node.Input, out *node.Effects) {
	if in.Kind == node.Requested && n.waiting > 0 {
		out.Answers = append(out.Answers, node.Answer{Op: in.Request.Op, Outcome: node.Refused, Reason: "busy"})
		return
	}
	if in.Kind == node.Requested {
		n.waiting++
	}
	n.Node.Step(in, out)
	n.waiting -= len(out.Answers)
}

func TestRushesPassEscrowAndFailADesignThatRefusesWhatItCouldServe(t *testing.T) {
	escrow, _ := Find("escrow")
	draw := sim.SwarmFor(escrow.Design)
	reluctant := func(config *node.Config) (func() node.Node, error) {
		build, err := replica.Design(config)
		return func() node.Node { return &oneAtATime{Node: build()} }, err
	}
	var rushes, caught int
	for seed := range uint64(2000) {
		world := escrow.Challenge(escrow.Enter(draw(seed), seed), seed)
		if len(world.Streams) > 0 || slices.ContainsFunc(world.Script, func(s scenario.Step) bool { return s.Amount == windfall }) {
			continue
		}
		rushes++
		if result := runWorld(t, world, escrow.Design, seed); result.Verdict != sim.Pass {
			t.Errorf("seed %d: %v %v", seed, result.Violations, result.Unmet)
		}
		caught += min(len(runWorld(t, world, reluctant, seed).Unmet), 1)
	}
	if rushes < 60 || 2*caught < rushes {
		t.Errorf("%d of %d rushes caught it", caught, rushes)
	}
}

func runWorld(t *testing.T, world *scenario.Scenario, design node.Design, seed uint64) *sim.Result {
	result, err := sim.Run(t.Context(), world, design, sim.Options{Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	return result
}
