package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/histogram"
	"github.com/escrowsim/escrowsim/sim/internal/queue"
)

// stats counts what a run's clients saw, in memory that grows only with its baskets. It counts
// each order once, at the replica where it arose.
type stats struct {
	replicas []Spends
	reasons  map[string]*Tally
	drain    struct{ requested, served Tally }
	ideal    ideal
	lines    lines
	retries  int64 // attempts at spends, beyond the first
	// The waits of the orders that were served, and of the others.
	latencies, otherWaits histogram.Histogram
}

// maxReasons keeps a design that puts numbers in its reasons from filling memory.
const maxReasons, otherReason = 64, "other"

func (s *stats) init(replicas int, budgets int64) {
	s.replicas = make([]Spends, replicas)
	s.ideal.left = budgets
}

func (s *stats) countRequest(r *request) {
	if r.Type == node.Spend {
		s.replicas[r.home].Requested.add(r.Amount)
	}
	if r.drain {
		s.drain.requested.add(r.Amount)
		return
	}
	served := s.ideal.take(r)
	if served && r.basket != 0 {
		s.lines.ideal = append(s.lines.ideal, r.basket)
	}
}

func (s *stats) countServed(r *request, latency time.Duration, local bool) {
	s.replicas[r.home].Served.add(r.Amount)
	if local {
		s.replicas[r.home].Local.add(r.Amount)
	}
	if r.drain {
		s.drain.served.add(r.Amount)
	}
	if r.basket != 0 {
		s.lines.served = append(s.lines.served, r.basket)
	}
	s.latencies.Add(latency)
}

func (s *stats) countRefused(r *request, end *ending) {
	s.replicas[r.home].Refused.of(end.cause).add(r.Amount)
	s.otherWaits.Add(end.wait)
	s.tallyOf(end.reason).add(r.Amount)
}

func (s *stats) tallyOf(reason string) *Tally {
	if tally := s.reasons[reason]; tally != nil {
		return tally
	}
	if reason == "" || len(s.reasons) >= maxReasons {
		reason = otherReason
	}
	if s.reasons == nil {
		s.reasons = map[string]*Tally{}
	}
	if s.reasons[reason] == nil {
		s.reasons[reason] = new(Tally)
	}
	return s.reasons[reason]
}

// report puts the counts in a result. released is the holds that were given back, and so not sold.
func (s *stats) report(r *Result, released Tally) {
	for reason, tally := range s.reasons {
		r.Reasons[reason] = *tally
	}
	for i, spends := range s.replicas {
		r.Replicas[i].Spends = spends
		r.Spends = r.Spends.plus(spends)
	}
	sold := r.Spends.Served.minus(s.drain.served).minus(released)
	r.Sales = Sales{
		Ordered: r.Spends.Requested.minus(s.drain.requested), Ideal: s.ideal.sold, Lost: s.ideal.sold.minus(sold),
		Attempts: r.Spends.Requested.Count + s.retries, Released: released.Units, Counters: 1,
	}
	r.lines = s.lines
	r.latencies = s.latencies
	r.answers = s.otherWaits
	r.answers.Merge(&s.latencies)
}

// ideal is the ideal counter of [Sales].
type ideal struct {
	left int64
	sold Tally
	held queue.Heap // each key is a release's time and units
}

// take reports whether it serves a spend.
func (c *ideal) take(r *request) (served bool) {
	for len(c.held) > 0 && c.held[0].At <= uint64(r.arrived) {
		c.left += int64(c.held[0].Order)
		c.held.DropFirst()
	}
	if r.Type == node.Deposit {
		c.left += r.Amount
	}
	if r.Type != node.Spend || r.Amount > c.left {
		return false
	}
	c.left -= r.Amount
	if r.Holds {
		c.held.Push(queue.Key{At: uint64(r.arrived + r.heldFor), Order: uint64(r.givenBack)})
	}
	if r.givenBack < r.Amount {
		c.sold.add(r.Amount - r.givenBack)
	}
	return true
}
