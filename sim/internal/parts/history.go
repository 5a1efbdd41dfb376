package parts

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/internal/outage"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// History has a scenario's outages played once, on replicas that do nothing, and gives them
// to each period as a script. So a period can begin in the middle of one, and the cost
// does not grow with the periods before it. Faults that take no time stay with the periods.
//
// It holds only what lies between the start of the last period given out and the player's time.
type History struct {
	whole  *scenario.Scenario
	player Player
	// overrun is how long after its end a period may still have an order open.
	overrun time.Duration

	now     time.Duration  // the player's
	inForce outage.InForce // at that start
	entries []entry        // from that start on
}

// Player runs the scenario that [OutagesOf] returns.
type Player interface {
	// Play takes one step. It returns nil instead if it can take no more.
	Play() *Move
	// GaveUp reports that the run has reached a limit.
	GaveUp() bool
}

// Move is what one step of a [Player] did.
type Move struct {
	At time.Duration
	// Origin is the step of the script that it took, or NoOrigin.
	Origin int
	// Replicas has what happened to processes and clocks.
	Replicas []scenario.Step
	// Links, if any of those changed, states anew which of them work.
	Links []scenario.Step
}

// entry is a step of the scenario's script, or else what an outage did.
type entry struct {
	scenario.Step
	origin int // the index in that script, or NoOrigin
	// implied is set if a step of the script did it, and will again.
	implied bool
}

// NewHistory takes a player of OutagesOf(whole) that has yet to take a step.
func NewHistory(whole *scenario.Scenario, player Player, overrun time.Duration) *History {
	return &History{whole: whole, player: player, overrun: overrun}
}

// OutagesOf returns a scenario with the same outages, and nothing else. Its script has a step for each of the whole's.
func OutagesOf(whole *scenario.Scenario) *scenario.Scenario {
	sc, f := *whole, &whole.Faults
	sc.Streams, sc.Orders = nil, nil
	sc.Part = scenario.Part{}
	sc.Faults = scenario.Faults{Partitions: f.Partitions, Cuts: f.Cuts, Crashes: f.Crashes, Pauses: f.Pauses, ClockDrifts: f.ClockDrifts, Outages: f.Outages}
	sc.Script = make([]scenario.Step, len(whole.Script))
	for i, step := range whole.Script {
		sc.Script[i] = asOutage(step)
	}
	return &sc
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
	f.Partitions = scenario.Outage{}
	f.Cuts = scenario.Outage{}
	f.Crashes = scenario.Outage{}
	f.Pauses = scenario.Outage{}
	f.ClockDrifts = scenario.ClockDrifts{}
	f.Outages = nil
	return f
}

// Period returns a period with all its counters. They are numbered from 1, and must be asked for in order.
func (h *History) Period(number int64) Part {
	whole := h.whole
	start, end := whole.PeriodSpan(number)

	sc := *whole
	sc.Part.Period = number
	sc.Duration = max(min(end-1, whole.Duration)-start, 0) // a zone may skip a whole day
	sc.Faults = withoutOutages(whole.Faults)
	sc.Orders = slices.Clone(ordersBetween(whole, start, end))
	for i := range sc.Orders {
		sc.Orders[i].At -= start
	}
	sc.Streams = nil
	for _, stream := range whole.Streams {
		stream.From = max(stream.From-start, 0)
		stream.Until = min(stream.Until-start, sc.Duration)
		if stream.From < stream.Until {
			sc.Streams = append(sc.Streams, stream)
		}
	}
	p := Part{Scenario: &sc, Start: start, Last: number == whole.Periods()}
	sc.Script, p.origins = h.during(start, end)
	if len(sc.Script) > 0 {
		sc.Duration = max(sc.Duration, sc.Script[len(sc.Script)-1].At)
	}
	return p
}

// during returns the script of a period, with its start as time 0, and the origin of each step.
// Outages go on past its end, for as long as an order of it may be open.
func (h *History) during(start, end time.Duration) (script []scenario.Step, origins []int) {
	last := end + h.overrun
	h.passTo(start)
	for h.now < last {
		move := h.player.Play()
		if move == nil {
			break
		}
		h.enter(move)
		h.passTo(start)
	}
	script = h.inForce.At(0)
	origins = slices.Repeat([]int{NoOrigin}, len(script))
	for _, e := range h.entries {
		if e.At >= last {
			break
		}
		if e.At < end && !e.implied || e.At >= end && e.origin == NoOrigin {
			e.At -= start
			script = append(script, e.Step)
			origins = append(origins, e.origin)
		}
	}
	return script, origins
}

// enter keeps a step of the script as it is, so that a period takes it with its own design. One
// about links is left to move.Links, since it lies over the other outages.
func (h *History) enter(move *Move) {
	h.now = move.At
	keepsStep := move.Origin != NoOrigin && !outage.IsOfLinks(h.whole.Script[move.Origin])
	for _, step := range move.Replicas {
		h.entries = append(h.entries, entry{Step: step, origin: NoOrigin, implied: keepsStep})
	}
	if keepsStep {
		step := h.whole.Script[move.Origin]
		if step.Action == scenario.Crash && step.When == scenario.Now {
			step.Lasts = 0 // its restart is an entry
		}
		h.entries = append(h.entries, entry{Step: step, origin: move.Origin})
	}
	for _, step := range move.Links {
		h.entries = append(h.entries, entry{Step: step, origin: NoOrigin})
	}
}

// passTo keeps of all before a time only the outages that are then in force.
func (h *History) passTo(start time.Duration) {
	for ; len(h.entries) > 0 && h.entries[0].At < start; h.entries = h.entries[1:] {
		if h.entries[0].origin == NoOrigin {
			h.inForce.Take(h.entries[0].Step)
		}
	}
}
