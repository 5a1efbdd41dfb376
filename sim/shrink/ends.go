package shrink

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// cutTail finds by halving how early the script can end. For a long script it
// finds that roughly, since each further halving would cost a run as long as the last.
func (m *minimiser) cutTail() {
	for tooShort := -1; tooShort+1+len(m.best.Script)/16 < len(m.best.Script) && !m.spent(); {
		length := (tooShort + len(m.best.Script)) / 2
		length = max(length, 0)
		kept := m.try(func(sc *scenario.Scenario) { sc.Script = sc.Script[:length] })
		if !kept {
			tooShort = length
		}
	}
}

// cutHead starts a long script near its end, from the balances and the outages of
// that time. It takes a few runs, where dropping steps would take thousands.
func (m *minimiser) cutHead() {
	if len(m.best.Script) <= maxFineSteps {
		return
	}
	var history []sim.Event
	m.violation(m.best, 1, func(e *sim.Event) {
		if e.Kind == sim.EventBalance {
			history = append(history, sim.Event{Time: e.Time, Replica: e.Replica, Amount: e.Amount})
		}
	})
	for tail := 4; tail < len(m.best.Script); tail += tail / 2 {
		kept := m.try(func(sc *scenario.Scenario) { startAt(sc, len(sc.Script)-tail, history) })
		if kept {
			return
		}
	}
}

func startAt(sc *scenario.Scenario, first int, history []sim.Event) {
	start := sc.Script[first].At
	for _, e := range history {
		if e.Time < start {
			addBudget(sc, e.Replica, e.Amount-sc.Replicas[e.Replica].Budget)
		}
	}
	var lasting []scenario.Step
	for _, step := range sc.Script[:first] {
		lasting = slices.DeleteFunc(lasting, func(outage scenario.Step) bool { return ends(&step, &outage) })
		if step.Action == scenario.Partition || step.Action == scenario.Cut || step.Action == scenario.Pause || step.Action == scenario.Lose ||
			step.Action == scenario.Crash && step.Lasts == 0 {
			step.At, step.When = start, scenario.Now
			lasting = append(lasting, step)
		}
	}
	sc.Script = append(lasting, sc.Script[first:]...)
	earlier := max(start-time.Second, 0)
	shift(sc.Script, -earlier)
	sc.Duration -= earlier
}

// ends reports whether a step ends an outage that an earlier step began.
func ends(step, outage *scenario.Step) bool {
	switch step.Action {
	case scenario.Heal:
		return outage.Action == scenario.Partition || outage.Action == scenario.Cut
	case scenario.Partition:
		return outage.Action == scenario.Partition
	case scenario.Resume, scenario.Restart, scenario.Restore, scenario.Wipe, scenario.Corrupt:
		return outage.Replica == step.Replica && (outage.Action == scenario.Pause || outage.Action == scenario.Crash)
	}
	return false
}
