package shrink

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/internal/outage"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// recorder writes down the events of a run as steps, until an invariant breaks.
type recorder struct {
	invariant sim.Invariant
	script    []scenario.Step
	// The partition and the cuts in force, since one step heals them all.
	outages outage.InForce
	sentAt  int64 // the scheduler's step in which the last message was sent
	damaged bool  // the next restart is on a disk that lies
	done    bool
}

var (
	requestActions = [...]scenario.Action{node.Spend: scenario.Spend, node.Deposit: scenario.Deposit, node.Grant: scenario.Grant}
	processActions = map[sim.EventKind]scenario.Action{
		sim.EventPause: scenario.Pause, sim.EventResume: scenario.Resume, sim.EventBackup: scenario.Backup, sim.EventLose: scenario.Lose,
	}
	restartActions = map[string]scenario.Action{"": scenario.Restart, "restored": scenario.Restore, "wiped": scenario.Wipe}
	damageSteps    = map[string]scenario.Step{
		"bit":       {Action: scenario.Corrupt, Damage: scenario.FlippedBit},
		"zeros":     {Action: scenario.Corrupt, Damage: scenario.ZeroTail},
		"garbage":   {Action: scenario.Corrupt, Damage: scenario.GarbageTail},
		"foreign":   {Action: scenario.Corrupt, Damage: scenario.ForeignFile},
		"restored":  {Action: scenario.Restore, Unannounced: true},
		"witnessed": {Action: scenario.Restore, Unannounced: true, Witnessed: true},
		"wiped":     {Action: scenario.Wipe, Unannounced: true},
	}
)

// showsAtRest reports an invariant that is checked once faults have ended.
func showsAtRest(invariant sim.Invariant) bool {
	return invariant == sim.Converged || invariant == sim.Available || invariant == sim.Quiet
}

func (r *recorder) observe(e *sim.Event) {
	if r.done {
		return
	}
	add := func(step scenario.Step) {
		step.At, step.Replica = e.Time, e.Replica
		r.script = append(r.script, step)
	}
	switch e.Kind {
	case sim.EventViolation:
		r.done = e.Violation.Invariant == r.invariant
	case sim.EventSettle:
		r.done = showsAtRest(r.invariant) // the script's run settles by itself
	case sim.EventRequest:
		add(scenario.Step{Action: requestActions[e.Request.Type], Amount: e.Request.Amount, To: e.Request.To})
	case sim.EventRetry:
		add(scenario.Step{Action: scenario.Retry})
	case sim.EventSend, sim.EventDuplicate, sim.EventDrop:
		r.message(e)
	case sim.EventCrash:
		step := scenario.Step{Action: scenario.Crash, When: e.When, Unsynced: e.Unsynced}
		// These keep all but the last write, and none; that is most often exact.
		if e.Amount == 1 {
			step.Unsynced = scenario.UnsyncedTorn
		} else if e.Amount > 1 {
			step.Unsynced = scenario.UnsyncedLost
		}
		if e.When == scenario.BeforeSend || e.When == scenario.AfterSend {
			step.Traffic = scenario.TrafficOf(e.Class)
		}
		add(step)
	case sim.EventRestart:
		if !r.damaged { // that step restarts it
			add(scenario.Step{Action: restartActions[e.Reason]})
		}
		r.damaged = false
	case sim.EventDamage:
		step := damageSteps[e.Reason]
		step.Amount = e.Amount
		step.To = e.Peer
		r.damaged = true
		add(step)
	case sim.EventPause, sim.EventResume, sim.EventBackup, sim.EventLose:
		add(scenario.Step{Action: processActions[e.Kind]})
	case sim.EventJump:
		if e.By != 0 {
			add(scenario.Step{Action: scenario.JumpClock, By: e.By})
		}
	case sim.EventDrift:
		add(scenario.Step{Action: scenario.DriftClock, Drift: scenario.Chance(e.Amount)})
	case sim.EventPartition, sim.EventHeal, sim.EventCut, sim.EventMend:
		r.relink(e)
	}
}

// message gives every message a delay, be it of no time, so that each step meets its own message.
func (r *recorder) message(e *sim.Event) {
	step := scenario.Step{At: e.Time, Action: scenario.Delay, Replica: e.Replica, To: e.Peer, Traffic: scenario.TrafficOf(e.Class), By: e.By}
	switch last := len(r.script) - 1; {
	case e.Kind == sim.EventSend:
		r.script = append(r.script, step)
		r.sentAt = e.Step
	case e.Kind == sim.EventDuplicate:
		step.Action = scenario.Duplicate
		r.script = slices.Insert(r.script, last, step)
	case e.Reason == "loss":
		r.script[last].Action, r.script[last].By = scenario.Drop, 0
	case e.Reason == "cut" && e.Step == r.sentAt:
		r.script = r.script[:last]
	}
}

// scenario returns the world with the recorded script in place of all its randomness.
func (r *recorder) scenario(world *scenario.Scenario) *scenario.Scenario {
	// A delay of no time is needed only to keep a message from a later step of its instant.
	type traffic struct {
		at       time.Duration
		from, to int
		kind     scenario.Traffic
	}
	followed := map[traffic]bool{}
	sc := clone(world)
	sc.Script = nil
	for _, step := range slices.Backward(r.script) {
		key := traffic{step.At, step.Replica, step.To, step.Traffic}
		if step.Action == scenario.Delay && step.By == 0 && !followed[key] {
			continue
		}
		sc.Script = append(sc.Script, step)
		if isMessageRule(&step) {
			followed[key] = true
		}
	}
	slices.Reverse(sc.Script)
	// A step that lies in wait must be in place before what it waits for.
	slices.SortStableFunc(sc.Script, func(a, b scenario.Step) int {
		return cmp.Or(cmp.Compare(a.At, b.At), count(liesInWait(&b))-count(liesInWait(&a)))
	})
	sc.Streams = nil
	sc.Orders = nil
	sc.Faults = scenario.Faults{}
	sc.Drain = false
	sc.Clients = scenario.Clients{}
	sc.Holds = nil // each attempt and each release is a step
	sc.Period = 0
	sc.Calendar = scenario.Calendar{}
	sc.Part = scenario.Part{}
	sc.Network = scenario.Network{Links: sc.Network.Links, Margin: sc.Network.Margin + sc.Network.Jitter, Encode: sc.Network.Encode}
	if !showsAtRest(r.invariant) {
		sc.Probe = scenario.NoProbe // its spend is in the script
	}
	sc.Duration = max(sc.Duration, lastStepTime(sc))
	return sc
}

func (r *recorder) relink(e *sim.Event) {
	step := outage.OfLinks(e.Groups, e.Replica, e.Peer)
	step.At = e.Time
	if e.Kind == sim.EventPartition || e.Kind == sim.EventCut {
		r.outages.Take(step)
		r.script = append(r.script, step)
		return
	}
	r.outages.End(step)
	r.script = append(r.script, r.outages.AfterHeal(e.Time)...)
}
