package sim

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
)

// order is what a client that may try again wants, from its first attempt until
// it has stopped and no attempt is pending. To a node and to the ledger, each
// attempt is a request of its own, but for one that a crash left and that comes again.
type order struct {
	first    request
	place    int // in clients.orders
	open     bool
	backoffs random.Stream

	attempts int
	trip     trip          // of the current attempt
	sentAt   time.Duration // when that reached its replica
	// Attempts that a replica has now, that were served, and that ended with their effect unknown.
	pending, served, unknown int

	// left is the last attempt that may come again under its op, if leftAt is set.
	left   request
	leftAt *host
}

// clients holds the orders in progress, and uses their memory again.
type clients struct {
	orders, free []*order
	begun        uint64
	// Units of attempts beyond an order's first debit: that were served, and that may have been.
	twice, perhapsTwice int64
}

func (w *world) beginOrder(r *request) {
	c := &w.clients
	if len(c.free) == 0 {
		o := &order{place: len(c.orders)}
		c.orders, c.free = append(c.orders, o), append(c.free, o)
	}
	o := c.free[len(c.free)-1]
	if c.free = c.free[:len(c.free)-1]; !r.release { // those differ from design to design
		c.begun++
	}
	r.order, r.attempt = o, 1
	*o = order{
		first: *r, place: o.place, open: true, backoffs: random.New(w.luck, firstOrderStream+c.begun),
		attempts: 1, trip: trip{replica: int(r.home)}, sentAt: w.now, pending: 1,
	}
}

// endAttempt takes an answer to the client, and reports whether that ends its order.
func (w *world) endAttempt(h *host, r *request, end ending, final bool) (ends bool) {
	o := r.order
	o.pending--
	switch end.outcome {
	case node.Served:
		o.served++
	case node.Unknown:
		o.unknown++
	}
	if r.abandoned {
		w.freeOrder(o)
		return false
	}
	if _, repeats := h.node.(node.Repeater); r.crashed || repeats && r.release && end.outcome == node.Unknown {
		o.forgetLeft()
		o.left, o.leftAt = *r, h
		i, _ := slices.BinarySearch(h.awaited, r.Op)
		h.awaited = slices.Insert(h.awaited, i, r.Op)
	}
	if end.outcome != node.Served && !final && w.tryAgain(o, o.trip.back) {
		return false
	}
	end.wait, end.local = end.wait+o.trip.back, end.local && o.attempts == 1
	w.closeOrder(o, end)
	return true
}

// tryAgain sends the next attempt on its way, once the client has heard and backed off, if it makes one.
func (w *world) tryAgain(o *order, hearing time.Duration) bool {
	next, settings := o.trip, &w.sc.Clients
	if o.first.Type == node.Deposit && o.unknown > 0 {
		// As a new request it could be credited twice, and make stock out of nothing.
		if o.leftAt == nil {
			return false
		}
	} else {
		next = w.tripOf(int(o.first.home), o.attempts)
	}
	if o.first.release {
		return w.releaseAgain(o, next, hearing)
	}
	if o.attempts > settings.Retries {
		return false
	}
	longest := settings.Backoff.Max
	if shortest := settings.Backoff.Min; shortest > 0 && shortest <= longest>>o.attempts {
		longest = shortest << o.attempts
	}
	due := w.now + hearing + random.Between(&o.backoffs, settings.Backoff.Min, longest) + next.there
	if due >= w.faultsEnd { // only after a long pause, or on a slow clock
		return false
	}
	o.trip = next
	*w.queue.add(due) = event{kind: attemptDue, value: int64(o.place)}
	return true
}

