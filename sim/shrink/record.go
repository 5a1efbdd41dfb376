package shrink

import (
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// record returns a scenario whose script is all that happened to the replicas of
// a failing run, or nil if that does not fail too. It may not: a script cannot
// aim at the second of two writes at one instant, nor keep just half of many.
func (t *tester) record(world *scenario.Scenario, seed uint64) *scenario.Scenario {
	r := &recorder{invariant: t.invariant}
	v := t.violation(world, seed, r.observe)
	if v == nil {
		return nil
	}
	sc := r.scenario(world)
	if !showsAtRest(t.invariant) {
		sc.Duration = max(v.Time, lastStepTime(sc))
	}
	for _, adjust := range []func(*scenario.Scenario){func(*scenario.Scenario) {}, unaim, tearInstead} {
		adjust(sc)
		fails := t.violation(sc, 1, nil) != nil
		if fails {
			return sc
		}
	}
	return nil
}

func tearInstead(sc *scenario.Scenario) {
	for i := range sc.Script {
		if step := &sc.Script[i]; step.Unsynced == scenario.UnsyncedLost {
			step.Unsynced = scenario.UnsyncedTorn
		}
	}
}

// unaim has each aimed crash strike just after the instant at which it did.
func unaim(sc *scenario.Scenario) {
	for i := range sc.Script {
		if step := &sc.Script[i]; step.Action == scenario.Crash && step.When != scenario.Now {
			step.At++
			step.When = scenario.Now
			step.Traffic = scenario.AnyTraffic
		}
	}
	sortScript(sc)
	sc.Duration = max(sc.Duration, lastStepTime(sc))
}
