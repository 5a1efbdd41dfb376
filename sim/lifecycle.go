package sim

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// culprits is a set of the sources of an outage. It lasts until all have let go,
// so that no source shortens the outage of another.
type culprits uint8

const (
	byScript culprits = 1 << iota
	byChance
	byAim
	byLog
	byLoss // which never lets go
	byAny  = byScript | byChance | byAim | byLog
)

// boot builds a new process from the disk.
func (w *world) boot(h *host, announcement Event) {
	w.emitAt(h, announcement)
	w.stepping, w.inNode = h.replica, true
	h.node = w.newNode()
	h.accountant, _ = h.node.(node.Accountant)
	h.halter, _ = h.node.(node.Halter)
	w.claims = claimsOf(h.node)
	w.findPool(h)
	h.clock.bootTicks = h.clock.count(w.now)
	w.ledger.noteStart(h)
	w.noticeBoot(h)
	if h.holder.halted = false; w.rollbacks != nil {
		w.excuse(h)
	}
	w.network.changed()
	w.input.Kind, w.input.Identity, w.input.Disk = node.Start, h.holder.identity, h.disk.durable
	w.stepNode(h)
	w.input.Disk = nil
	w.carryOut(h)
	w.syncInstantly(h)
}

// crash ends the process, if there is one, and keeps the replica down. how says
// when it struck, and what is to become of unsynced writes: of the last Amount, if that is set.
func (w *world) crash(h *host, by culprits, how Event) {
	h.downBy |= by
	if h.node == nil {
		return
	}
	how.Kind = EventCrash
	wrote := h.disk.written > 0
	how.Unsynced, how.Amount = h.disk.crash(how.Unsynced, how.Amount, &w.diskRandom)
	w.note(uint64(len(h.disk.durable)))
	w.emitAt(h, how)
	w.noticeCrash(h, &how)

	// A halt that is on its disk needs no more excuse. One for damage does: a bit may flip back.
	if w.rollbacks != nil && h.holder.halted && wrote && how.Amount == 0 {
		w.rollbacks[h.replica].witnesses = nil
	}
	w.ledger.ignore(h)
	h.node, h.accountant, h.halter = nil, nil, nil
	h.epoch++
	h.traps = slices.DeleteFunc(h.traps, func(t trap) bool { return t.by == byAim })
	w.network.changed()
	w.abandonRequests(h)
	w.endPause(h)
}

// lose ends a replica for good. Its identity is dead, and has no successor.
func (w *world) lose(h *host) {
	w.crash(h, byLoss, Event{})
	h.holder.lost, w.ledger.anyLost, h.awaited = true, true, nil
	w.giveUpUnanswered(h)
	if w.rollbacks != nil {
		w.rollbacks[h.replica] = rollback{}
	}
	w.network.changed()
	w.emitAt(h, Event{Kind: EventLose})
	w.emitAt(h, Event{Kind: EventBalance})
}

// release lets go of a replica that is down, and restarts it if nothing else holds it.
func (w *world) release(h *host, by culprits) {
	if h.downBy &^= by; h.downBy == 0 && h.node == nil {
		w.boot(h, Event{Kind: EventRestart})
		w.drawRetry(h)
	}
}

func (w *world) releaseAfter(h *host, by culprits, lasts time.Duration) {
	*w.queue.add(w.now + lasts) = event{kind: recoveryDue, to: int32(h.replica), from: int32(by), value: int64(crashFault)}
}

func (w *world) pause(h *host, by culprits) {
	if h.node == nil {
		return
	}
	if !h.paused() {
		h.pausedAt = w.now
		w.network.changed()
		w.emitAt(h, Event{Kind: EventPause})
		for i := range h.pending.Len() {
			w.watchPaused(h, h.pending.At(i))
		}
	}
	h.pausedBy |= by
}

func (w *world) resume(h *host, by culprits) {
	if !h.paused() || h.pausedBy&^by != 0 {
		h.pausedBy &^= by
		return
	}
	w.emitAt(h, Event{Kind: EventResume})
	w.endPause(h)
}

// postpone keeps an input until a pause ends.
func (w *world) postpone(h *host, input func()) {
	h.backlog, w.waiting = append(h.backlog, input), w.waiting+1
}

// endPause hands over what came in the meantime, each input as a step of its
// own. If the process has died, its messages are dropped.
func (w *world) endPause(h *host) {
	if !h.paused() {
		return
	}
	backlog := h.backlog
	w.waiting -= len(backlog)
	h.pausedBy, h.backlog, h.pausedFor = 0, nil, h.pausedFor+w.now-h.pausedAt
	w.network.changed()
	for _, input := range backlog {
		w.check()
		w.step++
		input()
	}
	w.watchFirst(h)
}
