package sim_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func drawStep(t *rapid.T, replicas int) scenario.Step {
	step := scenario.Step{
		Replica: rapid.IntRange(0, replicas-1).Draw(t, "replica"),
		Action: rapid.SampledFrom([]scenario.Action{
			scenario.Spend, scenario.Spend, scenario.Spend, scenario.Deposit, scenario.Grant, scenario.Partition, scenario.Heal,
			scenario.Crash, scenario.Restart, scenario.Retry, scenario.Pause, scenario.Resume, scenario.Backup, scenario.Restore,
		}).Draw(t, "action"),
		Amount: rapid.Int64Range(1, 40).Draw(t, "amount"),
	}
	switch step.Action {
	case scenario.Spend:
		step.Amount = rapid.SampledFrom([]int64{step.Amount, scenario.All}).Draw(t, "all")
	case scenario.Grant:
		step.To = (step.Replica + rapid.IntRange(1, replicas-1).Draw(t, "offset")) % replicas
	case scenario.Partition:
		step.Groups = [][]int{{step.Replica}}
	case scenario.Crash:
		step.When = scenario.Moment(rapid.IntRange(0, int(scenario.AfterAnswer)).Draw(t, "when"))
	}
	return step
}

// The value is followed from the requests and answers alone, apart from the simulator's own checks.
func TestValueNeverFallsBelowTheFloor(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		sc := simtest.Parse(t, fmt.Sprintf(`
			initial: 70
			floor: %d
			replicas: %d
			drain: true
			network: {topology: %s, jitter: 30ms, loss: %d%%, duplicate: 10%%}
			disk: {sync: 5ms}`,
			rapid.IntRange(-10, 70).Draw(t, "floor"), rapid.IntRange(2, 5).Draw(t, "replicas"),
			rapid.SampledFrom([]string{"mesh", "ring", "line"}).Draw(t, "topology"), rapid.IntRange(0, 30).Draw(t, "loss")))
		for range rapid.IntRange(1, 60).Draw(t, "steps") {
			step := drawStep(t, len(sc.Replicas))
			step.At = sc.Duration + time.Duration(rapid.IntRange(0, 60).Draw(t, "wait"))*time.Millisecond
			sc.Script, sc.Duration = append(sc.Script, step), step.At
		}
		run := simtest.Record(t, sc, replica.Design, rapid.Uint64().Draw(t, "seed"))
		value := sc.Initial
		for _, e := range run.Of(sim.EventRequest, sim.EventAnswer) {
			switch {
			case e.Request.Type == node.Deposit && e.Kind == sim.EventRequest:
				value += e.Request.Amount
			case e.Kind == sim.EventAnswer && (e.Request.Type == node.Deposit && e.Outcome == node.Refused ||
				e.Request.Type == node.Spend && e.Outcome == node.Served):
				value -= e.Request.Amount
			}
			if value < sc.Floor {
				t.Fatalf("the value is %d after %+v", value, e)
			}
		}
		s := run.Spends
		if run.Verdict != sim.Pass || run.Value.Final != value || s.Requested.Units != s.Served.Units+s.Unanswered.Units+s.Refused.All().Units {
			t.Fatalf("the value is %d; %+v", value, run.Result)
		}
	})
}