// attempt brings an order to a replica again.
func (w *world) attempt(o *order) {
	h := &w.hosts[o.trip.replica]
	resends := o.leftAt == h && w.takesClients(h) && o.forgetLeft()
	if o.first.Type == node.Deposit && o.unknown > 0 && (w.takesClients(h) || h.holder.lost) && !resends {
		w.closeOrder(o, ending{outcome: node.Unknown}) // its replica has lost that disk
		return
	}
	o.attempts, o.pending, o.sentAt = o.attempts+1, o.pending+1, w.now
	if o.first.Type == node.Spend {
		w.stats.retries++
	}
	w.notice(failedOver, h.replica != int(o.first.home))
	if resends {
		o.unknown, o.left.attempt = o.unknown-1, int32(o.attempts)
		w.resend(h, o.left)
		return
	}
	r := w.addPending(h)
	*r = o.first
	w.demand.lastOp++
	r.Op, r.attempt = w.demand.lastOp, int32(o.attempts)
	w.open(h, r)
}

// forgetLeft lets a replica forget the attempt that a crash left, and reports whether it still had to know it.
func (o *order) forgetLeft() bool {
	h := o.leftAt
	if h == nil {
		return false
	}
	i, found := slices.BinarySearch(h.awaited, o.left.Op)
	if o.leftAt = nil; found {
		h.awaited = slices.Delete(h.awaited, i, i+1)
	}
	return found
}

// watchPaused has a client that could go elsewhere wait no longer than a running replica may take.
func (w *world) watchPaused(h *host, r *request) {
	if o := r.order; o != nil && !r.answered && !r.abandoned && r.Type == node.Spend && w.tripOf(int(r.home), o.attempts).replica != h.replica {
		*w.queue.add(max(o.sentAt+w.answerTime(nil)+1, w.now)) = event{kind: patienceDue, to: int32(h.replica), value: int64(r.Op)}
	}
}

func (w *world) losePatience(e *event) {
	if r := w.hosts[e.to].findPending(node.Op(e.value)); r != nil && r.order != nil && !r.abandoned && w.now > r.order.sentAt+w.answerTime(nil) {
		r.abandoned = w.tryAgain(r.order, 0)
	}
}

func (w *world) closeOrder(o *order, end ending) {
	if end.outcome == node.Refused && o.pending+o.served+o.unknown > 0 {
		end.outcome = node.Unknown // "refused" would say that it took no effect
	}
	if o.first.release && end.outcome != node.Served {
		w.holds.unconfirmed += o.first.Amount
	}
	last, h := o.first, o.leftAt
	if o.forgetLeft() && end.outcome == node.Unknown {
		last = o.left // for the faults that send it once more
	}
	last.order, last.attempt = nil, 0
	if w.endOrder(&last, end); last.crashed {
		w.keepForRetry(h, last)
	}
	o.open = false
	w.freeOrder(o)
}

func (w *world) freeOrder(o *order) {
	if o.open || o.pending > 0 {
		return
	}
	c := &w.clients
	for debit := 1; o.first.Type == node.Spend && debit < o.served+o.unknown; debit++ {
		if debit < o.served {
			c.twice = saturatingSum(c.twice, o.first.Amount)
		} else {
			c.perhapsTwice = saturatingSum(c.perhapsTwice, o.first.Amount)
		}
	}
	c.free = append(c.free, o)
}

// chargedTwice counts attempts of unknown effect only as far as budget is missing.
func (w *world) chargedTwice() int64 {
	l := &w.ledger
	missing := l.confirmed() + l.unanswered.deposits - l.held - l.inTransit
	return saturatingSum(w.clients.twice, min(w.clients.perhapsTwice, max(missing, 0)))
}

// retryTime returns how long the last clients may go on after their first answer. Outages
// last until then, or their end would rescue those orders.
func (w *world) retryTime() time.Duration {
	const longest = 365 * 24 * time.Hour
	c := &w.sc.Clients
	if c.Retries == 0 {
		return 0
	}
	hops := time.Duration(min(c.Retries, len(w.hosts)-1))
	each := w.answerTime(nil) + 1 + c.Backoff.Max + hops*w.slowestRoundTrip
	return time.Duration(c.Retries) * min(each, longest/time.Duration(c.Retries))
}
