package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// host is a replica's machine: its disk, its clocks, and the process on it. What
// every step reads comes first, since a large cluster waits mostly for memory.
type host struct {
	node       node.Node // nil while the replica is down
	accountant node.Accountant
	revision   uint64  // of the accounts that the ledger has
	holder     *holder // the ledger's page for its current identity
	replica    int
	// wakeups counts messages and timers, to tell which spends waited for one.
	wakeups int64

	halter node.Halter
	// ignored is set while the ledger takes no word from the process: it has halted, or is excused.
	ignored bool

	epoch            uint32 // counts crashes, so that a dead process's events are ignored
	downBy, pausedBy culprits
	watched          bool // an answerDue event is scheduled
	clock            clock
	pausedFor        time.Duration // in all pauses that have ended
	traps            []trap

	pending    fifo.Queue[request] // in order of op; the first is not yet answered
	unanswered []request           // left by a crash, and kept if they may be retried
	awaited    []node.Op           // left by a crash, whose clients are still trying; in order
	disk       disk

	pausedAt time.Duration
	backlog  []func() // what came during a pause
	backup   backup
}

func (h *host) paused() bool { return h.pausedBy != 0 }

// feed gives the node w.input, and then the news of its writes if the disk takes no time.
func (w *world) feed(h *host) {
	w.stepNode(h)
	w.carryOut(h)
	if h.disk.synced < h.disk.written { // most steps write nothing
		w.syncInstantly(h)
	}
}

func (w *world) syncInstantly(h *host) {
	for h.disk.synced < h.disk.written && w.sc.DiskSync == 0 && h.node != nil && w.step < w.MaxEvents {
		w.check()
		w.step++
		h.disk.sync(h.disk.written)
		w.setSynced(h)
		w.stepNode(h)
		w.carryOut(h)
	}
}

// stepNode gives the node w.input, and enters its new state in the ledger.
func (w *world) stepNode(h *host) {
	ticks := h.clock.ticks + w.now - h.clock.since // count, without its call
	if h.clock.drift != 0 {
		ticks = h.clock.count(w.now)
	}
	w.input.Now, w.input.Wall = ticks-h.clock.bootTicks, ticks+h.clock.jumped
	w.effects.Reset()
	w.stepping, w.inNode = h.replica, true
	h.node.Step(&w.input, &w.effects)
	balance := h.node.Balance()
	revision := h.revision
	if h.accountant != nil {
		revision = h.accountant.Revision()
	}
	var halted error
	if balance == 0 && h.halter != nil {
		halted = h.halter.Halted()
	}
	w.inNode = false

	w.note(uint64(balance)<<16 ^ uint64(h.replica))
	anew := w.input.Kind == node.Start
	if halted != nil || h.ignored {
		if w.ignores(h, halted, balance) {
			return
		}
		anew = true
	}
	if balance != h.holder.balance || anew {
		w.enterBalance(h, balance)
	}
	if revision != h.revision || anew && h.accountant != nil {
		h.revision = revision
		w.enterAccounts(h)
	}
}

// carryOut does what the node asked for, unless a crash strikes part way.
func (w *world) carryOut(h *host) {
	out := &w.effects
	if len(out.Writes) > 0 {
		w.write(h, out.Writes)
		if len(h.traps) > 0 && w.spring(h, scenario.AfterStore, node.Gossip) {
			return
		}
	}
	for i := range out.Sends {
		send := &out.Sends[i]
		if h.accountant == nil && send.Class == node.Transfer {
			w.aim(h, scenario.BeforeSend, scenario.AfterSend)
		}
		if len(h.traps) > 0 && w.spring(h, scenario.BeforeSend, send.Class) {
			return
		}
		w.send(h, send)
		if len(h.traps) > 0 && w.spring(h, scenario.AfterSend, send.Class) {
			return
		}
	}
	for i := range out.Answers {
		w.answer(h, &out.Answers[i])
		if len(h.traps) > 0 && w.spring(h, scenario.AfterAnswer, node.Gossip) {
			return
		}
	}
	for _, timer := range out.Timers {
		w.setTimer(h, timer)
	}
}
