package shrink

import (
	"cmp"

	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// minimiser holds the smallest failing script so far.
type minimiser struct {
	*tester
	best *scenario.Scenario
	size size
	// spendAll allows spends of "all", which stay right while budgets shrink.
	spendAll bool
}

// minimise returns the smallest scenario that edits lead to.
func (t *tester) minimise(sc *scenario.Scenario) *scenario.Scenario {
	m := &minimiser{tester: t, spendAll: true}
	if t.invariant == sim.Floor {
		// With a drain to spend it, the script need only fabricate the budget.
		drained := clone(sc)
		drained.Drain = true
		m.descend(drained)
		sc = cmp.Or(t.record(m.best, 1), sc)
	}
	m.descend(sc)
	m.spendAll = false
	m.descend(m.withAmounts())
	return m.best
}

// descend edits a failing scenario until no edit helps. A run of a long script
// costs as much as many sketches, so these come before the edits that take many runs.
func (m *minimiser) descend(sc *scenario.Scenario) {
	m.best = sc
	m.size = sizeOf(sc)
	m.cutTail()
	m.cutHead()
	m.dropKinds()
	if len(m.best.Script) > maxFineSteps {
		m.sketch(manySketches)
	}
	m.repeat(m.editCoarsely)
	m.repeat(m.editFinely)
	before := m.size
	if !isSmall(m.best) {
		m.sketch(manySketches)
	} else if oddSettings(m.best) > 0 {
		m.sketch(fewSketches)
	}
	if m.size != before {
		m.repeat(m.editFinely)
	}
}

func (m *minimiser) repeat(edits func()) {
	for before := (size{}); before != m.size && !m.spent(); {
		before = m.size
		edits()
	}
}

func (m *minimiser) editCoarsely() {
	const mostRuns = 8
	m.cutTail()
	m.cutHead()
	m.dropKinds()
	m.dropRuns(mostRuns)
	m.dropReplicas()
}

func (m *minimiser) editFinely() {
	m.dropKinds()
	m.dropRuns(len(m.best.Script))
	m.dropReplicas()
	m.simplifySettings()
	m.simplifySteps()
	m.hoistSteps()
	m.dropPairs()
	m.lowerAmounts()
	m.roundTimes()
	m.roundDuration()
}

// try keeps an edit if the result is smaller and still fails.
func (m *minimiser) try(edit func(*scenario.Scenario)) bool {
	if m.spent() {
		return false
	}
	candidate := clone(m.best)
	endsWithScript := candidate.Duration == lastStepTime(candidate)
	edit(candidate)
	if last := lastStepTime(candidate); endsWithScript || candidate.Duration < last {
		candidate.Duration = last
	}
	m.effort -= 1 + int64(len(candidate.Script)+len(candidate.Network.Links))/8
	size := sizeOf(candidate)
	if !size.less(m.size) {
		return false
	}
	fails := m.fails(candidate)
	if !fails {
		return false
	}
	m.best, m.size = candidate, size
	return true
}

// withAmounts returns the best scenario with a number in place of each "all".
func (m *minimiser) withAmounts() *scenario.Scenario {
	sc := clone(m.best)
	next := 0
	m.violation(m.best, 1, func(e *sim.Event) {
		for i := next; e.Kind == sim.EventRequest && i < len(sc.Script) && sc.Script[i].At <= e.Time; i++ {
			if step := &sc.Script[i]; step.At == e.Time && step.Replica == e.Replica && step.Action == requestActions[e.Request.Type] {
				step.Amount = e.Request.Amount
				next = i + 1
				return
			}
		}
	})
	fails := m.fails(sc)
	if !fails {
		return m.best
	}
	return sc
}
