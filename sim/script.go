package sim

import (
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// script follows the scenario's steps, and keeps what became of them.
type script struct {
	next     int
	retries  bool                            // some step is a retry
	outcomes map[*scenario.Step]node.Outcome // of the steps that expect one
	idle     []idleStep
}

// idleStep is a step that found nothing to apply to.
type idleStep struct {
	*scenario.Step
	reason string
}

// noteIdle says why by what the step needs.
func (w *world) noteIdle(step *scenario.Step) {
	var reason string
	switch action := step.Action; {
	case action == scenario.Drop || action == scenario.Duplicate || action == scenario.Delay:
		reason = "no such message was sent on that link afterwards"
	case w.hosts[step.Replica].holder.lost:
		reason = "the replica was lost for good"
	case action == scenario.Spend:
		reason = "the replica held nothing"
	case action == scenario.Retry:
		reason = "the replica was down, or no crash had left a request unanswered"
	case action == scenario.Crash && step.When != scenario.Now:
		reason = "the replica never came to that moment"
	case action == scenario.Crash || action == scenario.Pause:
		reason = "the replica was down"
	case action == scenario.Resume:
		reason = "the replica was not paused"
	case action == scenario.Corrupt:
		reason = "there was no file on the disk yet"
	default:
		reason = "no neighbour within reach knew of a change since the backup"
	}
	w.script.idle = append(w.script.idle, idleStep{step, reason})
}

func (s *script) noteOutcome(step *scenario.Step, outcome node.Outcome) {
	if step.Expect == scenario.AnyOutcome {
		return
	}
	if s.outcomes == nil {
		s.outcomes = map[*scenario.Step]node.Outcome{}
	}
	s.outcomes[step] = outcome
}

func (w *world) scheduleScript() {
	if w.script.next < len(w.sc.Script) {
		*w.queue.addFirst(w.sc.Script[w.script.next].At) = event{kind: stepDue}
	}
}

func (w *world) followScript() {
	step := &w.sc.Script[w.script.next]
	w.script.next++
	w.scheduleScript()
	if !w.apply(step, byScript) {
		w.noteIdle(step)
	}
}

// apply takes a step, be it scripted or drawn, and reports whether it found
// something to apply to.
func (w *world) apply(step *scenario.Step, by culprits) bool {
	h := &w.hosts[step.Replica]
	w.note(uint64(step.Action)<<32 | uint64(step.Replica))
	switch step.Action {
	case scenario.Spend, scenario.Deposit, scenario.Grant:
		return w.applyRequest(h, step)
	case scenario.Partition:
		w.partition(by, step.Groups)
	case scenario.Cut:
		w.cut(step.Replica, step.To, by)
	case scenario.Heal:
		w.partition(by, nil)
		w.mend(by)
	case scenario.Drop, scenario.Duplicate, scenario.Delay:
		w.network.rules = append(w.network.rules, rule{Step: step})
	case scenario.Retry:
		return w.retry(h)
	case scenario.JumpClock:
		h.clock.jumped += step.By
		w.emitAt(h, Event{Kind: EventJump, By: step.By})
	case scenario.DriftClock:
		w.setDrift(h, step.Drift)
		w.emitAt(h, Event{Kind: EventDrift, Amount: int64(step.Drift)})
	default:
		return w.applyToProcess(h, step, by)
	}
	return true
}

func (w *world) applyRequest(h *host, step *scenario.Step) bool {
	kind, amount := requestType(step.Action == scenario.Deposit), step.Amount
	if step.Action == scenario.Grant {
		kind = node.Grant
	}
	if amount == scenario.All {
		if amount = min(h.holder.balance, scenario.MaxTotal); amount <= 0 {
			return false
		}
	}
	r := w.newRequest(h, kind, amount)
	if r.step = step; kind == node.Grant {
		r.To = step.To
	}
	w.submit(h, r)
	return true
}

func (w *world) applyToProcess(h *host, step *scenario.Step, by culprits) bool {
	if h.holder.lost {
		return false
	}
	running, paused := h.node != nil, h.paused()
	switch step.Action {
	case scenario.Lose:
		w.lose(h)
	case scenario.Crash:
		if step.When != scenario.Now {
			h.traps = append(h.traps, trap{step: step, by: by})
			return true
		}
		w.crashAs(h, step, by, node.Gossip)
		return running
	case scenario.Restart:
		w.crash(h, 0, Event{Unsynced: scenario.UnsyncedLost})
		w.release(h, byAny)
	case scenario.Pause:
		w.pause(h, by)
		return running
	case scenario.Resume:
		w.resume(h, byAny)
		return paused
	case scenario.Backup:
		w.takeBackup(h)
	case scenario.Restore:
		return w.replaceDisk(h, &h.backup, step, "restored")
	case scenario.Wipe:
		return w.replaceDisk(h, &backup{}, step, "wiped")
	case scenario.Corrupt:
		return w.corrupt(h, step)
	}
	return true
}
