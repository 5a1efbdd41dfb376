package shrink

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

func timesOf(step *scenario.Step) [3]*time.Duration {
	return [...]*time.Duration{&step.At, &step.By, &step.Lasts}
}

// roundTimes moves each step to an earlier or a rounder time, with the steps
// after it or alone, and rounds how long it lasts.
func (m *minimiser) roundTimes() {
	for i := 0; i < len(m.best.Script) && len(m.best.Script) <= maxFineSteps; i++ {
		var earliest time.Duration
		if i > 0 {
			earliest = m.best.Script[i-1].At
		}
		for _, at := range roundValues(earliest, m.best.Script[i].At) {
			kept := m.try(func(sc *scenario.Scenario) { shift(sc.Script[i:], at-sc.Script[i].At) })
			if !kept {
				kept = m.try(func(sc *scenario.Scenario) { move(sc, i, at) })
			}
			if kept {
				break
			}
		}
		for field := 1; field < len(timesOf(&m.best.Script[i])); field++ {
			if current := *timesOf(&m.best.Script[i])[field]; current != 0 {
				for _, value := range roundValues(min(current, 0), current) {
					m.try(func(sc *scenario.Scenario) { *timesOf(&sc.Script[i])[field] = value })
				}
			}
		}
	}
}

// roundDuration is for a run that must go on after its last step.
func (m *minimiser) roundDuration() {
	for _, duration := range roundValues(lastStepTime(m.best), m.best.Duration) {
		m.try(func(sc *scenario.Scenario) { sc.Duration = duration })
	}
}

// roundValues lists times from earliest on that might serve for current, the roundest first.
func roundValues(earliest, current time.Duration) []time.Duration {
	values := []time.Duration{earliest}
	for unit := time.Second; unit >= time.Microsecond; unit /= 10 {
		first, below := earliest.Truncate(unit), current.Truncate(unit)
		values = append(values, first+unit, first+2*unit, first+3*unit, first+5*unit, below, below+unit, (first+below).Truncate(2*unit)/2)
	}
	values = slices.DeleteFunc(values, func(value time.Duration) bool { return value < earliest || value == current })
	slices.SortFunc(values, func(a, b time.Duration) int {
		return cmp.Or(cmp.Compare(fractionDigits(a), fractionDigits(b)), cmp.Compare(a, b))
	})
	return slices.Compact(values)
}

func shift(steps []scenario.Step, by time.Duration) {
	for i := range steps {
		steps[i].At += by
	}
}

func move(sc *scenario.Scenario, i int, at time.Duration) {
	sc.Script[i].At = at
	sortScript(sc)
}

func sortScript(sc *scenario.Scenario) {
	slices.SortStableFunc(sc.Script, func(a, b scenario.Step) int { return cmp.Compare(a.At, b.At) })
}
