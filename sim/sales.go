package sim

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
	// Wherever it is given as a share, that is of Ideal: an order that nothing could serve does not dilute it.
	Lost Tally `json:"lost"`
	// Answer is the time from an order's first attempt to its last answer, served or not.
	Answer Latency `json:"answer_ms"`
	// Attempts counts the first attempts at spends and those that followed.
	Attempts int64 `json:"attempts"`
	// ChargedTwice is the units debited beyond an order's own, by its other attempts. It is
	// exact for a design whose nodes are each a [node.Debtor], as all built-in ones are, and else an upper bound.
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
	s.Ordered = s.Ordered.plus(other.Ordered)
	s.Ideal = s.Ideal.plus(other.Ideal)
	s.Lost = s.Ideal.minus(sold)
	s.Attempts += other.Attempts
	s.ChargedTwice = saturatingSum(s.ChargedTwice, other.ChargedTwice)
	s.Released = saturatingSum(s.Released, other.Released)
	s.Unconfirmed = saturatingSum(s.Unconfirmed, other.Unconfirmed)
	s.Counters = max(s.Counters, other.Counters)
	s.Baskets = Baskets{s.Baskets.Count + other.Baskets.Count, s.Baskets.Whole + other.Baskets.Whole, s.Baskets.Ideal + other.Baskets.Ideal}
}
