package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// holds follows the spends that their clients give back. To a node and to the ledger, a
// release is a deposit, by a client that tries until it is taken or may have been.
type holds struct {
	released    Tally         // it counts those that are given back whole, and the units of all
	unconfirmed int64         // units of those whose client gave up
	until       time.Duration // when the last attempt so far is due, or 0
}

// hold is a spend that was served, and is to be given back.
type hold struct {
	op   node.Op // of the attempt that was served
	at   node.Identity
	kept int64
}

// introduce tells the identity that a release is for which of its spends that gives back, if any.
func (s *hold) introduce(release *node.Request, to node.Identity) {
	release.Releases, release.Kept = 0, 0
	if to == s.at {
		release.Releases, release.Kept = s.op, s.kept
	}
}

// beginHold is told of an order that has been served, and is to be released.
func (c *clients) beginHold(r *request, served *ending) {
	kept := r.Amount - r.givenBack
	c.holds.released.add(r.givenBack)
	if kept > 0 {
		c.holds.released.Count--
	}
	if due := c.run.now + r.heldFor; !c.expiresBy(due) {
		c.scheduleRelease(due, task{kind: releaseDue, to: r.home, value: r.givenBack, message: &hold{served.op, served.at, kept}})
	}
}

// expiresBy reports that units end with their period before a time.
func (c *clients) expiresBy(due time.Duration) bool {
	return c.run.sc.Period > 0 && due >= c.run.sc.Expiry()
}

func (c *clients) scheduleRelease(due time.Duration, t task) {
	c.run.schedule(due, t)
	c.holds.until = max(c.holds.until, due)
}

// release opens the deposit that gives a hold back. It returns it if it reaches a process, or else nil.
func (c *clients) release(h *host, amount int64, of *hold) *request {
	r := c.newRequest(h, node.Deposit, amount)
	r.releases = of
	c.beginOrder(r)
	reached := c.open(h, r)
	if !reached {
		return nil
	}
	return r
}

// releaseAgain sends a release on its way once more, unless a cluster with no fault has long
// refused it. Each wait is an eighth of the time so far, so that a long outage costs few attempts.
func (c *clients) releaseAgain(o *order, next trip, hearing time.Duration) (scheduled bool) {
	if o.sentAt > max(c.run.faultsEnd, o.first.arrived)+c.run.times.Recovery() {
		return false
	}
	if o.unknown == 0 && c.fleet.hosts[next.replica].page.Lost() {
		next = trip{replica: c.fleet.firstNotLost()}
	}
	wait := max(c.run.sc.Timeout/2, (c.run.now-o.first.arrived)/8, time.Millisecond)
	due := c.run.now + hearing + wait + next.there
	if next.replica < 0 || c.expiresBy(due) {
		return false
	}
	o.trip = next
	c.scheduleRelease(due, task{kind: attemptDue, value: int64(o.place)})
	return true
}
