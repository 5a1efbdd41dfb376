package sim

import (
	"context"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// history plays a scenario's outages once, on replicas that do nothing, and gives them
// to each period as a script. So a period can begin in the middle of one, and the cost
// does not grow with the periods before it. Faults that take no time stay with the periods.
type history struct {
	*world
	script   []scenario.Step // the scenario's own
	inForce  []scenario.Step // the outages at the start of the last period given out
	entries  []entry         // from that start on
	relinked bool            // the current step has changed which links work
}

// entry is a step of the scenario's script, or else what an outage did.
type entry struct {
	scenario.Step
	origin int // the index in that script, or noOrigin
	// implied is set if a step of the script did it, and will again.
	implied bool
}

const noOrigin = -1

type idleNode struct{}

func (idleNode) Step(*node.Input, *node.Effects) {}
func (idleNode) Balance() int64                  { return 0 }

func idleDesign(*node.Config) (func() node.Node, error) {
	return func() node.Node { return idleNode{} }, nil
}

func newHistory(s *stage, options Options) *history {
	sc, f := *s.sc, &s.sc.Faults
	sc.Streams, sc.Orders, sc.Part, sc.Script = nil, nil, scenario.Part{}, slices.Clone(sc.Script)
	sc.Faults = scenario.Faults{Partitions: f.Partitions, Cuts: f.Cuts, Crashes: f.Crashes, Pauses: f.Pauses, ClockDrifts: f.ClockDrifts, Outages: f.Outages}
	for i := range sc.Script {
		sc.Script[i] = asOutage(sc.Script[i])
	}
	h, idle := &history{script: s.sc.Script}, &stage{sc: &sc, config: s.config, slowestRoundTrip: s.slowestRoundTrip}
	idle.newNode, _ = idleDesign(nil)
	h.world = newWorld(idle, Options{Seed: options.Seed, MaxEvents: options.MaxEvents, Observe: h.observe})
	h.begin()
	return h
}

// asOutage returns a step that does as much to an outage, whatever the design.
func asOutage(step scenario.Step) scenario.Step {
	switch step.Action {
	case scenario.Partition, scenario.Cut, scenario.Heal, scenario.Restart, scenario.Pause, scenario.Resume, scenario.Lose, scenario.DriftClock:
		return step
	case scenario.Crash:
		if step.When == scenario.Now {
			return step
		}
	case scenario.Restore, scenario.Wipe, scenario.Corrupt:
		if !step.Witnessed {
			return scenario.Step{At: step.At, Action: scenario.Restart, Replica: step.Replica}
		}
	}
	return scenario.Step{At: step.At, Action: scenario.Backup} // which does nothing to one
}

// withoutOutages returns the faults that a history does not play.
func withoutOutages(f scenario.Faults) scenario.Faults {
	f.Partitions, f.Cuts, f.Crashes, f.Pauses = scenario.Outage{}, scenario.Outage{}, scenario.Outage{}, scenario.Outage{}
	f.ClockDrifts, f.Outages = scenario.ClockDrifts{}, nil
	return f
}

var outageActions = map[EventKind]scenario.Action{
	EventCrash: scenario.Crash, EventRestart: scenario.Restart, EventPause: scenario.Pause, EventResume: scenario.Resume,
	EventLose: scenario.Lose, EventDrift: scenario.DriftClock,
}

func (h *history) observe(e *Event) {
	action, isOutage := outageActions[e.Kind]
	switch {
	case h.settling.begun:
	case e.Kind == EventDrift:
		h.add(scenario.Step{Action: action, Replica: e.Replica, Drift: scenario.Chance(e.Amount)})
	case isOutage:
		h.add(scenario.Step{Action: action, Replica: e.Replica})
	case e.Kind == EventPartition || e.Kind == EventHeal || e.Kind == EventCut || e.Kind == EventMend:
		h.relinked = true
	}
}

func (h *history) add(step scenario.Step) {
	step.At = h.now
	h.entries = append(h.entries, entry{Step: step, origin: noOrigin})
}

// play takes one step, unless faults have ended, the run has reached a limit or ctx has ended.
func (h *history) play(ctx context.Context) bool {
	if h.settling.begun || h.over || h.step%pollEvery == 0 && ctx.Err() != nil {
		return false
	}
	scripted, first := h.world.script.next, len(h.entries)
	if h.advance(); h.world.script.next > scripted {
		h.addScripted(scripted, h.entries[first:])
	}
	if h.relinked {
		h.addLinks()
	}
	return true
}

func (h *history) addScripted(index int, effects []entry) {
	step := h.script[index]
	if isAboutLinks(step) {
		return
	}
	for i := range effects {
		effects[i].implied = true
	}
	if step.Action == scenario.Crash && step.When == scenario.Now {
		step.Lasts = 0 // its restart is an entry
	}
	h.entries = append(h.entries, entry{Step: step, origin: index})
}

// addLinks states anew which links work, since a script has one partition, and one step to end all cuts.
func (h *history) addLinks() {
	h.relinked = false
	h.add(scenario.Step{Action: scenario.Heal})
	if groups := h.network.groups; len(groups) > 0 {
		h.add(scenario.Step{Action: scenario.Partition, Groups: members(groups)})
	}
	for _, c := range h.network.cuts {
		h.add(scenario.Step{Action: scenario.Cut, Replica: c.from, To: c.to})
	}
}

func isAboutLinks(step scenario.Step) bool {
	return step.Action == scenario.Partition || step.Action == scenario.Cut || step.Action == scenario.Heal
}

// during returns the script of a period, with its start as time 0, and the origin of each step.
// Outages go on past its end, for as long as an order of it may be open. Starts must not fall.
func (h *history) during(ctx context.Context, start, end time.Duration) (script []scenario.Step, origins []int) {
	last := end + h.faultsEnd - h.sc.Duration
	h.passTo(start)
	for h.now < last && h.play(ctx) {
		h.passTo(start)
	}
	for _, step := range h.inForce {
		step.At = 0
		script, origins = append(script, step), append(origins, noOrigin)
	}
	for _, e := range h.entries {
		if e.At >= last {
			break
		}
		if e.At < end && !e.implied || e.At >= end && e.origin == noOrigin {
			e.At -= start
			script, origins = append(script, e.Step), append(origins, e.origin)
		}
	}
	return script, origins
}

// passTo keeps of all before a time only the outages that are then in force.
func (h *history) passTo(start time.Duration) {
	for ; len(h.entries) > 0 && h.entries[0].At < start; h.entries = h.entries[1:] {
		if h.entries[0].origin == noOrigin {
			h.enforce(h.entries[0].Step)
		}
	}
}

func (h *history) enforce(step scenario.Step) {
	h.inForce = slices.DeleteFunc(h.inForce, func(old scenario.Step) bool {
		if isAboutLinks(step) || isAboutLinks(old) {
			return step.Action == scenario.Heal && isAboutLinks(old)
		}
		// A replica has one state, and beside it one drift.
		return old.Replica == step.Replica && (old.Action == scenario.DriftClock) == (step.Action == scenario.DriftClock)
	})
	if step.Action != scenario.Heal && step.Action != scenario.Restart && step.Action != scenario.Resume {
		h.inForce = append(h.inForce, step)
	}
}
