package lease

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/model/node"
)

// persistence is how long after its last request a replica keeps trying to settle with the
// pool. It must stop some time, as the pool may be gone for good. Its next request starts it again.
const persistence = 20 * time.Second

// trading is a replica's dealings with the pool. Trades state totals, so several may be
// under way, and the verdict on the last settles them all.
type trading struct {
	lastTrade node.Op
	underWay  bool  // the last trade is
	coming    int64 // the total that it asked to have drawn
	// unsettled says that the last trade got no verdict, and unreported that clients have
	// changed the balance since.
	unsettled, unreported bool

	// news is the last verdict. Until newsUntil it is trusted, which spares an empty pool a
	// trade for each spend.
	news      pool.Verdict
	newsUntil time.Duration

	activeAt, reviewAt time.Duration
}

// reserve returns what the replica would like to hold once those who wait are served.
func (h *holder) reserve() int64 { return h.demand.at(h.Now) + h.waitingUnits }

// topUp draws when a quarter of the reserve has gone, so that the rest can cover a failover.
func (h *holder) topUp() {
	reserve := h.reserve()
	expected := h.balance - h.waitingUnits
	if h.underWay {
		expected += max(h.coming-h.drawn, 0)
	}
	poolIsLow := h.Now < h.newsUntil && h.news.Left < 2
	if h.Isolated {
		return
	}
	if expected < 0 || expected < reserve-reserve/4 && !poolIsLow {
		h.trade(reserve)
	}
}

// handBackSurplus keeps the reserve, if the replica holds more than twice that.
func (h *holder) handBackSurplus() {
	if reserve := h.reserve(); h.balance > 2*reserve && !h.Isolated {
		h.returned = h.returned + h.balance - reserve
		h.balance = reserve
		h.trade(0)
	}
}

// trade asks for what the waiters lack, and for a reserve.
func (h *holder) trade(reserve int64) {
	undrawn := h.balance - h.drawn
	terms := pool.Terms{Returned: h.returned, Undrawn: undrawn, Want: h.drawn}
	if len(h.waiting) > 0 {
		smallest := h.waiting[0].Amount
		for _, w := range h.waiting {
			smallest = min(smallest, w.Amount)
		}
		terms.Least = smallest - undrawn
		terms.Need = h.waitingUnits - undrawn
	}
	terms.Want = max(terms.Want, h.waitingUnits+reserve-undrawn)
	h.lastTrade++
	h.underWay = true
	h.coming = terms.Want
	h.unsettled = false
	h.unreported = false
	h.newsUntil = 0
	h.Submit(pool.Command{Kind: pool.Trade, Op: h.lastTrade, Terms: terms}, false)
}

func (h *holder) Decided(v pool.Verdict) {
	if v.Outcome != node.Served || v.Drawn < h.drawn {
		return
	}
	h.balance = h.balance + v.Drawn - h.drawn
	h.drawn = v.Drawn
	h.news = v
	h.reviewAt = min(h.reviewAt, h.Now+h.window)
	h.serveWaiting()
	if v.Op == h.lastTrade {
		h.underWay = false
		h.unsettled = false
		h.newsUntil = h.Now + h.window/4
	}
	waiters := len(h.waiting)
	h.endWaiting(h.refuseIfShort)
	if len(h.waiting) < waiters {
		h.handBackSurplus() // it may have drawn for one that it has now refused
	}
}

func (h *holder) GaveUp(m pool.Command, _ bool, _ string) {
	if m.Op == h.lastTrade {
		pause := max(h.window, min(h.Now-h.activeAt, persistence/2)) // so that an idle replica backs off
		h.underWay = false
		h.unsettled = true
		h.reviewAt = min(h.reviewAt, h.Now+pause)
	}
}

// review hands back what lies idle, and leaves the pool with a true account of an idle replica.
func (h *holder) review() {
	h.handBackSurplus()
	idleFor := h.Now - h.activeAt
	if !h.underWay && !h.Isolated && idleFor < persistence && (h.unsettled || h.unreported && h.reserve() == 0) {
		h.trade(0)
	}
	h.reviewAt = pool.Never
	if h.reserve() > 0 {
		h.reviewAt = h.Now + h.window/2
	}
}
