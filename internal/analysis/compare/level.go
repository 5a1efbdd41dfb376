package compare

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// level returns the scenario without the demand and the outages that depend on
// what a design does, and a sentence for each thing that it left out.
func level(original *scenario.Scenario) (world *scenario.Scenario, leftOut []string) {
	sc := *original
	// The limits are checked on all seeds together, and not on each.
	sc.Expect = scenario.Expect{Violation: sc.Expect.Violation}
	if sc.Faults.MidTransferCrashes.Chance > 0 {
		sc.Faults.MidTransferCrashes = scenario.AimedCrashes{}
		leftOut = append(leftOut, "The scenario's mid_transfer_crashes are left out: they would strike each row differently.")
	}
	if sc.Faults.Ambushes.Chance > 0 {
		sc.Faults.Ambushes = scenario.Ambushes{}
		leftOut = append(leftOut, "The scenario's ambushes are left out: they would strike each row differently.")
	}
	if sc.Faults.RollbackEvery > 0 {
		sc.Faults.RollbackEvery = 0
		leftOut = append(leftOut, "The scenario's rollbacks are left out: they would strike each row differently.")
	}
	sc.Abridged = len(sc.Counters) > 0
	if sc.Abridged && sc.Period == 0 && hasCrashes(&sc.Faults) {
		leftOut = append(leftOut, "A counter skips the crashes that pass while it is idle, and so their messages, which a server shares among counters.")
	}
	sc.Probe = scenario.NoProbe // it is in no figure but the messages
	if sc.Drain {
		sc.Drain = false
		leftOut = append(leftOut, "The scenario's drain is left out: it would ask each row for different amounts.")
	}
	sc.Script = slices.DeleteFunc(slices.Clone(sc.Script), func(step scenario.Step) bool {
		return step.Action == scenario.Spend && step.Amount == scenario.All || step.Action == scenario.Crash && step.When != scenario.Now
	})
	if dropped := len(original.Script) - len(sc.Script); dropped > 0 {
		sc = *withoutExpectations(&sc)
		leftOut = append(leftOut, fmt.Sprintf("The script's spends of all, and its crashes that wait for a moment, are left out "+
			"(%d of %d steps): they would differ from row to row. So no step's expect is checked, nor expect.violation.",
			dropped, len(original.Script)))
	}
	return &sc, leftOut
}

func hasCrashes(f *scenario.Faults) bool {
	return f.Crashes.Every > 0 || slices.ContainsFunc(f.Logs(), func(log scenario.IncidentLog) bool { return log.As == scenario.Crash })
}

func withoutExpectations(original *scenario.Scenario) *scenario.Scenario {
	sc := *original
	sc.Expect = scenario.Expect{}
	sc.Script = slices.Clone(sc.Script)
	for i := range sc.Script {
		sc.Script[i].Expect = scenario.AnyOutcome
	}
	return &sc
}
