package sim

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// holds follows the spends that their clients give back. To a node and to the ledger, a
// release is a deposit, by a client that tries until it is taken or may have been.
type holds struct {
	random      random.Stream
	released    Tally
	unconfirmed int64         // units of those whose client gave up
	until       time.Duration // when the last attempt so far is due, or 0
}

func hasHolds(sc *scenario.Scenario) bool {
	return len(sc.Holds) > 0 || slices.ContainsFunc(sc.Streams, func(stream scenario.Stream) bool { return stream.Hold != nil })
}

// drawHold returns how long an order is held before it is released, or 0 if it is kept.
// It is drawn as the order arrives, so every design meets the same.
func (w *world) drawHold(hold *scenario.Hold) time.Duration {
	lasts := random.Between(&w.holds.random, hold.Lasts.Min, hold.Lasts.Max)
	if !w.holds.random.Chance(int64(hold.Released)) {
		return 0
	}
	return max(lasts, time.Nanosecond)
}

// beginHold is told of an order that has been served, and is to be released.
func (w *world) beginHold(r *request) {
	w.holds.released.add(r.Amount)
	w.scheduleRelease(w.now+r.heldFor, event{kind: releaseDue, to: r.home, value: r.Amount})
}

// scheduleRelease reports false if the units expire with their period first.
func (w *world) scheduleRelease(due time.Duration, e event) bool {
	if w.sc.Period > 0 && due >= w.sc.Period {
		return false
	}
	*w.queue.add(due), w.holds.until = e, max(w.holds.until, due)
	return true
}

func (w *world) releaseHold(h *host, amount int64) {
	r := w.newRequest(h, node.Deposit, amount)
	r.release = true
	w.beginOrder(r)
	w.open(h, r)
}

// releaseAgain sends a release on its way once more, unless a cluster with no fault has long
// refused it. Each wait is an eighth of the time so far, so that a long outage costs few attempts.
func (w *world) releaseAgain(o *order, next trip, hearing time.Duration) bool {
	if o.sentAt > max(w.faultsEnd, o.first.arrived)+w.recoveryTime() {
		return false
	}
	if o.unknown == 0 && w.hosts[next.replica].holder.lost {
		next = trip{replica: slices.IndexFunc(w.ledger.holders, func(h holder) bool { return !h.latest().lost })}
	}
	wait := max(w.sc.Timeout/2, (w.now-o.first.arrived)/8, time.Millisecond)
	if next.replica < 0 || !w.scheduleRelease(w.now+hearing+wait+next.there, event{kind: attemptDue, value: int64(o.place)}) {
		return false
	}
	o.trip = next
	return true
}
