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
	// Lost is Ideal less the part of Ordered that the design served. It is below zero if
	// the design sold more, by waiting for a deposit, refusing a large order or overselling.
	Lost Tally `json:"lost"`
	// Answer is the time from an order's first attempt to its last answer, served or not.
	Answer Latency `json:"answer_ms"`
	// Attempts counts the first attempts at spends and those that followed.
	Attempts int64 `json:"attempts"`
	// ChargedTwice is the units debited beyond an order's own, by its other attempts. It is
	// an upper bound where balances cannot tell which unanswered attempts took effect.
	ChargedTwice int64 `json:"charged_twice"`
}

// add sums all but Answer, since percentiles cannot be summed.
func (s *Sales) add(other *Sales) {
	// Units saturate, so Lost is taken from two sums that do.
	sold := s.Ideal.minus(s.Lost).plus(other.Ideal.minus(other.Lost))
	s.Ordered, s.Ideal = s.Ordered.plus(other.Ordered), s.Ideal.plus(other.Ideal)
	s.Lost = s.Ideal.minus(sold)
	s.Attempts += other.Attempts
	s.ChargedTwice = saturatingSum(s.ChargedTwice, other.ChargedTwice)
}

// ideal is the ideal counter.
type ideal struct {
	left int64
	sold Tally
}

func (c *ideal) take(kind node.Type, amount int64) {
	switch {
	case kind == node.Deposit:
		c.left += amount
	case kind == node.Spend && amount <= c.left:
		c.left -= amount
		c.sold.add(amount)
	}
}

func (w *world) sales(r *Result) Sales {
	s := &w.stats
	return Sales{
		Ordered: r.Spends.Requested.minus(s.drain.Requested), Ideal: s.ideal.sold,
		Lost:   s.ideal.sold.minus(r.Spends.Served.minus(s.drain.Served)),
		Answer: r.answers.summary(), Attempts: r.Spends.Requested.Count + s.retries, ChargedTwice: w.chargedTwice(),
	}
}
