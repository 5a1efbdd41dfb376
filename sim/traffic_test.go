package sim_test

import (
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

// The flaw ends with the outage, so the cluster still falls silent.
func TestResendsThatDoNotSlowDownAreNotQuiet(t *testing.T) {
	const outage = `
		initial: 10
		replicas: 2
		script: [{at: 0s, partition: [[r0]]}, {at: 1s, replica: r0, spend: 1}, {at: 1h, heal: true}]`
	hasty := func(b *boaster, in *node.Input, out *node.Effects) {
		const speedUp = 1000
		fast := *in
		fast.Now *= speedUp
		b.escrowNode.Step(&fast, out)
		for i := range out.Timers {
			out.Timers[i].After = out.Timers[i].After/speedUp + time.Nanosecond
		}
	}
	simtest.Pass(t, replica.Design, outage)
	simtest.Pass(t, boasting(replica.Design, 0, hasty), outage)
	run := simtest.Record(t, simtest.Parse(t, outage), boasting(replica.Design, node.Quiet, hasty), 1)
	if !run.Broke(sim.Quiet) || run.Violations[0].Time > time.Hour {
		t.Errorf("%d messages give %v", run.Messages, run.Violations)
	}
}
