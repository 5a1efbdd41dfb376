package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
)

// order is what a client that may try again wants, from its first attempt until
// it has stopped and no attempt is pending. To a node and to the ledger, each
// attempt is a request of its own, but for one that a crash left and that comes again.
type order struct {
	first    request
	place    int  // in orders.all
	open     bool // its client has not stopped
	backoffs random.Stream

	attempts int
	trip     trip          // of the current attempt
	sentAt   time.Duration // when that reached its replica
	// Attempts that a replica has now, that were served, and that ended with their effect unknown.
	pending, served, unknown int
	bill                     bill // of a spend

	// left is the last attempt that may come again under its op, if leftAt is set.
	left   request
	leftAt *host
}

// mayBeCredited reports a deposit that may have taken effect. As a new request it could be
// credited twice, and make stock out of nothing, so it is only ever sent again under its op.
func (o *order) mayBeCredited() bool { return o.first.Type == node.Deposit && o.unknown > 0 }

// isAwaited reports that a replica must still recognise the attempt that was left there. It need not once it has lost its disk.
func (o *order) isAwaited() bool { return o.leftAt != nil && o.leftAt.desk.awaits(o.left.Op) }

// forgetLeft lets that replica forget it.
func (o *order) forgetLeft() {
	if o.leftAt != nil {
		o.leftAt.desk.stopAwaiting(o.left.Op)
		o.leftAt = nil
	}
}

// orders holds the orders in progress, and uses their memory again.
type orders struct {
	all, free []*order
	begun     uint64
	debits    debits
}

// freeIfDone takes back an order that is closed and has no attempt pending.
func (s *orders) freeIfDone(o *order) {
	if o.open || o.pending > 0 {
		return
	}
	s.debits.close(o)
	s.free = append(s.free, o)
}

// beginOrder makes a request the first attempt of an order.
func (c *clients) beginOrder(r *request) {
	s := &c.orders
	if len(s.free) == 0 {
		o := newOrder(len(s.all))
		s.all = append(s.all, o)
		s.free = append(s.free, o)
		c.run.waiting++
	}
	o := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	if !r.isRelease() { // those differ from design to design, and would shift the backoffs of the rest
		s.begun++
	}
	r.order = o
	r.attempt = 1
	*o = order{
		first: *r, place: o.place, open: true, backoffs: random.New(c.run.partSeed, seeds.FirstOrder+s.begun),
		attempts: 1, trip: trip{replica: int(r.home)}, sentAt: c.run.now, pending: 1, bill: o.bill,
	}
	s.debits.watch(o, r.Op)
}

// endAttempt takes an answer to the client, and reports whether that ends its order.
func (c *clients) endAttempt(h *host, r *request, end ending, soldOut bool) (endsOrder bool) {
	o := r.order
	o.pending--
	switch end.outcome {
	case node.Served:
		o.served++
	case node.Unknown:
		o.unknown++
	default:
		c.orders.debits.refuse(r.Op)
	}
	if r.abandoned {
		c.orders.freeIfDone(o)
		return false
	}
	_, takesRepeats := h.node.(node.Repeater)
	if r.crashed || takesRepeats && r.isRelease() && end.outcome == node.Unknown {
		o.forgetLeft()
		o.left = *r
		o.leftAt = h
		h.desk.await(r.Op)
	}
	if end.outcome != node.Served && !soldOut {
		scheduled := c.tryAgain(o, o.trip.back)
		if scheduled {
			return false
		}
	}
	end.wait += o.trip.back
	end.local = end.local && o.attempts == 1
	c.closeOrder(o, end)
	return true
}

// tryAgain sends the next attempt on its way, if the client makes one. It first takes some time
// to hear the answer, and then backs off.
func (c *clients) tryAgain(o *order, hearing time.Duration) (scheduled bool) {
	next := o.trip
	if !o.mayBeCredited() {
		next = c.nextTrip(o)
	} else if o.leftAt == nil {
		return false
	}
	if o.first.isRelease() {
		return c.releaseAgain(o, next, hearing)
	}
	settings := &c.run.sc.Clients
	if o.attempts > settings.Retries {
		return false
	}
	shortest, longest := settings.Backoff.Min, settings.Backoff.Max
	if shortest > 0 && shortest <= longest>>o.attempts {
		longest = shortest << o.attempts
	}
	due := c.run.now + hearing + random.Between(&o.backoffs, shortest, longest) + next.there
	if due >= c.run.faultsEnd { // only after a long pause, or on a slow clock
		return false
	}
	o.trip = next
	c.run.schedule(due, task{kind: attemptDue, value: int64(o.place)})
	return true
}

// attempt brings an order to a replica again. It returns the request that reaches a process there, or nil.
func (c *clients) attempt(place int) (*host, *request) {
	o := c.orders.all[place]
	h := &c.fleet.hosts[o.trip.replica]
	sameOp := false
	if o.leftAt == h && h.takesClients() {
		sameOp = o.isAwaited()
		o.forgetLeft()
	}
	if o.mayBeCredited() && !sameOp && (h.takesClients() || h.page.Lost()) {
		c.closeOrder(o, ending{outcome: node.Unknown}) // its replica has lost that disk
		return h, nil
	}
	o.attempts++
	o.pending++
	o.sentAt = c.run.now
	if o.first.Type == node.Spend {
		c.stats.retries++
	}
	c.run.situations.Notice(situation.FailedOver, h.replica != int(o.first.home))
	if sameOp {
		o.unknown--
		o.left.attempt = int32(o.attempts)
		return h, c.reopen(h, o.left)
	}

	r := c.newRequest(h, o.first.Type, o.first.Amount)
	op := r.Op
	*r = o.first
	r.Op = op
	r.attempt = int32(o.attempts)
	c.orders.debits.watch(o, op)
	reached := c.open(h, r)
	if !reached {
		return h, nil
	}
	return h, r
}

func (c *clients) closeOrder(o *order, end ending) {
	if end.outcome == node.Refused && o.pending+o.served+o.unknown > 0 {
		end.outcome = node.Unknown // "refused" would say that it took no effect
	}
	if o.first.isRelease() && end.outcome != node.Served {
		c.holds.unconfirmed += o.first.Amount
	}
	last := o.first
	if o.isAwaited() && end.outcome == node.Unknown {
		last = o.left // for the faults that send it once more
	}
	leftAt := o.leftAt
	o.forgetLeft()
	last.order = nil
	last.attempt = 0
	c.endOrder(&last, &end)
	if last.crashed {
		c.keepForRetry(leftAt, last)
	}
	o.open = false
	c.orders.freeIfDone(o)
}
