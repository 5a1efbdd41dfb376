package exhaust

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// fault is a step, and where in its run it strikes.
type fault struct {
	step scenario.Step
	position
	// backupAt is when the copy that a restore brings back was taken.
	backupAt time.Duration
}

// position orders the faults of a run. Up to a fault, a run is the same with it as without,
// so a position means the same in both.
type position struct {
	time time.Duration
	// rank is twice the number of an effect for a fault of its message, and one more for a crash
	// after it. Disks are replaced after all the effects of a time, in order of replica.
	rank int
}

const afterEffects = 1 << 30

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.time, other.time), cmp.Compare(p.rank, other.rank))
}

// placement is a fault and all before it. nil is none.
type placement struct {
	fault
	before *placement
	digest string // of its run
}

// script appends the world's steps and the faults to buffer, in order of time. At one time, a
// fault that lies in wait goes first, so that it counts all that it may skip.
func (p *placement) script(buffer []scenario.Step, world *scenario.Scenario) []scenario.Step {
	if p == nil {
		return append(buffer, world.Script...)
	}
	script := p.before.script(buffer, world)
	insert := func(step scenario.Step, first bool) {
		place := len(script)
		for place > 0 && (script[place-1].At > step.At || first && script[place-1].At == step.At) {
			place--
		}
		script = slices.Insert(script, place, step)
	}
	if p.step.Action == scenario.Restore {
		insert(scenario.Step{At: p.backupAt, Action: scenario.Backup, Replica: p.step.Replica}, false)
	}
	insert(p.step, p.rank < afterEffects)
	return script
}

func (p *Places) add(action scenario.Action) {
	counts := map[scenario.Action]*int{
		scenario.Drop: &p.Lost, scenario.Duplicate: &p.Repeated, scenario.Delay: &p.Held,
		scenario.Crash: &p.Crashes, scenario.Wipe: &p.Wipes, scenario.Restore: &p.Restores,
	}
	*counts[action]++
}
