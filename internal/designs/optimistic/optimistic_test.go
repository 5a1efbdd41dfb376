package optimistic_test

import (
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/optimistic"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
)

func TestEveryViewIsGreenUntilTheyMerge(t *testing.T) {
	run := simtest.Pass(t, optimistic.Design, `
		initial: 100
		replicas: [a, b]
		script:
		- {at: 1s, partition: [[a], [b]]}
		- {at: 2s, replica: a, spend: 60, expect: served}
		- {at: 2s, replica: b, spend: 60, expect: served}
		- {at: 3s, replica: b, spend: 41, expect: refused}
		- {at: 6s, heal: true}
		- {at: 20s, replica: a, spend: 1, expect: refused}
		expect: {violation: floor}`)
	for _, e := range run.Of(sim.EventBalance) {
		if e.Amount < 0 && e.Time < 6*time.Second {
			t.Errorf("replica %d saw the overdraft at %s, before the partition healed", e.Replica, e.Time)
		}
	}
	if run.Oversold != 20 || run.Replicas[0].Avail != -20 || run.Replicas[1].Avail != -20 || run.Reasons["overdrawn"].Count != 1 {
		t.Errorf("oversold %d, views %+v, reasons %v", run.Oversold, run.Replicas, run.Reasons)
	}
}

func TestTheSwarmCatchesItsFlawAndNoOther(t *testing.T) {
	result, err := sim.Sweep(t.Context(), sim.Swarm, optimistic.Design, sim.SweepOptions{First: 1, Seeds: 1000})
	if err != nil {
		t.Fatal(err)
	}
	if result.FailedBy[sim.Floor] == 0 || result.FailedBy[sim.Rights] == 0 || len(result.FailedBy) != 2 || result.Inconclusive > 0 {
		t.Errorf("seeds failed by %v, and %d were inconclusive", result.FailedBy, result.Inconclusive)
	}
}

func TestNewsCrossesALineAndACrash(t *testing.T) {
	run := simtest.Pass(t, optimistic.Design, `
		initial: 100
		replicas: [a, b, c, d]
		network: {topology: line}
		script:
		- {at: 1s, crash: a, when: after-store, unsynced: kept, lasts: 1s}
		- {at: 1s, replica: a, spend: 30}
		- {at: 3s, retry: a}
		- {at: 5s, wipe: d}
		- {at: 9s, replica: d, spend: 71, expect: refused}
		- {at: 9s, replica: d, spend: 70, expect: served}
		expect: {violation: rights}`)
	if run.Oversold != 0 {
		t.Errorf("oversold %d", run.Oversold)
	}
}
