package sim_test

import (
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

// Behind the cut, a sells and grants again all that it held, so no total gives its old disk away.
const catchingUp = `
	replicas: {a: 10, b: 0, c: 0}
	initial: 10
	drain: true
	script:
	  - {at: 1s, backup: a}
	  - {at: 1s, replica: a, spend: 6}
	  - {at: 2s, partition: [[b]]}
	  - {at: 2s, restore: a, announced: false, witnessed: true}
	  - {at: 2s, restart: c}
	  - {at: 3s, replica: a, spend: 7, expect: served}
	  - {at: 3s, replica: a, grant: 3, to: c, expect: served}
	  - {at: 4s, heal: true}`

func TestAnOldDiskIsExcusedUntilAWitnessIsHeard(t *testing.T) {
	run := simtest.Pass(t, replica.Design, catchingUp)
	if run.Oversold != 6 || len(run.Of(sim.EventHalt)) != 1 {
		t.Errorf("%d oversold, and %d halts", run.Oversold, len(run.Of(sim.EventHalt)))
	}

	deaf := boasting(replica.Design, 0, func(b *boaster, in *node.Input, out *node.Effects) {
		if in.Kind == node.Received {
			in.Message.(*wire.Message).Heard = wire.Heard{}
		}
		b.escrowNode.Step(in, out)
	})
	run = simtest.Record(t, simtest.Parse(t, catchingUp), deaf, 1)
	if !run.Broke(sim.Rights) || !strings.Contains(run.Violations[0].Detail, "has heard from b") {
		t.Errorf("a replica that ignores marks gives %v", run.Violations)
	}
}

func TestAHaltedReplicaServesNothing(t *testing.T) {
	obliging := boasting(replica.Design, 0, func(b *boaster, in *node.Input, out *node.Effects) {
		b.escrowNode.Step(in, out)
		b.halted = b.escrowNode.(node.Halter).Halted()
		for i := range out.Answers {
			out.Answers[i].Outcome = node.Served
		}
	})
	sc := simtest.Parse(t, "initial: 1\nreplicas: [a]\nscript: [{at: 1s, corrupt: a, garbage: 9}, {at: 2s, replica: a, deposit: 1}]")
	if run := simtest.Record(t, sc, obliging, 1); !run.Broke(sim.Contract) {
		t.Errorf("%s: %v", run.Verdict, run.Violations)
	}
}
