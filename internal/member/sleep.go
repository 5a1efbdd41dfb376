package member

import (
	"maps"
	"slices"
	"time"
)

// use returns a counter's process, and wakes it if need be.
func (m *Member) use(c *counter) *process {
	if c.process != nil {
		m.touch(c.process)
		return c.process
	}
	m.meta.Wakes++
	n, start := m.start(c, m.meta.Wakes)
	p := &process{counter: c, node: n, wokeAt: m.now, usedAt: m.now}
	c.process, p.place = p, m.awake.PushBack(p)
	if !c.stocked {
		p.emptyPlace = m.empty.PushBack(p)
	}
	m.step(p, start)
	m.giveAway(p)
	return p
}

func (m *Member) touch(p *process) {
	p.usedAt = m.now
	m.awake.MoveToBack(p.place)
}

func (m *Member) sleep(p *process) {
	c := p.counter
	m.capture(c)
	m.awake.Remove(p.place)
	if c.process, p.node = nil, nil; c.stocked {
		m.queue(c)
	} else {
		m.empty.Remove(p.emptyPlace)
		delete(m.counters, c.name)
	}
}

func (m *Member) longestUnused() *process { return m.awake.Front().Value.(*process) }

// When all places are taken, a counter in the middle of an exchange keeps its own for so many
// rests. If a message could take it at once, a busy cluster would never finish an exchange. If
// the backlog could as soon as a message, members would fill up with counters that wait for each other.
const forClient, forMessage, forBacklog = 0, 1, 3

// makeRoom reports whether another counter may wake. One always may for a client.
func (m *Member) makeRoom(rests time.Duration) bool {
	for m.awake.Len() >= m.MaxAwake {
		if m.sleepEmpty() {
			continue
		}
		switch p := m.longestUnused(); {
		case p.waiting > 0:
			m.touch(p)
			return rests == forClient
		case (p.counter.unsaved || p.busy) && m.now < p.usedAt+rests*m.cluster.rest:
			return false
		default:
			m.sleep(p)
		}
	}
	return true
}

// sleepEmpty frees the place of a counter that was never stocked, so that spends on wrong names
// do not push out those in use. It looks at only a few, as in an outage all may have spends that wait.
func (m *Member) sleepEmpty() bool {
	for range min(m.empty.Len(), 8) {
		p := m.empty.Front().Value.(*process)
		if p.waiting == 0 && !p.counter.unsaved {
			m.sleep(p)
			return true
		}
		m.empty.MoveToBack(p.emptyPlace)
	}
	return false
}

func (m *Member) nextSleep() time.Duration {
	if m.awake.Len() == 0 {
		return Never
	}
	return m.longestUnused().usedAt + max(m.Linger, m.cluster.rest)
}

func (m *Member) sleepUnused() {
	for m.nextSleep() <= m.now {
		if p := m.longestUnused(); p.waiting > 0 {
			m.touch(p)
		} else {
			m.sleep(p)
		}
	}
}

// sleepAll returns the spends that waited, the oldest first. They have taken no effect.
func (m *Member) sleepAll() (waiting []*Request) {
	for m.awake.Len() > 0 {
		m.sleep(m.longestUnused())
	}
	for _, op := range slices.Sorted(maps.Keys(m.waiting)) {
		waiting = append(waiting, m.waiting[op])
	}
	clear(m.waiting)
	return waiting
}

// wakeBacklog wakes few enough counters to leave room for those that the peers wake.
func (m *Member) wakeBacklog(slot int) {
	p := &m.peers[slot]
	if !p.mayWake || !m.serving() {
		return
	}
	p.mayWake = false
	for woken := 0; woken <= m.MaxAwake/32 && p.backlog.Len() > 0; {
		c := *p.backlog.At(0)
		if c.process == nil && c.Owes.has(slot) {
			if !m.makeRoom(forBacklog) {
				return
			}
			m.use(c)
			woken++
		}
		p.backlog.Pop()
		c.queued &^= only(slot)
	}
}
