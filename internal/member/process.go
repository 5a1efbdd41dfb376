package member

import (
	"container/list"
	"errors"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
)

// process is a counter's replica, from its waking to its sleep. It is the replica's storage too.
type process struct {
	all     *counters
	counter *counter
	replica replica.Hosted
	// entry and timer are those of its latest timer. A replica heeds no earlier one.
	entry
	timer uint64
	boots uint64 // no earlier process of this identity had a later session

	wokeAt, usedAt time.Duration
	lastArrival    time.Duration // of its requests, which a replica takes in that order
	place          *list.Element // in the list of those awake
	emptyPlace     *list.Element // in the list of those that are not stocked, while it is one
	waiting        int           // requests
	waitingUnits   int64
	heard          slots // the peers that have spoken of the counter

	// hasNews and hasGranted are of the time since the last capture, and busy, which says that it
	// awaits an acknowledgement, is as of then.
	hasNews, hasGranted, busy bool
}

// Load implements [replica.Storage].
func (p *process) Load(*node.Input) (replica.Saved, error) {
	cs := p.all
	cs.cells = append(append(cs.cells[:0], p.counter.Cells...), cs.cluster.identities...)
	return replica.Saved{Boots: p.boots, Cells: cs.cells, Settled: p.counter.Owes == 0}, nil
}

// Put implements [replica.Storage]. All cells are this member's to tell but those of its
// peers, which tell their own.
func (p *process) Put(cell model.Cell) {
	if cell.Total == 0 {
		return
	}
	cs := p.all
	p.counter.put(cell)
	p.counter.unsaved = true
	cs.stock(p.counter)
	_, isGrant := cell.Receiver()
	isOwn := cell.Owner == cs.cluster.self
	p.hasNews = p.hasNews || isOwn || !cs.folder.Roster.isLive(cell.Owner)
	p.hasGranted = p.hasGranted || isOwn && isGrant
}

// step gives a counter that is awake one input, and keeps its effects for the end of the round.
func (cs *counters) step(p *process, in node.Input) {
	cs.in = in
	cs.in.Now = cs.round.now - p.wokeAt
	cs.in.Wall = cs.round.wall
	cs.out.Reset()
	p.replica.Step(&cs.in, &cs.out)
	if err := p.replica.Halted(); errors.Is(err, model.ErrRolledBack) {
		cs.round.halt(fmt.Errorf("%w: counter %q: %w", ErrRolledBack, p.counter.id.name, err))
	} else if err != nil {
		cs.round.halt(fmt.Errorf("%w: counter %q: %w", ErrDamaged, p.counter.id.name, err))
	}
	cs.touch(p.counter)
	for i := range cs.out.Sends {
		cs.post(p.counter, &cs.out.Sends[i])
	}
	for i := range cs.out.Answers {
		cs.takeAnswer(p, &cs.out.Answers[i])
	}
	for _, t := range cs.out.Timers {
		p.timer = t.ID
		cs.timers.set(p, cs.round.now+t.After)
	}
}

func (cs *counters) post(c *counter, send *node.Send) {
	kind := itemOfClass[send.Class]
	cs.buffer = cs.buffer[:0]
	if c.id.isQuota() {
		kind |= quotaBit
		cs.head = cs.round.coder.Write(cs.head[:0], (&quotaHead{c.id.period, c.id.start, c.Limit}).Code)
		cs.buffer = appendPart(cs.buffer, cs.head)
	}
	cs.buffer, _ = wire.Codec{}.AppendMessage(cs.buffer, send.Message) // which fails only for another type
	cs.outbox.post(send.To, kind, c.id.name, cs.buffer)
	if pooled, ok := send.Message.(node.Recyclable); ok {
		pooled.Recycle()
	}
}

// deliver drops a message if there is no room to wake its counter. It will come again.
func (cs *counters) deliver(from int, id counterID, limit int64, encoded []byte) error {
	message := &cs.message // a replica keeps nothing of it
	if err := message.Decode(&cs.round.coder, encoded); err != nil {
		return fmt.Errorf("a message cannot be read: %w", err)
	}
	p := cs.wake(id, forMessage)
	if p == nil {
		return nil
	}
	if id.isQuota() {
		cs.topUp(p, limit)
	}
	p.heard |= only(from)
	// Every message of a process holds all that is unacknowledged, so any acknowledgement covers what it woke with.
	if message.To.Boot > p.boots && message.Ack > 0 {
		cs.setOverdue(p.counter, p.counter.overdue&^only(from))
	}
	cs.step(p, node.Input{Kind: node.Received, From: from, Message: message})
	cs.giveAway(p)
	return nil
}

// giveAway splits the balance of a member that drains among the others that stay.
// If none has shown the same roster yet, the first message from one will do.
func (cs *counters) giveAway(p *process) {
	if !cs.folder.draining() {
		return
	}
	heirs := cs.cluster.heirs() & cs.takers
	left := int64(heirs.count())
	for slot := range heirs.all {
		share := p.replica.Balance() / left
		left--
		if share <= 0 {
			continue
		}
		answer := cs.askAtOnce(p, node.Request{Type: node.Grant, Amount: share, To: slot})
		if answer.Reason == "overflow" {
			cs.overflow = fmt.Errorf("%w: the drain cannot end, as the member holds more of counter %q than it can still pass on", ErrLimit, p.counter.id.name)
		}
	}
}

func (cs *counters) fireTimers() {
	for cs.timers.next() <= cs.round.now {
		p := cs.timers.takeNext()
		cs.step(p, node.Input{Kind: node.TimerFired, Timer: p.timer})
	}
}
