package sim_test

import (
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

func TestAProbeIsInNoTally(t *testing.T) {
	const world = `
		initial: 30
		replicas: 3
		script: [{at: 1s, replica: r0, spend: 12}, {at: 1s, replica: r1, spend: 99}]
		probe: `
	plain := simtest.Pass(t, replica.Design, world+"none")
	for _, probe := range []string{"early", "late"} {
		run := simtest.Pass(t, replica.Design, world+probe)
		answers := run.Of(sim.EventAnswer)
		if last := answers[len(answers)-1]; !last.Probe || last.Request.Amount != 18 || last.Outcome != node.Served {
			t.Errorf("%s: the last answer is %+v", probe, last)
		}
		if run.Spends != plain.Spends || run.Value != plain.Value || run.Latency != plain.Latency || len(run.Reasons) != len(plain.Reasons) {
			t.Errorf("%s: %+v, and without it %+v", probe, run.Result, plain.Result)
		}
	}
}

func TestAProbeThatLacksTimeIsRefused(t *testing.T) {
	_, err := sim.Run(t.Context(), simtest.Parse(t, "initial: 5\nreplicas: 5\nprobe: early"), replica.Design, sim.Options{})
	if err == nil || !strings.Contains(err.Error(), "needs a timeout of 2.58s") {
		t.Error(err)
	}
}
