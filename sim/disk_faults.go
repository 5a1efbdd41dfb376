package sim

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// backup is a copy of a file, with what the ledger knew of its identity at the time.
type backup struct {
	data                []byte
	tainted, unreadable bool
	startBytes          int
	holder              *holder
	accounts            []node.Account
	lastOp              node.Op
}

func (w *world) takeBackup(h *host) {
	h.backup = backup{slices.Clone(h.disk.durable), h.disk.tainted, h.disk.unreadable, h.disk.startBytes, h.holder, slices.Clone(h.holder.accounts), w.demand.lastOp}
	if w.rollbacks != nil {
		w.rollbacks[h.replica].outdatedAt, w.rollbacks[h.replica].informed = 0, nil
	}
	w.emitAt(h, Event{Kind: EventBackup})
}

// replaceDisk restarts a replica from other data, and reports whether the step applied.
// If that is announced, its identity ends: the data may lack spends that were answered.
func (w *world) replaceDisk(h *host, with *backup, step *scenario.Step, how string) bool {
	var witnesses map[int]witness
	if step.Unannounced && with == &h.backup {
		witnesses = w.witnessesOf(h)
	}
	if step.Witnessed && witnesses == nil {
		return false
	}
	w.crash(h, 0, Event{Unsynced: scenario.UnsyncedLost})
	h.downBy, h.awaited = 0, nil
	w.giveUpUnanswered(h)
	d := &h.disk
	d.durable, d.startBytes, d.unreadable, d.tainted = slices.Clone(with.data), with.startBytes, with.unreadable, with.unreadable || step.Unannounced
	if w.rollbacks != nil {
		w.rollbacks[h.replica] = rollback{witnesses: witnesses, shielded: step.Witnessed}
	}
	if !step.Unannounced {
		w.ledger.succeed(h, len(w.hosts))
		w.boot(h, Event{Kind: EventRestart, Reason: how})
		return true
	}
	if step.Witnessed {
		how = "witnessed"
	}
	w.emitAt(h, Event{Kind: EventDamage, Reason: how})
	w.boot(h, Event{Kind: EventRestart})
	return true
}

var damageReasons = [...]string{
	scenario.FlippedBit: "bit", scenario.ZeroTail: "zeros", scenario.GarbageTail: "garbage", scenario.ForeignFile: "foreign",
}

// corrupt restarts a replica on a damaged file, and reports whether there was a file to damage.
func (w *world) corrupt(h *host, step *scenario.Step) bool {
	d := &h.disk
	if len(d.durable) == 0 || step.Damage == scenario.ForeignFile && len(w.hosts[step.To].disk.durable) == 0 {
		return false
	}
	w.crash(h, 0, Event{Unsynced: scenario.UnsyncedTorn})
	told := Event{Kind: EventDamage, Reason: damageReasons[step.Damage], Amount: step.Amount}
	switch size := 8 * int64(len(d.durable)); step.Damage {
	case scenario.FlippedBit:
		if size == 0 { // the crash has kept a write that emptied it
			break
		}
		if told.Amount == 0 {
			told.Amount = random.Between(&w.diskRandom, 1, size)
		}
		bit := size - 1 - (told.Amount-1)%size
		d.durable[bit/8] ^= 1 << (bit % 8)
		d.unreadable = d.unreadable || bit/8 < int64(d.startBytes)
	case scenario.ZeroTail:
		d.durable = append(d.durable, make([]byte, step.Amount)...)
	case scenario.GarbageTail:
		noise := random.New(uint64(step.Amount), 0) // the same under any seed
		for range step.Amount {
			d.durable = append(d.durable, byte(noise.Uint64()))
		}
	case scenario.ForeignFile:
		d.durable, d.unreadable, told.Peer = slices.Clone(w.hosts[step.To].disk.durable), true, step.To
	}
	d.tainted = d.tainted || step.Damage != scenario.ZeroTail
	w.notice(flippedBit+situation(step.Damage), true)
	w.emitAt(h, told)
	w.release(h, byAny)
	return true
}

// drawDamage favours the end of the file, where damage is hardest to tell from a torn write.
func (w *world) drawDamage(step *scenario.Step, draws *random.Stream) (possible bool) {
	step.Damage = [...]scenario.Damage{
		scenario.FlippedBit, scenario.FlippedBit, scenario.FlippedBit, scenario.ZeroTail, scenario.ZeroTail, scenario.GarbageTail, scenario.ForeignFile,
	}[draws.Below(7)]
	if step.Damage == scenario.ForeignFile {
		// A file that is itself foreign may be this replica's old one, which nothing could tell from its own.
		step.To = draws.Below(len(w.hosts))
		return step.To != step.Replica && !w.hosts[step.To].disk.tainted
	}
	most := []int64{4, 16, 64, 256, 4096, 1 << 16}[draws.Below(6)]
	step.Amount = random.Between(draws, 1, most)
	return true
}

// ignores reports whether the ledger is to take no word from a step of a node that has
// halted, or that was being ignored.
func (w *world) ignores(h *host, halted error, balance int64) bool {
	switch {
	case halted == nil && !h.holder.halted && w.staysExcused(h, balance):
	case halted == nil:
		h.holder.halted = false
		w.ledger.noteStart(h)
		w.network.changed()
		return false
	case !h.holder.halted:
		w.notice(rollbackFound, h.ignored && w.input.Kind == node.Received)
		w.ledger.ignore(h)
		w.network.changed()
		h.holder.halted = true
		w.emitAt(h, Event{Kind: EventHalt, Reason: halted.Error()})
		if w.emitAt(h, Event{Kind: EventBalance}); !h.disk.tainted {
			w.breach("%s halted, though its disk gave it no cause: %v", w.name(h.replica), halted)
		}
	}
	return true
}

// replaceHalted does what an operator would, once faults have ended: it gives each replica
// that has halted, or is still excused, an empty disk. It reports whether there was one.
func (w *world) replaceHalted() (replaced bool) {
	for i := range w.hosts {
		if h := &w.hosts[i]; h.ignored && !h.holder.lost {
			replaced = w.replaceDisk(h, &backup{}, &scenario.Step{}, "wiped")
			w.check()
		}
	}
	return replaced
}
