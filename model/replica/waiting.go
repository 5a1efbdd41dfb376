package replica

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/fifo"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// waiting is all that needs more budget than the replica holds: its own clients'
// spends, and the asks of its neighbours. Budget goes to the oldest, and on a tie
// to the replica's own spend. So a replica gives way only to a strictly older
// request, and the oldest request in the cluster gives way to none, but over the
// last units.
type waiting struct {
	// reserved is set once budget has come in for those that wait. Until then a
	// new spend may use what is at hand, which keeps a replica that is cut off
	// serving; from then on it queues, or a stream of small spends would starve
	// a large one.
	reserved bool
	// provided is set while open asks cover all that wait, if any do. Mere news then changes nothing.
	provided bool

	spends     fifo.Queue[spend]
	spendUnits int64
	claimants  []*link // the links whose claim is open
}

type spend struct {
	op      node.Op
	amount  int64
	arrived time.Duration
	wall    time.Duration
}

// waiter is a spend or a claim.
type waiter struct {
	claimant *link // nil for a spend
	need     int64
	ticket   wire.Ticket
	hops     int
	landmark int
	arrived  time.Duration
}

func (w *waiting) empty() bool { return w.spends.Len() == 0 && len(w.claimants) == 0 }

func (r *replica) enqueue(request *node.Request, wall time.Duration) {
	w := &r.waiting
	if request.Amount > int64(never)/2-w.spendUnits {
		r.refuse(request.Op, reasonOverflow)
		return
	}
	if n := w.spends.Len(); n > 0 {
		wall = max(wall, w.spends.At(n-1).wall) // the clock may have jumped back
	}
	w.spends.Push(spend{op: request.Op, amount: request.Amount, arrived: r.now, wall: wall})
	w.spendUnits += request.Amount
}

// oldest returns the first in line, until it is called again. Something must be waiting.
func (r *replica) oldest() *waiter {
	first, spends := &r.first, &r.waiting.spends
	if spends.Len() > 0 {
		s := spends.At(0)
		first.claimant, first.need, first.hops, first.arrived = nil, s.amount, 0, s.arrived
		first.ticket, first.landmark = wire.Ticket{Wall: s.wall, Origin: r.session.ID}, r.here
	}
	for i, l := range r.waiting.claimants {
		if c := &l.claim; i == 0 && spends.Len() == 0 || c.Ticket.Before(first.ticket) {
			first.claimant, first.need, first.hops, first.arrived = l, l.owed(), c.Hops+1, c.arrived
			if first.ticket, first.landmark = c.Ticket, c.Landmark; first.hops&(first.hops-1) == 0 {
				first.landmark = r.here
			}
		}
	}
	return first
}

// advance serves the waiting in order, for as long as the balance allows, and
// then sees to it that the first in line is either on its way or turned away.
func (r *replica) advance() {
	if r.waiting.provided {
		return
	}
	for !r.waiting.empty() {
		if r.keepsLastUnits() {
			amount := r.waiting.spends.At(0).amount
			r.conclude(r.dequeue(), r.spend(amount))
			continue
		}
		first := r.oldest()
		if !r.serve(first) && !r.expire() && r.fetch(first) {
			return
		}
	}
	r.dropAsks()
	r.waiting.reserved, r.waiting.provided = false, true
}

// keepsLastUnits reports that the replica's own first spend goes before older
// claims, because it is covered and too little is left for all that wait here. The
// last units would else chase the oldest request from replica to replica, and come
// after its deadline each time.
func (r *replica) keepsLastUnits() bool {
	w := &r.waiting
	return len(w.claimants) > 0 && w.spends.Len() > 0 && w.spends.At(0).amount <= r.Balance() &&
		!r.NeighboursOnly && r.state.TotalAvail() < w.units()
}

// units returns what all that wait need.
func (w *waiting) units() int64 {
	units := w.spendUnits
	for _, l := range w.claimants {
		units += min(l.owed(), int64(never)-units)
	}
	return units
}

// serve reports whether the waiter has left the line.
func (r *replica) serve(first *waiter) bool {
	held := r.Balance()
	l := first.claimant
	if l == nil {
		if held >= first.need {
			r.conclude(r.dequeue(), r.spend(first.need))
		}
		return held >= first.need
	}
	// A hop passes on what it holds, and no more; the rest follows when it has come.
	if amount := min(held, first.need); amount > 0 && r.transfer(l, amount, wire.WithGossip) != nil {
		r.decline(l)
		return true
	}
	if held >= first.need {
		r.closeClaim(l)
	}
	return held >= first.need
}

// expire removes one waiter that is past its deadline, and reports whether there was one.
func (r *replica) expire() bool {
	if r.waiting.spends.Len() > 0 {
		deadline := r.waiting.spends.At(0).arrived + r.Timeout
		if deadline <= r.now {
			r.refuseOldest(reasonDeadline)
			return true
		}
		r.wakeBy(deadline)
	}
	for _, l := range r.waiting.claimants {
		if l.claim.expires <= r.now {
			r.closeClaim(l)
			return true
		}
		r.wakeBy(l.claim.expires)
	}
	return false
}

// lastDeadline returns the time after which budget is of no use to any waiter.
func (r *replica) lastDeadline() (last time.Duration) {
	if n := r.waiting.spends.Len(); n > 0 {
		last = r.waiting.spends.At(n-1).arrived + r.Timeout
	}
	for _, l := range r.waiting.claimants {
		last = max(last, l.claim.expires)
	}
	return last
}

func (r *replica) dequeue() node.Op {
	s := r.waiting.spends.Pop()
	r.waiting.spendUnits -= s.amount
	return s.op
}

func (r *replica) refuseOldest(reason string) { r.refuse(r.dequeue(), reason) }
