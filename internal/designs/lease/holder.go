package lease

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/model/node"
)

// holder serves a replica's clients from its lease. A spend takes effect only here, so one
// that is not served in time can always be refused.
type holder struct {
	pool.Desk
	books
	trading
	window time.Duration
	demand demand

	waiting      []waiter // in order of arrival
	waitingUnits int64
}

type waiter struct {
	node.Request
	deadline time.Duration
}

func newHolder(desk pool.Desk, window time.Duration) *holder {
	h := &holder{Desk: desk, window: window, demand: demand{slotTime: window / slots}}
	if replica := desk.Replica(desk.Self); replica == int(desk.Self) {
		h.balance = firstLease(desk.Budgets[replica])
	}
	h.stored = h.totals
	h.reviewAt = window
	return h
}

func (h *holder) Load(data []byte) {
	h.books.Load(data)
	h.unsettled = true // an earlier process may have left a trade half done
}

func (h *holder) Request(r node.Request) {
	h.activeAt = h.Now
	h.reviewAt = min(h.reviewAt, h.Now+h.window)
	switch {
	case h.hasServed(r.Op):
		h.Answer(node.Answer{Op: r.Op, Outcome: node.Served})
	case r.Type == node.Deposit:
		h.serve(r, r.Amount)
		h.serveWaiting()
		h.handBackSurplus()
	case r.Amount <= h.balance:
		h.spend(r)
		h.topUp()
	case h.Now < h.newsUntil && h.refuseIfShort(r):
	default:
		h.waiting = append(h.waiting, waiter{r, h.Now + h.Timeout})
		h.waitingUnits += r.Amount
		h.topUp()
	}
}

func (h *holder) spend(r node.Request) {
	h.demand.add(h.Now, r.Amount)
	h.Debit(node.Debit{Op: r.Op})
	h.serve(r, -r.Amount)
}

func (h *holder) serve(r node.Request, change int64) {
	h.balance += change
	h.unreported = true
	if h.Retries {
		h.noteServed(r)
	}
	h.Answer(node.Answer{Op: r.Op, Outcome: node.Served})
}

// refuseIfShort refuses a spend that the lease and the pool together cannot cover, by the last
// news of the pool. That is final unless other leases, which may come back, would make it up.
func (h *holder) refuseIfShort(r node.Request) bool {
	short := r.Amount - h.balance - h.news.Left
	switch {
	case short > h.news.Elsewhere:
		h.Answer(node.Answer{Op: r.Op, Outcome: node.Refused, Reason: "insufficient", SoldOut: true})
	case short > 0:
		h.Answer(node.Answer{Op: r.Op, Outcome: node.Refused, Reason: "leased"})
	}
	return short > 0
}

// endWaiting drops the waiters that end answers.
func (h *holder) endWaiting(end func(node.Request) bool) {
	h.waiting = slices.DeleteFunc(h.waiting, func(w waiter) bool {
		ended := end(w.Request)
		if ended {
			h.waitingUnits -= w.Amount
		}
		return ended
	})
}

func (h *holder) serveWaiting() {
	h.endWaiting(func(r node.Request) bool {
		covered := r.Amount <= h.balance
		if covered {
			h.spend(r)
		}
		return covered
	})
}

func (h *holder) Advance() {
	for len(h.waiting) > 0 && (h.Now >= h.waiting[0].deadline || h.Isolated) {
		h.Answer(node.Answer{Op: h.waiting[0].Op, Outcome: node.Refused, Reason: "unreachable"})
		h.waitingUnits -= h.waiting[0].Amount
		h.waiting = h.waiting[1:]
	}
	if len(h.waiting) > 0 {
		h.topUp()
		h.WakeAt(h.waiting[0].deadline)
	}
	if h.Now >= h.reviewAt {
		h.review()
	}
	h.WakeAt(h.reviewAt)
}
