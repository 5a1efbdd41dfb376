package sim

import "github.com/escrowsim/escrowsim/model/node"

// Sales is what clients got, beside what they would have got from the ideal counter:
// one that holds all the budgets, is reached at once, is never down, and serves whole
// orders as they arrive. An order is one client's spend, however many attempts it takes.
type Sales struct {
	// Ordered is the spends that were requested, less those of the drain, which no client makes.
	Ordered Tally `json:"ordered"`
	// Ideal is the part of Ordered that the ideal counter sold.
	Ideal Tally `json:"ideal"`
	// Lost is Ideal less the part of Ordered that the design sold. It is below zero if
	// the design sold more, by waiting for a deposit, refusing a large order or overselling.
	Lost Tally `json:"lost"`
	// Answer is the time from an order's first attempt to its last answer, served or not.
	Answer Latency `json:"answer_ms"`
	// Attempts counts the first attempts at spends and those that followed.
	Attempts int64 `json:"attempts"`
	// ChargedTwice is the units debited beyond an order's own, by its other attempts. It is
	// an upper bound where balances cannot tell which unanswered attempts took effect.
	ChargedTwice int64 `json:"charged_twice"`
	// Released is the units of the holds that were served and then given back. They count
	// as sold by neither the design nor the ideal counter.
	Released int64 `json:"released"`
	// Unconfirmed is the part of Released that was sent back, and that the design never said it had taken.
	Unconfirmed int64 `json:"released_unconfirmed"`
	// Counters is how many the scenario has.
	Counters int     `json:"counters"`
	Baskets  Baskets `json:"baskets"`
}

// add sums all but Answer, since percentiles cannot be summed.
func (s *Sales) add(other *Sales) {
	// Units saturate, so Lost is taken from two sums that do.
	sold := s.Ideal.minus(s.Lost).plus(other.Ideal.minus(other.Lost))
	s.Ordered, s.Ideal = s.Ordered.plus(other.Ordered), s.Ideal.plus(other.Ideal)
	s.Lost = s.Ideal.minus(sold)
	s.Attempts += other.Attempts
	s.ChargedTwice, s.Released = saturatingSum(s.ChargedTwice, other.ChargedTwice), saturatingSum(s.Released, other.Released)
	s.Unconfirmed = saturatingSum(s.Unconfirmed, other.Unconfirmed)
	s.Counters = max(s.Counters, other.Counters)
	s.Baskets = Baskets{s.Baskets.Count + other.Baskets.Count, s.Baskets.Whole + other.Baskets.Whole, s.Baskets.Ideal + other.Baskets.Ideal}
}

// ideal is the ideal counter.
type ideal struct {
	left int64
	sold Tally
	held heap // each key is a release's time and units
}

// take reports whether it serves a spend.
func (c *ideal) take(r *request) bool {
	for ; len(c.held) > 0 && c.held[0].at <= uint64(r.arrived); c.held.dropFirst() {
		c.left += int64(c.held[0].order)
	}
	if r.Type == node.Deposit {
		c.left += r.Amount
	}
	if r.Type != node.Spend || r.Amount > c.left {
		return false
	}
	if c.left -= r.Amount; r.heldFor > 0 {
		c.held.push(key{uint64(r.arrived + r.heldFor), uint64(r.Amount)})
	} else {
		c.sold.add(r.Amount)
	}
	return true
}

func (w *world) sales(r *Result) Sales {
	s := &w.stats
	return Sales{
		Ordered: r.Spends.Requested.minus(s.drain.Requested), Ideal: s.ideal.sold,
		Lost:     s.ideal.sold.minus(r.Spends.Served.minus(s.drain.Served).minus(w.holds.released)),
		Attempts: r.Spends.Requested.Count + s.retries, ChargedTwice: w.chargedTwice(),
		Released: w.holds.released.Units, Unconfirmed: w.holds.unconfirmed, Counters: 1,
	}
}
