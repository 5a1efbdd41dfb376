package sim

import (
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/internal/machine"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// backup is a copy of a file, with what was known of its replica at the time.
type backup struct {
	file     machine.File
	page     *ledger.Page
	accounts ledger.Accounts
	lastOp   node.Op
}

func (f *faults) takeBackup(h *host) {
	h.backup = backup{file: h.disk.File().Copy(), page: h.page, accounts: slices.Clone(h.page.Accounts()), lastOp: f.clients.lastOp}
	if h.rollback != nil {
		h.rollback.noteBackup()
	}
	f.run.emitAt(h, Event{Kind: EventBackup})
}

// replaceDisk restarts a replica from its backup, or from nothing if the step is a wipe.
// If that is announced, its identity ends: the data may lack spends that were answered.
func (f *faults) replaceDisk(h *host, step *scenario.Step) (applied bool) {
	file, reason := &machine.File{}, "wiped"
	var witnesses map[int]witness
	if step.Action == scenario.Restore {
		file, reason = &h.backup.file, "restored"
		if step.Unannounced {
			witnesses = f.fleet.witnessesOf(h, step)
		}
	}
	if step.Witnessed && witnesses == nil {
		return false
	}

	f.cluster.crash(h, 0, Event{Unsynced: scenario.UnsyncedLost})
	h.downBy = 0
	f.clients.forgetDisk(h)
	h.disk.File().Restore(file, !step.Unannounced)
	if h.rollback != nil {
		*h.rollback = rollback{witnesses: witnesses, mayAct: step.Witnessed}
	}
	f.run.cue(scenario.Restored, h, fault.NoPeer)
	if !step.Unannounced {
		h.page = f.ledger.Replace(h.page)
		h.firstEpoch = h.epoch
		f.cluster.boot(h, Event{Kind: EventRestart, Reason: reason})
		return true
	}
	if step.Witnessed {
		reason = "witnessed"
	}
	f.run.emitAt(h, Event{Kind: EventDamage, Reason: reason})
	f.cluster.boot(h, Event{Kind: EventRestart})
	return true
}

// corrupt restarts a replica on a damaged file, if there is a file to damage.
func (f *faults) corrupt(h *host, step *scenario.Step) (applied bool) {
	file := h.disk.File()
	if file.Empty() || step.Damage == scenario.ForeignFile && f.fleet.hosts[step.To].disk.File().Empty() {
		return false
	}
	f.cluster.crash(h, 0, Event{Unsynced: scenario.UnsyncedTorn})
	e := Event{Kind: EventDamage, Amount: step.Amount}
	switch step.Damage {
	case scenario.FlippedBit:
		e.Reason = "bit"
		e.Amount = file.FlipBit(step.Amount, &f.cluster.diskDraws)
	case scenario.ZeroTail:
		e.Reason = "zeros"
		file.AddZeros(step.Amount)
	case scenario.GarbageTail:
		e.Reason = "garbage"
		file.AddGarbage(step.Amount)
	case scenario.ForeignFile:
		e.Reason = "foreign"
		e.Peer = step.To
		file.MixUp(f.fleet.hosts[step.To].disk.File())
	}
	f.run.situations.Notice(situation.OfDamage(step.Damage), true)
	f.run.emitAt(h, e)
	f.cluster.letRestart(h, fault.ByAny)
	return true
}

// replaceHalted does what an operator would, once faults have ended: it gives each replica
// that has halted, or is still excused, an empty disk. It reports whether there was one.
func (f *faults) replaceHalted() (replaced bool) {
	for i := range f.fleet.hosts {
		if h := &f.fleet.hosts[i]; !h.page.Heeded() && !h.page.Lost() {
			f.replaceDisk(h, &scenario.Step{Action: scenario.Wipe})
			f.cluster.check()
			replaced = true
		}
	}
	return replaced
}
