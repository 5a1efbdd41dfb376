package member

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// wake returns nil if there is no room, which a client always has.
func (cs *counters) wake(id counterID, rests int) *process {
	c := cs.find(id)
	if c == nil || c.process == nil {
		if !cs.makeRoom(rests) && rests != forClient {
			return nil
		}
		c = cs.named(id)
	}
	return cs.use(c)
}

// use returns a counter's process, and wakes it if need be.
func (cs *counters) use(c *counter) *process {
	if c.process != nil {
		cs.keepAwake(c.process)
		return c.process
	}
	c.unanswered = 0
	p := &process{all: cs, counter: c, boots: cs.numberWake(), wokeAt: cs.round.now, usedAt: cs.round.now}
	p.replica = cs.cluster.newReplica(p)
	c.process = p
	p.place = cs.awake.PushBack(p)
	if !c.stocked {
		p.emptyPlace = cs.empty.PushBack(p)
	}
	cs.step(p, node.Input{Kind: node.Start, Identity: node.Identity(cs.cluster.self)})
	cs.giveAway(p)
	return p
}

// numberWake reserves many numbers at once, so that a spend on a wrong name needs no write.
func (cs *counters) numberWake() uint64 {
	const reserved = 4096
	if cs.wakes == cs.folder.Wakes {
		cs.folder.Wakes += reserved
		cs.folder.change()
	}
	cs.wakes++
	return cs.wakes
}

func (cs *counters) keepAwake(p *process) {
	p.usedAt = cs.round.now
	cs.awake.MoveToBack(p.place)
}

func (cs *counters) sleep(p *process) {
	c := p.counter
	cs.capture(p)
	cs.awake.Remove(p.place)
	c.process = nil
	cs.timers.cancel(p)
	if c.stocked {
		cs.queue(c)
	} else {
		cs.empty.Remove(p.emptyPlace)
		cs.forget(c)
	}
}

func (cs *counters) longestUnused() *process { return cs.awake.Front().Value.(*process) }

// When all places are taken, a counter in the middle of an exchange keeps its own for so many
// rests. If a message could take it at once, a busy cluster would never finish an exchange. If
// the backlog could as soon as a message, members would fill up with counters that wait for each other.
const forClient, forMessage, forBacklog = 0, 1, 3

// makeRoom reports whether another counter may wake. One always may for a client. Messages have a further
// place for each peer, or members that had filled theirs with different counters could never finish an exchange.
func (cs *counters) makeRoom(rests int) bool {
	places := cs.config.MaxAwake
	if rests == forMessage {
		places += cs.cluster.peers.count()
	}
	for cs.awake.Len() >= places {
		if cs.sleepEmpty() {
			continue
		}
		switch p := cs.longestUnused(); {
		case p.waiting > 0:
			cs.keepAwake(p)
			return rests == forClient
		case (p.counter.touched || p.busy) && cs.round.now < p.usedAt+time.Duration(rests)*cs.cluster.rest:
			return false
		default:
			cs.sleep(p)
		}
	}
	return true
}

// sleepEmpty frees the place of a counter that was never stocked, so that spends on wrong names
// do not push out those in use. It looks at only a few, as in an outage all may have spends that wait.
func (cs *counters) sleepEmpty() bool {
	for range min(cs.empty.Len(), 8) {
		p := cs.empty.Front().Value.(*process)
		if p.waiting == 0 && !p.counter.touched {
			cs.sleep(p)
			return true
		}
		cs.empty.MoveToBack(p.emptyPlace)
	}
	return false
}

// sleepUnused needs no round of its own: nothing shows whether a counter sleeps until the next.
func (cs *counters) sleepUnused() {
	usedBy := cs.round.now - max(cs.config.Linger, cs.cluster.rest)
	for cs.awake.Len() > 0 && cs.longestUnused().usedAt <= usedBy {
		if p := cs.longestUnused(); p.waiting > 0 {
			cs.keepAwake(p)
		} else {
			cs.sleep(p)
		}
	}
}

// sleepAll returns the orders that waited, the oldest first. They have taken no effect.
func (cs *counters) sleepAll() []*placed {
	for cs.awake.Len() > 0 {
		cs.sleep(cs.longestUnused())
	}
	return cs.takeWaiting(func(*placed) bool { return true })
}

// welcomeBack is for a peer that listens again. Resends to it have slowed down, so the counters
// that owe it news go into its backlog. What it said before shows nothing of what it has done since.
func (cs *counters) welcomeBack(slot int) {
	for next := cs.awake.Front(); next != nil; {
		p := next.Value.(*process)
		next = next.Next()
		p.heard &^= only(slot)
		if _, _, timedOut := cs.linksOf(p); timedOut&p.counter.Owes&only(slot) != 0 && p.waiting == 0 {
			cs.sleep(p)
		}
	}
}

// wakeBacklog wakes few enough counters to leave room for those that the peers wake.
func (cs *counters) wakeBacklog(slot int) (woken int) {
	backlog := &cs.debts[slot].backlog
	for woken <= cs.config.MaxAwake/32 && backlog.Len() > 0 {
		c := *backlog.At(0)
		if c.process == nil && c.Owes.has(slot) {
			if !cs.makeRoom(forBacklog) {
				break
			}
			cs.use(c)
			woken++
		}
		backlog.Pop()
		c.queued &^= only(slot)
	}
	return woken
}
