package shrink

import (
	"slices"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// maxFineSteps is the longest script on which edits are tried step by step, or pair by pair.
const maxFineSteps = 40

// dropKinds drops all steps of one action at once, and all that concern gossip.
func (m *minimiser) dropKinds() {
	dropAll := func(drop func(scenario.Step) bool) {
		m.try(func(sc *scenario.Scenario) { sc.Script = slices.DeleteFunc(sc.Script, drop) })
	}
	var last scenario.Action
	for _, step := range m.best.Script {
		last = max(last, step.Action)
	}
	for action := last; action > scenario.Spend; action-- {
		dropAll(func(step scenario.Step) bool { return step.Action == action })
	}
	dropAll(func(step scenario.Step) bool { return step.Traffic == scenario.GossipTraffic })
}

// dropRuns drops runs of steps, from half the script down to single ones, but
// stops before it would split the script into more than so many runs.
func (m *minimiser) dropRuns(mostRuns int) {
	for length := max(len(m.best.Script)/2, 1); length > 0 && len(m.best.Script)/length <= mostRuns; length /= 2 {
		for end := len(m.best.Script); end > 0 && !m.spent(); end -= length {
			start := max(end-length, 0)
			kept := m.try(func(sc *scenario.Scenario) { sc.Script = slices.Delete(sc.Script, start, end) })
			if !kept {
				m.try(func(sc *scenario.Scenario) { absorb(sc, start, end) })
			}
		}
	}
}

// absorb drops steps, but has the first budgets reflect their requests. So a
// failure that needs a replica to have run dry does not keep all that drained it.
func absorb(sc *scenario.Scenario, start, end int) {
	for _, step := range sc.Script[start:end] {
		amount := step.Amount
		if amount == scenario.All {
			amount = sc.Replicas[step.Replica].Budget
		}
		switch step.Action {
		case scenario.Spend:
			addBudget(sc, step.Replica, -amount)
		case scenario.Deposit:
			addBudget(sc, step.Replica, amount)
		case scenario.Grant:
			addBudget(sc, step.Replica, -amount)
			addBudget(sc, step.To, amount)
		}
	}
	sc.Script = slices.Delete(sc.Script, start, end)
}

// dropPairs drops two steps that make sense only together, such as a pause and its resume.
func (m *minimiser) dropPairs() {
	for j := len(m.best.Script) - 1; j > 0 && len(m.best.Script) <= maxFineSteps; j-- {
		for i := 0; i < j && j < len(m.best.Script); i++ {
			m.try(func(sc *scenario.Scenario) { sc.Script = slices.Delete(slices.Delete(sc.Script, j, j+1), i, i+1) })
		}
	}
}

func (m *minimiser) simplifySteps() {
	for i := 0; i < len(m.best.Script) && len(m.best.Script) <= maxFineSteps; i++ {
		switch step := m.best.Script[i]; {
		case step.Action == scenario.Spend && m.spendAll:
			m.try(func(sc *scenario.Scenario) { sc.Script[i].Amount = scenario.All })
		case step.Action == scenario.Crash:
			m.simplifyCrash(i)
		case isMessageRule(&step):
			m.try(func(sc *scenario.Scenario) { cutInstead(sc, i) })
		}
	}
}

func (m *minimiser) simplifyCrash(i int) {
	m.try(func(sc *scenario.Scenario) { sc.Script[i].Unsynced = scenario.UnsyncedLost })
	m.try(func(sc *scenario.Scenario) { sc.Script[i].Lasts = 0 })
	m.try(func(sc *scenario.Scenario) {
		crash := &sc.Script[i]
		if j := slices.IndexFunc(sc.Script[i:], func(step scenario.Step) bool {
			return step.Action == scenario.Restart && step.Replica == crash.Replica
		}); j >= 0 {
			crash.Lasts = max(sc.Script[i+j].At-crash.At, 1)
			sc.Script = slices.Delete(sc.Script, i+j, i+j+1)
		}
	})
	for _, aimed := range aimedVariants(m.best.Script[i]) {
		for before := i; before >= 0; before-- {
			kept := m.try(func(sc *scenario.Scenario) {
				sc.Script[i] = aimed
				hoist(sc, i, before)
			})
			if kept {
				return
			}
		}
	}
}

// cutInstead replaces a step that loses or holds up a message, and all later ones on that link, with a cut.
func cutInstead(sc *scenario.Scenario, i int) {
	cut := scenario.Step{At: sc.Script[i].At, Action: scenario.Cut, Replica: sc.Script[i].Replica, To: sc.Script[i].To}
	sc.Script[i] = cut
	sc.Script = append(sc.Script[:i], slices.DeleteFunc(sc.Script[i:], func(step scenario.Step) bool {
		return isMessageRule(&step) && step.Replica == cut.Replica && step.To == cut.To
	})...)
}

// aimedVariants returns a crash aimed in each way. A crash that is aimed says why
// it matters, and does not hang on its time.
func aimedVariants(crash scenario.Step) []scenario.Step {
	variants := slices.Repeat([]scenario.Step{crash}, 4)
	variants[0].When, variants[0].Traffic = scenario.AfterAnswer, scenario.AnyTraffic
	variants[1].When, variants[1].Traffic = scenario.AfterSend, scenario.TransferTraffic
	variants[2].When, variants[2].Traffic = scenario.AfterStore, scenario.AnyTraffic
	variants[3].When, variants[3].Traffic = scenario.AfterSend, scenario.AnyTraffic
	return variants
}

// hoistSteps moves each step ahead of earlier ones. A fault that strikes the first
// transfer in place of the fifth leaves the other four to be dropped.
func (m *minimiser) hoistSteps() {
	for i := 1; i < len(m.best.Script) && len(m.best.Script) <= maxFineSteps; i++ {
		for before := range i {
			kept := m.try(func(sc *scenario.Scenario) { hoist(sc, i, before) })
			if kept {
				break
			}
		}
	}
}

func hoist(sc *scenario.Scenario, i, before int) {
	step := sc.Script[i]
	step.At = sc.Script[before].At
	sc.Script = slices.Insert(slices.Delete(sc.Script, i, i+1), before, step)
}
