package replica

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model/node"
)

// waiting is the line of all that needs more budget than the replica holds: its own
// clients' spends, and its neighbours' pleas. It also lists the asks made for them.
//
// Budget goes to the oldest, and on a tie to the replica's own spend. So a replica
// gives way only to a strictly older request, and the oldest in the cluster gives
// way to none, except as in [replica.keepsLastUnits].
type waiting struct {
	*peers
	// reserved is set once budget has come in for those that wait. Until then a
	// new spend may use what is at hand, which keeps a replica that is cut off
	// serving; from then on it queues, or a stream of small spends would starve
	// a large one.
	reserved bool
	// provided is set while open asks cover all that wait, if any do, so that a step
	// which only brings news need not look at the line. Only this file writes it:
	// whatever changes the line, the asks or the balance clears it.
	provided bool

	search         *search
	spends         fifo.Queue[spend]
	highestOp      node.Op // of all that have waited
	spendUnits     int64
	askers, asking []*link // the links whose plea, and whose ask, is open
}

type spend struct {
	op      node.Op
	amount  int64
	arrived time.Duration
	wall    time.Duration
}

// attempt is one round of asks for one spend.
type attempt struct {
	ticket wire.Ticket
	round  uint64
}

// waiter is a spend or a plea.
type waiter struct {
	asker *link // nil for a spend
	need  int64
	attempt
	hops     int
	landmark int
	arrived  time.Duration
}

func (w *waiting) empty() bool { return w.spends.Len() == 0 && len(w.askers) == 0 }

// reconsider is for a request or a timer, either of which may change anything.
func (w *waiting) reconsider() { w.provided = false }

// fund notes that budget has come in.
func (w *waiting) fund() { w.reserved, w.provided = true, false }

// provide notes, and reports, whether what is held and coming covers what all need.
func (w *waiting) provide(needed, supply int64) bool {
	w.provided = needed <= supply
	return w.provided
}

// rest is for a line that has emptied.
func (w *waiting) rest() {
	for len(w.asking) > 0 {
		w.dropAsk(w.asking[0])
	}
	w.reserved, w.provided = false, true
}

// enqueue reports false if the sum of the spends would overflow.
func (w *waiting) enqueue(request *node.Request, wall time.Duration) bool {
	if request.Amount > int64(never)/2-w.spendUnits {
		return false
	}
	if n := w.spends.Len(); n > 0 {
		wall = max(wall, w.spends.At(n-1).wall) // the clock may have jumped back
	}
	w.spends.Push(spend{op: request.Op, amount: request.Amount, arrived: w.now, wall: wall})
	w.spendUnits, w.highestOp = w.spendUnits+request.Amount, max(w.highestOp, request.Op)
	return true
}

// find returns the spend that waits under an op, if any. Only a retry needs the search.
func (w *waiting) find(op node.Op) *spend {
	for i := 0; op <= w.highestOp && i < w.spends.Len(); i++ {
		if s := w.spends.At(i); s.op == op {
			return s
		}
	}
	return nil
}

func (w *waiting) dequeue() node.Request {
	s := w.spends.Pop()
	w.spendUnits -= s.amount
	w.search.nextSpend()
	return node.Request{Op: s.op, Type: node.Spend, Amount: s.amount}
}

// shed removes and returns the spends, after the first, that some units do not cover in their order.
func (w *waiting) shed(units int64) (removed []spend) {
	for i, n := 0, w.spends.Len(); i < n; i++ {
		switch s := w.spends.Pop(); {
		case i == 0:
			w.spends.Push(s)
		case s.amount <= units:
			w.spends.Push(s)
			units -= s.amount
		default:
			removed, w.spendUnits = append(removed, s), w.spendUnits-s.amount
		}
	}
	return removed
}

func (w *waiting) setPlea(l *link, ask *wire.Ask) {
	if !l.isAsked() {
		l.plea.arrived, w.askers = w.now, append(w.askers, l)
	}
	l.plea.Ask, l.plea.expires, w.provided = *ask, w.now+min(ask.Within, w.Timeout), false
}

func (w *waiting) closePlea(l *link) {
	if l.isAsked() {
		l.plea, w.askers, w.provided = plea{}, without(w.askers, l), false
	}
}

// dropAsk sends nothing: the donor learns of it with the next message, or lets it expire.
func (w *waiting) dropAsk(l *link) {
	if l.asking() {
		l.ask, w.asking, w.provided = wire.Ask{}, without(w.asking, l), false
	}
}

func without(links []*link, l *link) []*link {
	i := slices.Index(links, l)
	return append(links[:i], links[i+1:]...)
}

// oldest returns the first in line, until it is called again. Something must be waiting.
func (w *waiting) oldest() *waiter {
	first, spends := &w.first, &w.spends
	if spends.Len() > 0 {
		s := spends.At(0)
		first.asker, first.need, first.hops, first.arrived = nil, s.amount, 0, s.arrived
		first.attempt, first.landmark = attempt{wire.Ticket{Wall: s.wall, Origin: w.session.ID}, w.search.round}, w.here
	}
	for i, l := range w.askers {
		if c := &l.plea; i == 0 && spends.Len() == 0 || c.Ticket.Before(first.ticket) {
			first.asker, first.need, first.hops, first.arrived = l, l.owed(), c.Hops+1, c.arrived
			if first.attempt, first.landmark = (attempt{c.Ticket, c.Round}), c.Landmark; first.hops&(first.hops-1) == 0 {
				first.landmark = w.here
			}
		}
	}
	return first
}

// units returns what all that wait need.
func (w *waiting) units() int64 {
	units := w.spendUnits
	for _, l := range w.askers {
		units += min(l.owed(), int64(never)-units)
	}
	return units
}

// lastDeadline returns the time after which budget is of no use to any waiter.
func (w *waiting) lastDeadline() (last time.Duration) {
	if n := w.spends.Len(); n > 0 {
		last = w.spends.At(n-1).arrived + w.Timeout
	}
	for _, l := range w.askers {
		last = max(last, l.plea.expires)
	}
	return last
}
