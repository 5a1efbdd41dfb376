package reservation

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/model/node"
)

// search finds budget with no view of who has it: it asks one neighbour in each
// round trip, stays with one that gives, and passes on the wants that it cannot meet.
type search struct {
	spends         fifo.Queue[spend]
	units          int64
	next           int // the link to ask next
	asked          *link
	askAt, heardAt time.Duration
}

type spend struct {
	op            node.Op
	amount        int64
	wall, arrived time.Duration
}

type want struct {
	amount        int64
	wall, expires time.Duration
}

func (s *search) enqueue(waiter spend) {
	s.spends.Push(waiter)
	s.units += waiter.amount
}

// found makes the next ask go to the same neighbour, and soon. That neighbour's own
// want is void, or two that pass on others' wants would trade one amount for ever.
func (s *search) found(l *link) {
	l.wanted = want{}
	if l == s.asked {
		s.asked = nil
		s.next--
		s.askAt = s.askAt - l.roundTrip + time.Millisecond
	}
}

// serve uses the balance for those that wait, asks for the rest, and returns when
// it must be called again.
func (r *replica) serve() time.Duration {
	s := &r.search
	due := never
	for s.spends.Len() > 0 {
		first := s.spends.At(0)
		if first.amount > r.balance && r.now < first.arrived+r.Timeout {
			due = first.arrived + r.Timeout
			break
		}
		switch {
		case first.amount <= r.balance:
			r.apply(first.op, -first.amount)
		case s.heardAt > first.arrived:
			r.refuse(first.op, "deadline")
		default:
			r.refuse(first.op, "unreachable")
		}
		s.units -= s.spends.Pop().amount
	}
	lacking := r.lend()
	if n := s.spends.Len(); n > 0 {
		lacking = want{max(s.units, lacking.amount), s.spends.At(0).wall, max(s.spends.At(n-1).arrived+r.Timeout, lacking.expires)}
	}
	if lacking.amount > r.balance {
		due = min(due, r.ask(lacking))
	}
	return due
}

// lend gives to the neighbours that have waited longer than any spend here, and
// returns the largest want that is left.
func (r *replica) lend() (largest want) {
	for i := range r.links {
		l := &r.links[i]
		if l.wanted.amount == 0 {
			continue
		}
		older := r.search.spends.Len() == 0 || l.wanted.wall < r.search.spends.At(0).wall ||
			l.wanted.wall == r.search.spends.At(0).wall && l.peer < r.self
		if amount := min(l.wanted.amount, r.balance); amount > 0 && older && r.account(l.peer).open == 0 {
			r.reserve(l, amount)
			l.wanted.amount -= amount
		}
		if l.wanted.expires <= r.now {
			l.wanted = want{}
		}
		if l.wanted.amount > largest.amount {
			largest = l.wanted
		}
	}
	return largest
}

// ask passes over the neighbours that want budget themselves, unless a spend here is waiting.
func (r *replica) ask(lacking want) time.Duration {
	s := &r.search
	for tried := 0; s.askAt <= r.now; tried++ {
		if tried == len(r.links) {
			return never
		}
		l := &r.links[s.next%len(r.links)]
		s.next++
		if l.wanted.amount == 0 || s.spends.Len() > 0 {
			within := lacking.expires - r.now - l.roundTrip/2
			r.send(l, message{kind: wants, amount: lacking.amount - r.balance, wall: lacking.wall, within: within})
			s.asked = l
			s.askAt = r.now + l.roundTrip
		}
	}
	return s.askAt
}
