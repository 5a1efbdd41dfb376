package sim

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// deliver takes a message that is due. It is lost if its link is down by now.
func (c *cluster) deliver(t *task) {
	if !c.fleet.links.Connects(int(t.from), int(t.to)) {
		c.run.situations.Notice(situation.PartitionMidRoute, t.class != node.Gossip)
		c.post.drop(t, "cut")
		return
	}
	c.receive(t)
}

// receive takes a message that has reached its replica's machine.
func (c *cluster) receive(t *task) {
	h := &c.fleet.hosts[t.to]
	seen := &c.run.situations
	if h.node == nil {
		c.post.drop(t, "down")
		return
	}
	if h.paused() {
		seen.Notice(situation.TransferToPaused, t.class == node.Transfer)
		arrival := *t
		c.postpone(h, func() { c.receive(&arrival) })
		return
	}
	if h.rollback != nil {
		c.fleet.followMessage(t, c.run.messages)
	}
	if c.run.observer != nil {
		c.post.emit(t, EventDeliver, 0, "")
	}
	h.wakeups++
	c.noteContact(h, t)
	seen.Notice(situation.DuplicateGrant, t.repeated && t.class == node.Transfer)
	seen.Notice(situation.MessageFromTheDead, c.fleet.hosts[t.from].epoch-t.epoch > 1)
	c.input.Kind = node.Received
	c.input.From = int(t.from)
	c.input.Message = t.message
	c.feed(h)
	t.recycleMessage()
}

// resendsToBackOff is how many timers must have sent in vain for the cue backed-off.
const resendsToBackOff = 3

// noteContact keeps what a message that is about to be handed over means for its receiver.
func (c *cluster) noteContact(h *host, t *task) {
	from := &c.fleet.hosts[t.from]
	if h.resends >= resendsToBackOff {
		c.run.cue(scenario.Reconnected, h, from.replica)
	}
	h.resends = 0
	if t.class == node.Asking {
		c.run.cue(scenario.Asked, h, from.replica)
	}
	// Mere gossip may be the greeting of a process that has yet to learn its identity.
	ofSuccessor := t.class != node.Gossip && from.firstEpoch > 0 && t.epoch >= from.firstEpoch
	if ofSuccessor && !slices.Contains(h.heard, from.page.Identity()) {
		h.heard = append(h.heard, from.page.Identity())
	}
}

// farthestTimer keeps sums of times from overflowing. No run is that long.
const farthestTimer = time.Duration(1 << 61)

func (c *cluster) setTimer(h *host, timer node.Timer) {
	after := min(max(timer.After, 0), farthestTimer)
	t := c.run.queue.Add(c.run.now + h.clock.TrueTime(after))
	t.kind = timerDue
	t.to = int32(h.replica)
	t.epoch = h.epoch
	t.value = int64(timer.ID)
	t.due = c.input.Now + after
}

func (c *cluster) fireTimer(t *task) {
	h := &c.fleet.hosts[t.to]
	if t.epoch != h.epoch {
		return
	}
	if h.paused() {
		timer := *t
		c.postpone(h, func() { c.fireTimer(&timer) })
		return
	}
	if c.run.observer != nil {
		c.run.emitAt(h, Event{Kind: EventTimer})
	}
	h.wakeups++
	c.input.Kind = node.TimerFired
	c.input.Timer = uint64(t.value)
	c.feed(h)
	if sends := c.effects.Sends; len(sends) > 0 && h.node != nil && !c.run.over {
		h.resends++
		if h.resends == resendsToBackOff {
			c.run.cue(scenario.BackedOff, h, sends[0].To)
		}
	}
}

// setDrift changes the pace of a clock, and with it when its timers are due.
func (c *cluster) setDrift(h *host, drift scenario.Chance) {
	r := c.run
	h.clock.SetDrift(r.now, drift)
	h.answerTime = r.times.Answer(h.clock.AtSlowest(r.sc.Timeout))
	var timers []task
	for t := range r.queue.Later() {
		if t.kind == timerDue && int(t.to) == h.replica && t.epoch == h.epoch {
			timers = append(timers, *t)
			t.kind = nothingDue
		}
	}
	running, _ := h.clock.Read(r.now)
	for _, timer := range timers {
		r.schedule(r.now+h.clock.TrueTime(max(timer.due-running, 0)), timer)
	}
}

// write starts a step's writes. Each is durable one sync time after it was made,
// whatever else the disk is doing.
func (c *cluster) write(h *host, writes []node.Write) {
	r := c.run
	for _, write := range writes {
		if write.Replace && h.disk.Written() > 0 {
			r.cue(scenario.Compacted, h, fault.NoPeer)
		}
		h.disk.Write(write)
		if r.observer != nil {
			r.emitAt(h, Event{Kind: EventStore, Amount: int64(len(write.Data)), Replaces: write.Replace})
		}
	}
	if r.sc.DiskSync > 0 {
		r.schedule(r.now+r.sc.DiskSync, task{kind: syncDue, to: int32(h.replica), epoch: h.epoch, value: h.disk.Written()})
	}
}

// finishSync makes writes durable. A paused process hears of that when it resumes.
func (c *cluster) finishSync(t *task) {
	h := &c.fleet.hosts[t.to]
	if t.epoch != h.epoch {
		return
	}
	h.disk.Sync(t.value)
	if h.paused() {
		synced := *t
		c.postpone(h, func() { c.finishSync(&synced) })
		return
	}
	c.inputSynced(h)
	c.feed(h)
}

// syncInstantly gives a node the news of its writes if the disk takes no time, each round as a step.
func (c *cluster) syncInstantly(h *host) {
	r := c.run
	for h.disk.Dirty() && r.sc.DiskSync == 0 && h.node != nil && r.step < r.maxEvents {
		c.check()
		r.step++
		h.disk.Sync(h.disk.Written())
		c.inputSynced(h)
		c.stepNode(h)
		c.carryOut(h)
	}
}

func (c *cluster) inputSynced(h *host) {
	if c.run.observer != nil {
		c.run.emitAt(h, Event{Kind: EventSync, Amount: h.disk.Written() - h.disk.Synced()})
	}
	h.toldSynced = h.disk.Synced()
	c.input.Kind = node.WritesSynced
	c.input.Synced = h.toldSynced
}
