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
	timer   timer
	boots   uint64 // no earlier process of this identity had a later session

	wokeAt, usedAt time.Duration
	place          *list.Element // in the list of those awake
	emptyPlace     *list.Element // in the list of those that are not stocked, while it is one
	waiting        int           // requests
	heard          slots         // the peers that have spoken of the counter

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

// newProcess returns one whose replica has yet to take the input that starts it.
func (cs *counters) newProcess(c *counter) (*process, node.Input) {
	p := &process{all: cs, counter: c, boots: cs.folder.Wakes, wokeAt: cs.round.now, usedAt: cs.round.now}
	p.replica = cs.cluster.newReplica(p)
	return p, node.Input{Kind: node.Start, Identity: node.Identity(cs.cluster.self)}
}

// stepAside gives a replica one input, and leaves its effects in cs.out.
func (cs *counters) stepAside(p *process, in node.Input) {
	cs.in = in
	cs.in.Now = cs.round.now - p.wokeAt
	cs.in.Wall = cs.round.wall
	cs.out.Reset()
	p.replica.Step(&cs.in, &cs.out)
	if err := p.replica.Halted(); errors.Is(err, model.ErrRolledBack) {
		cs.round.halt(fmt.Errorf("%w: counter %q: %w", ErrRolledBack, p.counter.name, err))
	} else if err != nil {
		cs.round.halt(fmt.Errorf("%w: counter %q: %w", ErrDamaged, p.counter.name, err))
	}
}

// step gives a counter that is awake one input, and keeps its effects for the end of the round.
func (cs *counters) step(p *process, in node.Input) {
	cs.stepAside(p, in)
	cs.touch(p.counter)
	for _, send := range cs.out.Sends {
		cs.buffer, _ = wire.Codec{}.AppendMessage(cs.buffer[:0], send.Message) // which fails only for another type
		cs.outbox.post(send.To, itemOfClass[send.Class], p.counter.name, cs.buffer)
		if pooled, ok := send.Message.(node.Recyclable); ok {
			pooled.Recycle()
		}
	}
	for i := range cs.out.Answers {
		cs.takeAnswer(p, &cs.out.Answers[i])
	}
	for _, t := range cs.out.Timers {
		cs.timers.set(p, cs.round.now+t.After, t.ID)
	}
}

// submit gives a spend or a deposit to its counter's replica. takeEnded returns it once that has answered.
func (cs *counters) submit(r *Request) {
	c := cs.byName[r.Name]
	if c == nil || c.process == nil {
		cs.makeRoom(forClient)
		c = cs.named(r.Name)
	}
	p := cs.use(c)
	cs.lastOp++
	request := node.Request{Op: cs.lastOp, Type: node.Spend, Amount: r.Amount, Waited: cs.round.now - r.arrived}
	if r.Kind == Deposit {
		request.Type = node.Deposit
	}
	cs.waiting[request.Op] = r
	p.waiting++
	cs.step(p, node.Input{Kind: node.Requested, Request: request})
}

var errOverflow = fmt.Errorf("%w: the counter's totals would overflow", ErrLimit)

func (cs *counters) takeAnswer(p *process, a *node.Answer) {
	r := cs.waiting[a.Op]
	if r == nil { // a grant of a drain
		if a.Reason == "overflow" && cs.overflow == nil {
			cs.overflow = fmt.Errorf("%w: the drain cannot end, as the member holds more of counter %q than it can still pass on", ErrLimit, p.counter.name)
		}
		return
	}
	delete(cs.waiting, a.Op)
	p.waiting--
	switch {
	case a.Outcome == node.Served:
		r.Err = nil
	case a.SoldOut:
		r.Err = ErrSoldOut
		r.heard = p.heard
		_, _, r.timedOut = cs.linksOf(p)
	case a.Reason == "overflow":
		r.Err = errOverflow
	default:
		r.Err = fmt.Errorf("%w: the budget is with other members (%s)", ErrUnavailable, a.Reason)
	}
	cs.ended = append(cs.ended, r)
}

// takeEnded returns a slice that is good until the next step.
func (cs *counters) takeEnded() []*Request {
	ended := cs.ended
	cs.ended = ended[:0]
	return ended
}

// status wakes no counter. For one that sleeps it starts a replica, and drops its effects.
func (cs *counters) status(name string) replica.Status {
	c := cs.byName[name]
	if c == nil {
		return replica.Status{}
	}
	p := c.process
	if p == nil {
		var start node.Input
		p, start = cs.newProcess(c)
		cs.stepAside(p, start)
	}
	status, _ := replica.StatusOf(p.replica)
	return status
}

// deliver drops a message if there is no room to wake its counter. It will come again.
func (cs *counters) deliver(from int, name, encoded []byte) error {
	decoded, err := wire.Codec{}.DecodeMessage(encoded)
	if err != nil {
		return fmt.Errorf("a message cannot be read: %w", err)
	}
	c := cs.byName[string(name)]
	if (c == nil || c.process == nil) && !cs.makeRoom(forMessage) {
		return nil
	}
	if c == nil {
		c = cs.named(string(name))
	}
	p := cs.use(c)
	p.heard |= only(from)
	// Every message of a process holds all that is unacknowledged, so any acknowledgement covers what it woke with.
	if message := decoded.(*wire.Message); message.To.Boot > p.boots && message.Ack > 0 {
		cs.setOverdue(c, c.overdue&^only(from))
	}
	cs.step(p, node.Input{Kind: node.Received, From: from, Message: decoded})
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
		if share := p.replica.Balance() / left; share > 0 {
			cs.lastOp++
			cs.step(p, node.Input{Kind: node.Requested, Request: node.Request{Op: cs.lastOp, Type: node.Grant, Amount: share, To: slot}})
		}
		left--
	}
}

func (cs *counters) fireTimers() {
	for cs.timers.next() <= cs.round.now {
		p := cs.timers[0]
		cs.timers.cancel(p)
		cs.step(p, node.Input{Kind: node.TimerFired, Timer: p.timer.id})
	}
}
