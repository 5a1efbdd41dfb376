package replica

import (
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// line is all that waits for more budget than the replica holds: its own clients' spends,
// and its neighbours' asks.
//
// Budget goes to the oldest, and on a tie to the replica's own spend. So a replica
// gives way only to a strictly older request, and the oldest in the cluster gives
// way to none, except as in [replica.keepsLastUnits].
//
// It holds that spends expire in their order, that spendUnits is their sum, and that a link's
// theirAsk is open exactly while askers lists the link.
type line struct {
	peers *peers
	// reserved is set once budget has come in for those that wait. Until then a
	// new spend may use what is at hand, which keeps a replica that is cut off
	// serving; from then on it queues, or a stream of small spends would starve
	// a large one.
	reserved bool
	// provided is set while open asks cover all that wait, if any do, so that a step
	// which only brings news need not look at the line. Whatever changes the line,
	// the asks or the balance clears it.
	provided bool

	spends     fifo.Queue[spend]
	spendUnits int64
	highestOp  node.Op // of all that have waited
	askers     []*link
}

type spend struct {
	op      node.Op
	amount  int64
	arrived time.Duration
	expires time.Duration
	wall    time.Duration
}

func (s spend) request() node.Request {
	return node.Request{Op: s.op, Type: node.Spend, Amount: s.amount}
}

// theirAsk is the line's part of a link: what the peer asks of this replica.
type theirAsk struct {
	wire.Ask
	arrived, expires time.Duration
	// These outlast the ask. The [search] writes them.
	declined  wire.Seq // its number, for as long as the peer repeats one that was declined
	exhausted attempt  // the last for which this replica has done all that it can
}

func (a *theirAsk) isOpen() bool { return a.Number != 0 }

// waiter is a spend or a neighbour's ask, with what an ask that is made for it says: see [wire.Ask].
type waiter struct {
	asker *link // nil for a spend
	need  int64
	attempt
	hops     int
	landmark int
	arrived  time.Duration
}

func (q *line) isEmpty() bool { return q.spends.Len() == 0 && len(q.askers) == 0 }

// reconsider has the line looked at again, at the end of this step.
func (q *line) reconsider() { q.provided = false }

// markProvided notes that what is held and coming covers what all need.
func (q *line) markProvided() { q.provided = true }

// reserve notes that budget has come in.
func (q *line) reserve() {
	q.reserved = true
	q.reconsider()
}

// rest is for a line that has emptied.
func (q *line) rest() {
	q.reserved = false
	q.provided = true
}

// enqueue reports false if the sum of the spends would overflow.
func (q *line) enqueue(request *node.Request, wall time.Duration) bool {
	if request.Amount > math.MaxInt64/2-q.spendUnits {
		return false
	}
	now, timeout := q.peers.now, q.peers.Timeout
	waited := min(max(request.Waited, 0), timeout)
	s := spend{op: request.Op, amount: request.Amount, arrived: now, expires: now + timeout - waited, wall: wall - waited}
	if n := q.spends.Len(); n > 0 {
		last := q.spends.At(n - 1)
		s.wall = max(s.wall, last.wall) // the clock may have jumped back
		s.expires = max(s.expires, last.expires)
	}
	q.spends.Push(s)
	q.spendUnits += request.Amount
	q.highestOp = max(q.highestOp, request.Op)
	return true
}

// find returns the spend that waits under an op, if any. Only a retry has to look through the line.
func (q *line) find(op node.Op) *spend {
	for i := 0; op <= q.highestOp && i < q.spends.Len(); i++ {
		if s := q.spends.At(i); s.op == op {
			return s
		}
	}
	return nil
}

func (q *line) dequeue() node.Request {
	s := q.spends.Pop()
	q.spendUnits -= s.amount
	return s.request()
}

// shed removes and returns the spends, after the first, that some units do not cover in their order.
func (q *line) shed(units int64) (removed []spend) {
	for i := range q.spends.Len() {
		s := q.spends.Pop()
		switch {
		case i == 0:
			q.spends.Push(s)
		case s.amount <= units:
			q.spends.Push(s)
			units -= s.amount
		default:
			removed = append(removed, s)
			q.spendUnits -= s.amount
		}
	}
	return removed
}

// putAsker adds a link's ask to the line, or brings it up to date.
func (q *line) putAsker(l *link, ask *wire.Ask) {
	if !l.theirAsk.isOpen() {
		l.theirAsk.arrived = q.peers.now
		q.askers = append(q.askers, l)
	}
	l.theirAsk.Ask = *ask
	l.theirAsk.expires = q.peers.now + min(ask.Within, q.peers.Timeout)
	q.reconsider()
}

func (q *line) removeAsker(l *link) {
	if l.theirAsk.isOpen() {
		l.theirAsk.Ask = wire.Ask{}
		q.askers = without(q.askers, l)
		q.reconsider()
	}
}

func without(links []*link, l *link) []*link {
	i := slices.Index(links, l)
	return append(links[:i], links[i+1:]...)
}

// oldest returns the first in line, until it is called again. Something must be waiting.
// round is that of the search for the replica's own spends.
func (q *line) oldest(round uint64) *waiter {
	first, here := &q.peers.first, q.peers.here
	found := q.spends.Len() > 0
	if found {
		s := q.spends.At(0)
		ticket := wire.Ticket{Wall: s.wall, Origin: q.peers.session.ID}
		*first = waiter{need: s.amount, attempt: attempt{ticket, round}, landmark: here, arrived: s.arrived}
	}
	for _, l := range q.askers {
		ask := &l.theirAsk
		if found && !ask.Ticket.Before(first.ticket) {
			continue
		}
		found = true
		*first = waiter{asker: l, need: l.owed(), attempt: attempt{ask.Ticket, ask.Round}, hops: ask.Hops + 1, landmark: ask.Landmark, arrived: ask.arrived}
		if isPowerOfTwo := first.hops&(first.hops-1) == 0; isPowerOfTwo {
			first.landmark = here
		}
	}
	return first
}

// units returns what all that wait need.
func (q *line) units() int64 {
	units := q.spendUnits
	for _, l := range q.askers {
		units += min(l.owed(), math.MaxInt64-units)
	}
	return units
}

// usable returns how much of a supply that is too small for all would be put to use, or 0 if
// it does not cover the first in line. A spend is whole or nothing; an asker can use any part.
func (q *line) usable(first *waiter, supply int64) (units int64) {
	switch {
	case supply < first.need:
		return 0
	case first.asker != nil:
		return supply
	}
	for i := 0; i < q.spends.Len() && q.spends.At(i).amount <= supply-units; i++ {
		units += q.spends.At(i).amount
	}
	return units
}

// lastTimeout returns the time after which budget is of no use to any waiter.
func (q *line) lastTimeout() (last time.Duration) {
	if n := q.spends.Len(); n > 0 {
		last = q.spends.At(n - 1).expires
	}
	for _, l := range q.askers {
		last = max(last, l.theirAsk.expires)
	}
	return last
}
