package sim

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// faults carries out the steps of the script, the random faults that package fault draws, and
// the incidents of logs. Each of these has only its next one in the queue.
//
// Scripted and random faults are the same [scenario.Step], and apply takes both. A new kind
// needs an action in package scenario, a case in apply, and an [Event] that tells of it.
type faults struct {
	run     *run
	ledger  *ledger.Ledger
	fleet   *fleet
	post    *post
	clients *clients
	cluster *cluster
	demand  *demand

	nextStep int        // of the script
	idle     []idleStep // its steps that found nothing to apply to
	random   fault.Random
	logs     []fault.Playback
	// crashedByLogs counts each replica's incidents that keep it down, which several logs may overlap.
	crashedByLogs []int
	regroupedAt   time.Duration // when the partition last changed
}

// apply takes a step, and reports whether it found something to apply to.
func (f *faults) apply(step *scenario.Step, by fault.Sources) (applied bool) {
	h := &f.fleet.hosts[step.Replica]
	f.run.note(uint64(step.Action)<<32 | uint64(step.Replica))
	f.run.noteWork()
	switch step.Action {
	case scenario.Spend, scenario.Deposit, scenario.Grant:
		return f.applyRequest(h, step)
	case scenario.Retry:
		return f.cluster.retry(h)
	case scenario.Partition:
		f.partition(by, step.Groups)
	case scenario.Cut:
		f.cut(step.Replica, step.To, by)
	case scenario.Heal:
		f.heal(by)
	case scenario.Drop, scenario.Duplicate, scenario.Delay:
		f.post.fates.Await(step, f.run.now, by)
	case scenario.JumpClock:
		h.clock.Jump(step.By)
		f.run.emitAt(h, Event{Kind: EventJump, By: step.By})
	case scenario.DriftClock:
		f.cluster.setDrift(h, step.Drift)
		f.run.emitAt(h, Event{Kind: EventDrift, Amount: int64(step.Drift)})
	default:
		return f.applyToProcess(h, step, by)
	}
	return true
}

// applyToProcess takes the steps that cannot strike a replica which is lost.
func (f *faults) applyToProcess(h *host, step *scenario.Step, by fault.Sources) (applied bool) {
	if h.page.Lost() {
		return false
	}
	wasRunning, wasPaused := h.node != nil, h.paused()
	switch step.Action {
	case scenario.Lose:
		f.cluster.lose(h)
	case scenario.Crash:
		if step.When != scenario.Now {
			h.traps = append(h.traps, fault.Trap{Step: step, By: by})
			return true
		}
		f.cluster.crashAs(h, step, by, node.Gossip)
		return wasRunning
	case scenario.Restart:
		f.cluster.crash(h, 0, Event{Unsynced: scenario.UnsyncedLost})
		f.cluster.letRestart(h, fault.ByAny)
	case scenario.Pause:
		f.cluster.pause(h, by)
		return wasRunning
	case scenario.Resume:
		f.cluster.letResume(h, fault.ByAny)
		return wasPaused
	case scenario.Backup:
		f.takeBackup(h)
	case scenario.Restore, scenario.Wipe:
		return f.replaceDisk(h, step)
	case scenario.Corrupt:
		return f.corrupt(h, step)
	}
	return true
}

// partition replaces the partition of some sources, as [network.Links.Partition] does.
func (f *faults) partition(by fault.Sources, groups [][]int) {
	r, links := f.run, &f.fleet.links
	wasPartitioned := links.Partitioned()
	r.situations.Notice(situation.OutageOfHours, wasPartitioned && r.now-f.regroupedAt >= 2*time.Hour)
	f.regroupedAt = r.now
	var before [][]int
	if r.observer != nil && r.sc.Part.Period > 0 && wasPartitioned {
		before = links.Groups()
	}
	links.Partition(by, groups)
	f.fleet.reachChanged()
	switch {
	case r.observer == nil:
	case before != nil && links.Partitioned() && slices.EqualFunc(before, links.Groups(), slices.Equal): // it was only restated
	case links.Partitioned():
		r.emit(Event{Kind: EventPartition, Groups: links.Groups()})
	case wasPartitioned:
		r.emit(Event{Kind: EventHeal, Groups: links.Groups()})
	}
}

func (f *faults) cut(from, to int, by fault.Sources) {
	isNew := f.fleet.links.Cut(from, to, by)
	if isNew {
		f.fleet.reachChanged()
		f.run.emit(Event{Kind: EventCut, Replica: from, Peer: to})
	}
}

// heal ends the partition and the cuts of some sources. A period's script can end one outage
// only by ending all and restating the rest at once, so those go on with no event.
func (f *faults) heal(by fault.Sources) {
	var groups [][]int
	var cuts []scenario.Step
	if f.run.sc.Part.Period > 0 {
		for _, step := range f.run.sc.Script[f.nextStep:] {
			if step.At > f.run.now || step.Action != scenario.Partition && step.Action != scenario.Cut {
				break
			}
			if step.Action == scenario.Partition {
				groups = step.Groups
			} else {
				cuts = append(cuts, step)
			}
		}
	}
	f.partition(by, groups)
	f.mend(by, cuts...)
}

// mend ends the cuts of some sources, but for those that some steps state.
func (f *faults) mend(by fault.Sources, kept ...scenario.Step) {
	mended := f.fleet.links.Mend(by)
	f.fleet.reachChanged()
	for _, cut := range mended {
		if slices.ContainsFunc(kept, func(step scenario.Step) bool { return step.Replica == cut.From && step.To == cut.To }) {
			f.fleet.links.Cut(cut.From, cut.To, by)
		} else {
			f.run.emit(Event{Kind: EventMend, Replica: cut.From, Peer: cut.To})
		}
	}
}

// endOutage ends one source's part in an outage. h is the replica that it struck, if it struck one.
func (f *faults) endOutage(h *host, kind fault.Kind, by fault.Sources) {
	f.run.noteWork()
	if by == fault.ByLog {
		f.endIncident(h, kind)
		return
	}
	switch kind {
	case fault.Partition:
		f.partition(by, nil)
	case fault.Cut:
		f.mend(by)
	case fault.Crash:
		f.cluster.letRestart(h, by)
	case fault.Pause:
		f.cluster.letResume(h, by)
	}
}

// endAll ends every fault, but a replica that is lost stays down.
func (f *faults) endAll() {
	f.run.faultsEnded = true
	f.run.lifting = true
	f.run.noteWork()
	f.run.emit(Event{Kind: EventSettle})
	for _, step := range f.post.fates.EndFaults() {
		f.noteIdle(step)
	}
	f.partition(fault.ByAny, nil)
	f.mend(fault.ByAny)
	hosts := f.fleet.hosts
	for i := range hosts {
		for _, trap := range hosts[i].traps {
			if trap.By == fault.ByScript {
				f.noteIdle(trap.Step)
			}
		}
		hosts[i].traps = nil
	}
	for i := range hosts {
		f.cluster.letResume(&hosts[i], fault.ByAny)
		f.cluster.letRestart(&hosts[i], fault.ByAny)
		f.cluster.check()
	}
	f.run.lifting = false
}
