package sim

import (
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// boot builds a new process from the disk.
func (c *cluster) boot(h *host, announcement Event) {
	r := c.run
	r.emitAt(h, announcement)
	r.noteWork()
	if announcement.Kind == EventRestart {
		r.cue(scenario.Restarted, h, fault.NoPeer)
	}
	c.build(h)
	h.clock.Boot(r.now)
	c.ledger.Start(h.page, h.accountant != nil)
	if h.rollback.excused() {
		h.rollback.noteBoot(r.messages)
		c.ledger.Ignore(h.page)
	}
	c.fleet.reachChanged()
	r.situations.Notice(situation.CompactedFileRead, h.disk.Compacted())
	r.situations.Notice(situation.HundredsOfRestarts, h.epoch >= 200)

	c.input.Kind = node.Start
	c.input.Identity = h.page.Identity()
	c.input.Disk = h.disk.File().Bytes()
	c.stepNode(h)
	c.input.Disk = nil
	c.carryOut(h)
	c.syncInstantly(h)
}

// build makes a node, and asks what it can do.
func (c *cluster) build(h *host) {
	c.run.stepping = h.replica
	c.run.inNode = true
	h.node = c.newNode()
	h.accountant, _ = h.node.(node.Accountant)
	h.halter, _ = h.node.(node.Halter)
	h.sizer, _ = h.node.(varint.Sizer)
	if c.run.observer != nil {
		h.leader, _ = h.node.(node.Leader)
	}
	debtor, isDebtor := h.node.(node.Debtor)
	c.clients.orders.debits.listed = isDebtor && debtor.ListsDebits()
	c.claims = claimsOf(h.node)
	if pooler, ok := h.node.(node.Pooler); ok && !c.ledger.HasPool() {
		keepers, quorum := pooler.Pool()
		problem := c.ledger.EnterPool(h.page, keepers, quorum)
		if problem != "" {
			c.run.breach("%s", problem)
		}
	}
	c.run.inNode = false
}

// followLead tells the observer if a node has begun or ceased to lead.
func (c *cluster) followLead(h *host) {
	c.run.inNode = true
	leads := h.leader.Leads()
	c.run.inNode = false
	if leads == h.leads {
		return
	}
	h.leads = leads
	if leads {
		c.run.emitAt(h, Event{Kind: EventLead})
	} else {
		c.run.emitAt(h, Event{Kind: EventStepDown})
	}
}

// crash ends the process, if there is one, and keeps the replica down until by lets go. how says
// when it struck, and what is to become of unsynced writes: of the last Amount, if that is set.
func (c *cluster) crash(h *host, by fault.Sources, how Event) {
	h.downBy |= by
	if h.node == nil {
		return
	}
	written := h.disk.Written()
	how.Kind = EventCrash
	how.Unsynced, how.Amount = h.disk.Crash(how.Unsynced, how.Amount, &c.diskDraws)
	c.run.note(uint64(len(h.disk.File().Bytes())))
	c.run.emitAt(h, how)
	if how.Amount > 0 {
		c.clients.orders.debits.loseWrites(h, written-how.Amount)
	}

	seen := &c.run.situations
	outgoing, incoming := c.ledger.OpenTransfers(h.page)
	seen.Notice(situation.CrashInTransit, outgoing+incoming > 0)
	seen.Notice(situation.LostWrite, how.Unsynced == scenario.UnsyncedLost)
	seen.Notice(situation.TornWrite, how.Unsynced == scenario.UnsyncedTorn)

	// A halt that is on its disk needs no more excuse. One for damage does: a bit may flip back.
	if h.rollback.excused() && h.page.Halted() && written > 0 && how.Amount == 0 {
		h.rollback.endExcuse()
	}
	c.ledger.Stop(h.page)
	h.node = nil
	h.accountant = nil
	h.halter = nil
	h.sizer = nil
	h.leader = nil
	h.leads = false
	h.toldSynced = 0
	h.resends = 0
	h.heard = nil
	h.epoch++
	h.traps.DropAimed()
	c.fleet.reachChanged()
	c.clients.abandon(h)
	c.endPause(h)
}

// crashAs takes a step of crashing, at its moment. class is that of the message, if the moment is about one.
func (c *cluster) crashAs(h *host, step *scenario.Step, by fault.Sources, class node.Class) {
	c.crash(h, by, Event{When: step.When, Class: class, Unsynced: step.Unsynced, Amount: step.Writes})
	if step.Lasts > 0 {
		c.run.schedule(c.run.now+step.Lasts, recovery(h.replica, fault.Crash, by))
	}
}

// lose ends a replica for good.
func (c *cluster) lose(h *host) {
	c.crash(h, fault.ByLoss, Event{})
	c.ledger.Lose(h.page)
	c.clients.forgetDisk(h)
	if h.rollback != nil {
		*h.rollback = rollback{}
	}
	c.fleet.reachChanged()
	c.run.emitAt(h, Event{Kind: EventLose})
	c.run.emitAt(h, Event{Kind: EventBalance})
}

// letRestart ends some sources' hold on a replica that is down, and restarts it if no other has one.
func (c *cluster) letRestart(h *host, by fault.Sources) {
	h.downBy &^= by
	if h.downBy == 0 && h.node == nil {
		c.boot(h, Event{Kind: EventRestart})
		c.clients.drawRetry(h)
	}
}

func (c *cluster) pause(h *host, by fault.Sources) {
	if h.node == nil {
		return
	}
	if !h.paused() {
		h.pausedAt = c.run.now
		c.fleet.reachChanged()
		c.run.emitAt(h, Event{Kind: EventPause})
		for i := range h.desk.pending.Len() {
			c.clients.watchPaused(h, h.desk.pending.At(i))
		}
	}
	h.pausedBy |= by
}

// letResume is letRestart for a pause.
func (c *cluster) letResume(h *host, by fault.Sources) {
	if !h.paused() || h.pausedBy&^by != 0 {
		h.pausedBy &^= by
		return
	}
	c.run.emitAt(h, Event{Kind: EventResume})
	c.endPause(h)
}

// postpone keeps an input until a pause ends.
func (c *cluster) postpone(h *host, input func()) {
	h.backlog = append(h.backlog, input)
	c.run.waiting++
}

// endPause hands over what came in the meantime, each input as a step of its
// own. If the process has died, its messages are dropped.
func (c *cluster) endPause(h *host) {
	if !h.paused() {
		return
	}
	backlog := h.backlog
	h.backlog = nil
	c.run.waiting -= len(backlog)
	h.pausedBy = 0
	h.pausedFor += c.run.now - h.pausedAt
	c.fleet.reachChanged()
	for _, input := range backlog {
		c.nextStep()
		c.run.noteWork()
		input()
	}
	c.clients.watchOldest(h)
}
