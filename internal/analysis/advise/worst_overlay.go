package advise

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// steps returns those that lay an outage over a scenario's script, if they are added at its end.
// Steps of one script end each other's outages, so these restate what would be ended too soon.
func (p *place) steps(sc *scenario.Scenario, at, lasts time.Duration) []scenario.Step {
	if p.kind == Crashed {
		return crashOver(sc, p.replicas[0], at, at+lasts)
	}
	return p.severOver(sc, at, at+lasts)
}

// severed is what a script has done to the links so far.
type severed struct {
	groups [][]int
	cuts   [][2]int
}

// follow takes a step, and reports whether it replaced the partition.
func (s *severed) follow(step scenario.Step) bool {
	switch cut := [2]int{step.Replica, step.To}; {
	case step.Action == scenario.Heal:
		*s = severed{}
	case step.Action == scenario.Partition:
		s.groups = step.Groups
	case step.Action == scenario.Cut && !slices.Contains(s.cuts, cut):
		s.cuts = append(s.cuts, cut)
	}
	return step.Action == scenario.Heal || step.Action == scenario.Partition
}

func (s severed) steps(at time.Duration) (steps []scenario.Step) {
	if len(s.groups) > 0 {
		steps = append(steps, scenario.Step{At: at, Action: scenario.Partition, Groups: s.groups})
	}
	for _, cut := range s.cuts {
		steps = append(steps, scenario.Step{At: at, Action: scenario.Cut, Replica: cut[0], To: cut[1]})
	}
	return steps
}

func (p *place) severOver(sc *scenario.Scenario, from, until time.Duration) (steps []scenario.Step) {
	var scripted severed
	script := sc.Script
	followTo := func(at time.Duration) (replaced bool) {
		for ; len(script) > 0 && script[0].At <= at; script = script[1:] {
			replaced = scripted.follow(script[0]) || replaced
		}
		return replaced
	}
	followTo(from)
	steps = p.over(scripted.groups).steps(from)
	for len(script) > 0 && script[0].At < until {
		if at := script[0].At; followTo(at) {
			steps = append(steps, p.over(scripted.groups).steps(at)...)
		}
	}
	followTo(until)
	if p.kind == Parted && len(scripted.groups) > 0 {
		return append(steps, severed{groups: scripted.groups}.steps(until)...)
	}
	return slices.Concat(steps, []scenario.Step{{At: until, Action: scenario.Heal}}, scripted.steps(until))
}

// over returns what adds the place's outage to a partition: its cuts, or each of the groups split by its side.
func (p *place) over(groups [][]int) (added severed) {
	switch p.kind {
	case LinkCut:
		return severed{cuts: [][2]int{{p.replicas[0], p.replicas[1]}, {p.replicas[1], p.replicas[0]}}}
	case OneWay:
		return severed{cuts: [][2]int{{p.replicas[0], p.replicas[1]}}}
	}
	unnamed := p.replicas
	for _, group := range groups {
		outside := except(group, p.replicas)
		added.groups = append(added.groups, outside, except(group, outside))
		unnamed = except(unnamed, group)
	}
	added.groups = slices.DeleteFunc(append(added.groups, unnamed), func(group []int) bool { return len(group) == 0 })
	return added
}

func except(replicas, others []int) []int {
	return slices.DeleteFunc(slices.Clone(replicas), func(replica int) bool { return slices.Contains(others, replica) })
}

// instant puts a step after the restart that ends a crash's lasts, which follows the steps of its own time.
const instant = time.Microsecond

// crashOver crashes a replica again wherever the script starts it, and leaves it down or paused if the script has it so at the end.
func crashOver(sc *scenario.Scenario, replica int, from, until time.Duration) (steps []scenario.Step) {
	starts, state := []time.Duration{from}, scenario.Restart
	for _, step := range lifeOf(sc, replica) {
		switch {
		case step.At > until:
		case step.Action == scenario.Restart:
			state = step.Action
			if step.At > from && step.At < until {
				starts = append(starts, step.At)
			}
		case step.Action == scenario.Crash || state != scenario.Crash:
			state = step.Action
		}
	}
	for _, at := range slices.Compact(starts) {
		steps = append(steps, scenario.Step{At: at, Action: scenario.Crash, Replica: replica})
	}
	if last := &steps[len(steps)-1]; state != scenario.Crash {
		last.Lasts = until - last.At
	}
	if state == scenario.Pause && until+instant <= sc.Duration {
		steps = append(steps, scenario.Step{At: until + instant, Action: scenario.Pause, Replica: replica})
	}
	return steps
}

// lifeOf returns when a script crashes, pauses and resumes a replica, and a Restart for each way in which it starts it.
func lifeOf(sc *scenario.Scenario, replica int) (life []scenario.Step) {
	for _, step := range sc.Script {
		switch {
		case step.Replica != replica || step.When != scenario.Now:
		case step.Action == scenario.Crash && step.Lasts > 0:
			life = append(life, step, scenario.Step{At: step.At + step.Lasts + instant, Action: scenario.Restart})
		case slices.Contains([]scenario.Action{scenario.Crash, scenario.Pause, scenario.Resume}, step.Action):
			life = append(life, step)
		case slices.Contains([]scenario.Action{scenario.Restart, scenario.Restore, scenario.Wipe, scenario.Corrupt}, step.Action):
			life = append(life, scenario.Step{At: step.At, Action: scenario.Restart})
		}
	}
	slices.SortStableFunc(life, byTime)
	return life
}

func byTime(a, b scenario.Step) int { return cmp.Compare(a.At, b.At) }
