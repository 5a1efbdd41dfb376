package sim_test

import (
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

func TestAnAmbushFollowsItsCue(t *testing.T) {
	for cue, script := range map[string]string{
		"granted":     "{at: 5s, replica: r0, grant: 1, to: r1}",
		"received":    "{at: 5s, replica: r0, grant: 1, to: r1}",
		"asked":       "{at: 5s, replica: r0, spend: 7}",
		"backed-off":  "{at: 4s, cut: r0, to: r1}, {at: 4s, replica: r0, spend: 1}",
		"reconnected": "{at: 1s, cut: r0, to: r1}, {at: 1s, replica: r0, spend: 1}, {at: 5s, heal: true}",
		"restarted":   "{at: 5s, restart: r0}",
		"restored":    "{at: 1s, restart: r0}, {at: 5s, wipe: r0}",
	} {
		run := simtest.Pass(t, replica.Design, `
			initial: 10
			replicas: 2
			duration: 20s
			faults: {ambushes: {when: `+cue+`, strike: pause, chance: 100%, most: 1, lasts: 1s}}
			script: [`+script+`]`)
		pauses := run.Of(sim.EventPause)
		if len(pauses) != 1 || pauses[0].Time < 4*time.Second || pauses[0].Time > 7*time.Second {
			t.Errorf("%s: the pauses are %+v", cue, pauses)
		}
	}
}

func TestADropThatLastsLosesOneKindForThatLong(t *testing.T) {
	run := simtest.Record(t, simtest.Parse(t, `
		initial: 10
		replicas: 2
		script:
		  - {at: 0s, drop: transfer, from: r0, to: r1, lasts: 5s}
		  - {at: 0s, drop: request, from: r1, to: r0, lasts: 1s}
		  - {at: 0s, replica: r0, spend: 1}
		  - {at: 2s, replica: r0, grant: 1, to: r1}
		  - {at: 9s, replica: r1, spend: 9, expect: served}`), replica.Design, 1)
	drops := run.Of(sim.EventDrop)
	for _, drop := range drops {
		if drop.Class != node.Transfer || drop.Time >= 5*time.Second {
			t.Errorf("lost %+v", drop)
		}
	}
	if run.Verdict != sim.Pass || len(drops) < 3 || len(run.Unapplied) != 1 || run.Unapplied[0].Index != 1 {
		t.Errorf("%d were lost, and %v did not apply", len(drops), run.Unapplied)
	}
}
