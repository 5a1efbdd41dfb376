package member

import (
	"container/heap"
	"container/list"
	"errors"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// process is a counter's replica, from its waking to its sleep.
type process struct {
	counter        *counter
	node           node.Node // nil once it has ended
	wokeAt, usedAt time.Duration
	place          *list.Element // in the list of those awake
	emptyPlace     *list.Element // in the list of those that are not stocked, while it is one
	writes         int64
	waiting        int  // requests
	busy           bool // it awaits an acknowledgement, as of the last capture
}

// start returns a replica on a counter's cells, and the input that starts it.
func (m *Member) start(c *counter, boots uint64) (node.Node, node.Input) {
	n, id := m.cluster.newNode(), node.Identity(m.meta.Roster[m.Slot].identity(m.Slot))
	m.cells = append(append(m.cells[:0], c.Cells...), m.cluster.identities...)
	replica.Preload(n, replica.Saved{Boots: boots, Cells: m.cells, Settled: c.Owes == 0})
	return n, node.Input{Kind: node.Start, Identity: id}
}

// step gives a counter that is awake one input, and keeps its effects for the end of the round.
// The replica is told at once that its writes are synced: Commit holds back all that it
// would, and writes the counter's cells in their place.
func (m *Member) step(p *process, in node.Input) {
	in.Now, in.Wall = m.now-p.wokeAt, m.wall
	m.in = in
	m.out.Reset()
	p.node.Step(&m.in, &m.out)
	if len(m.out.Writes) > 0 || in.Kind == node.Received {
		m.markUnsaved(p.counter)
	}
	m.takeEffects(p)
	if len(m.out.Writes) > 0 {
		p.writes += int64(len(m.out.Writes))
		m.step(p, node.Input{Kind: node.WritesSynced, Synced: p.writes})
	}
}

func (m *Member) takeEffects(p *process) {
	if err := p.node.(node.Halter).Halted(); errors.Is(err, model.ErrRolledBack) {
		m.halt(fmt.Errorf("%w: counter %q: %w", ErrRolledBack, p.counter.name, err))
	} else if err != nil {
		m.halt(fmt.Errorf("%w: counter %q: %w", ErrDamaged, p.counter.name, err))
	}
	for _, send := range m.out.Sends {
		m.post(send.To, p.counter.name, send.Message)
		if pooled, ok := send.Message.(node.Recyclable); ok {
			pooled.Recycle()
		}
	}
	for i := range m.out.Answers {
		m.takeAnswer(p, &m.out.Answers[i])
	}
	for _, t := range m.out.Timers {
		heap.Push(&m.timers, timer{m.now + t.After, p, t.ID})
	}
}

// deliver drops a message if there is no room to wake its counter. It will come again.
func (m *Member) deliver(name []byte, from int, message any) {
	c := m.counters[string(name)]
	if (c == nil || c.process == nil) && !m.makeRoom(forMessage) {
		return
	}
	if c == nil {
		c = m.counter(string(name))
	}
	p := m.use(c)
	m.step(p, node.Input{Kind: node.Received, From: from, Message: message})
	m.giveAway(p)
}

// giveAway splits the balance of a member that drains among the others that stay, and have
// shown the same roster. The rest may be gone. If none has, the first message from one will do.
func (m *Member) giveAway(p *process) {
	if !m.draining() {
		return
	}
	heirs := m.heirs()
	for slot := range heirs.all {
		if !m.peers[slot].agreed {
			heirs &^= only(slot)
		}
	}
	left := int64(heirs.count())
	for slot := range heirs.all {
		if share := p.node.Balance() / left; share > 0 {
			m.lastOp++
			m.step(p, node.Input{Kind: node.Requested, Request: node.Request{Op: m.lastOp, Type: node.Grant, Amount: share, To: slot}})
		}
		left--
	}
}

type timer struct {
	at      time.Duration
	process *process
	id      uint64
}

// timers is a [heap.Interface], the earliest first.
type timers []timer

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].at < t[j].at }
func (t timers) Swap(i, j int)      { t[i], t[j] = t[j], t[i] }
func (t *timers) Push(x any)        { *t = append(*t, x.(timer)) }

func (t *timers) Pop() any {
	last := len(*t) - 1
	x := (*t)[last]
	(*t)[last], *t = timer{}, (*t)[:last]
	return x
}

func (m *Member) fireTimers() {
	for len(m.timers) > 0 && m.timers[0].at <= m.now {
		if t := heap.Pop(&m.timers).(timer); t.process.node != nil {
			m.step(t.process, node.Input{Kind: node.TimerFired, Timer: t.id})
		}
	}
}
