package shrink

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// How many scripts are drawn for a failure that is still large, and for one that only has odd settings.
const manySketches, fewSketches = 2000, 300

// sketch draws tiny scripts from the kinds of step that the best one has, and keeps
// the first that fails. In a busy run a failure can rest on a coincidence that
// any edit upsets, though the flaw behind it needs only a few steps.
func (m *minimiser) sketch(scripts int) {
	kinds := kindsOfStep(m.best.Script)
	for range scripts {
		if len(kinds) == 0 || m.spent() {
			return
		}
		kept := m.try(func(sc *scenario.Scenario) { drawSketch(sc, kinds, &m.draws) })
		if kept {
			return
		}
	}
}

// kindsOfStep returns a step for each action and traffic, so that a lone crash
// among a thousand delays is drawn as often as they are.
func kindsOfStep(script []scenario.Step) (kinds []scenario.Step) {
	for _, step := range slices.Backward(script) {
		if !slices.ContainsFunc(kinds, func(k scenario.Step) bool { return k.Action == step.Action && k.Traffic == step.Traffic }) {
			kinds = append(kinds, step)
		}
	}
	return kinds
}

func pick[T any](draws *random.Stream, choices ...T) T { return choices[draws.Below(len(choices))] }

func drawSketch(sc *scenario.Scenario, kinds []scenario.Step, draws *random.Stream) {
	if draws.Below(2) == 0 {
		for _, edit := range slices.Concat(protocolDefaults, worldDefaults) {
			edit(sc)
		}
		setLatency(sc, usualLatency)
	}
	latency := slowestLatency(sc)
	n := min(len(sc.Replicas), pick(draws, 1, 2, 2, 2, fewReplicas, fewReplicas))
	steps := len(sc.Script)
	sc.Replicas = sc.Replicas[:n]
	sc.Initial = sc.Floor
	sc.Script = nil
	sc.Duration = 0
	for i := range sc.Replicas {
		sc.Replicas[i].Budget = pick[int64](draws, 0, 1, 2, 4)
		sc.Initial += sc.Replicas[i].Budget
	}
	makeMesh(sc, latency)
	if n > 2 && draws.Below(3) == 0 {
		sc.Network.Links = sc.Network.Links[1:] // a line
	}
	someTime := func() time.Duration {
		return pick(draws, sc.DiskSync/2, latency/2, latency, 2*latency, 3*latency, sc.GossipEvery+latency, sc.Timeout)
	}
	var at time.Duration
	for range 1 + draws.Below(min(steps+1, fewSteps)) {
		step := pick(draws, kinds...)
		if draws.Below(3) == 0 {
			step = scenario.Step{Action: scenario.Spend}
		}
		if len(sc.Script) > 0 && draws.Below(2) == 0 {
			at += someTime()
		}
		step.At = at
		sc.Script = append(sc.Script, recast(step, n, someTime(), draws))
	}
}

// recast draws the replicas and the amount of a step anew, and gives it a new length of time.
func recast(step scenario.Step, replicas int, length time.Duration, draws *random.Stream) scenario.Step {
	step.Replica = draws.Below(replicas)
	if hasPeer(&step) {
		step.To = (step.Replica + 1 + draws.Below(max(replicas-1, 1))) % replicas
	}
	switch step.Action {
	case scenario.Spend, scenario.Deposit, scenario.Grant:
		step.Amount = pick[int64](draws, 1, 1, 2, 3)
	case scenario.Partition:
		step.Groups = [][]int{{step.Replica}}
	case scenario.Delay, scenario.Duplicate:
		step.By = length
	case scenario.Crash:
		step.Unsynced = pick(draws, step.Unsynced, scenario.UnsyncedLost)
		step.Lasts = length
		step = pick(draws, append(aimedVariants(step), step)...)
	}
	return step
}
