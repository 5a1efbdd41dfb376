package audit

import "github.com/escrowsim/escrowsim/sim"

// mostListed bounds the violations and the wrong refusals of a result, and mostRepeats its
// repeats and its corrections, which so fit one batch of the server. The sums are of all.
const mostListed, mostRepeats = 100, 1000

// Result is what a history shows. docs/audit.md describes its JSON. Amounts are in units.
type Result struct {
	// Version is [sim.ResultVersion].
	Version int `json:"version"`
	// Verdict is Fail if Oversold is above 0, or Inconclusive if the Gaps may explain every violation.
	Verdict sim.Verdict `json:"verdict"`
	// Operations counts those under one key at one replica once.
	Operations int64 `json:"operations"`
	Counters   int64 `json:"counters"`
	// From and To are the first and the last time.
	From string `json:"from"`
	To   string `json:"to"`
	// Violations has the first of each counter, the earliest first.
	Violations       []Violation `json:"violations"`
	CountersOversold int64       `json:"counters_oversold"`
	Gaps             []string    `json:"gaps"`

	// ChargedTwice and CreditedTwice are what keys took and gave at further replicas, and Corrected is the part
	// of both that the history has put right. PerhapsChargedTwice is what attempts with no answer may have taken.
	ChargedTwice        int64        `json:"charged_twice"`
	CreditedTwice       int64        `json:"credited_twice"`
	Corrected           int64        `json:"corrected"`
	PerhapsChargedTwice int64        `json:"perhaps_charged_twice"`
	Repeats             []*Repeat    `json:"repeats"`
	Corrections         []Correction `json:"corrections"`

	WronglySoldOut WrongRefusals `json:"wrongly_sold_out"`
	Sales
	Replicas []Replica `json:"replicas"`
	// Notes say what was assumed.
	Notes []string `json:"-"`
	// Simulated is the run of the same orders through a scenario, if one was asked for.
	Simulated *sim.Result `json:"simulated,omitempty"`
	// Compared is then the real sales of the counters that were simulated, which may not be all.
	Compared *Sales `json:"compared,omitempty"`
}

// Sales sets real figures beside those of the ideal counter, as [sim.Sales] does.
type Sales struct {
	Figures
	Ideal sim.Tally `json:"ideal"`
	Lost  sim.Tally `json:"lost"`
}

// Figures are what real clients saw. They mean what those of a [sim.Result] do.
type Figures struct {
	Spends Spends      `json:"spends"`
	Answer sim.Latency `json:"answer_ms"`
	// Oversold sums how far each counter fell below its floor, in each period.
	Oversold int64 `json:"oversold"`
	Attempts int64 `json:"attempts"`
	Released int64 `json:"released"`
}

// Spends is how orders ended.
type Spends struct {
	Requested  sim.Tally `json:"requested"`
	Served     sim.Tally `json:"served"`
	Unanswered sim.Tally `json:"unanswered"`
	Refused    Refusals  `json:"refused"`
}

// Refusals go by the last answer, since only the simulator knows the true cause.
type Refusals struct {
	SoldOut     sim.Tally `json:"sold_out"`
	Unavailable sim.Tally `json:"unavailable"`
	Down        sim.Tally `json:"down"`
}

// Count returns how many there were in all.
func (r Refusals) Count() int64 { return r.SoldOut.Count + r.Unavailable.Count + r.Down.Count }

func (s *Spends) count(outcome Outcome, units int64) {
	count(&s.Requested, units)
	count([...]*sim.Tally{
		Served: &s.Served, Unknown: &s.Unanswered, SoldOut: &s.Refused.SoldOut, Refused: &s.Refused.Unavailable, Down: &s.Refused.Down,
	}[outcome], units)
}

func count(t *sim.Tally, units int64) {
	t.Count++
	t.Units = plus(t.Units, units)
}

// Replica has the orders whose first attempt came to it.
type Replica struct {
	Name   string `json:"name"`
	Spends Spends `json:"spends"`
	// ShareServed is that of their units, from 0 to 1.
	ShareServed float64 `json:"share_served"`
}

// Violation is a moment by which more had been served than can have existed.
type Violation struct {
	// Invariant is "floor", or "limit" in a Period.
	Invariant string `json:"invariant"`
	Counter   string `json:"counter"`
	Period    *Span  `json:"period,omitempty"`
	Time      string `json:"time"`
	// Served is above Existed, which is First − Floor + Deposited + Released.
	Served    int64 `json:"served"`
	Existed   int64 `json:"existed"`
	First     int64 `json:"first"`
	Floor     int64 `json:"floor"`
	Deposited int64 `json:"deposited"`
	Released  int64 `json:"released"`
	// Operations has the last deposit and the last spends, and ends with the one that broke it.
	Operations []Row `json:"operations"`
	// NextCredit is the deposit or the settlement that began next, NextCreditAfter milliseconds too late.
	NextCredit      *Row    `json:"next_credit,omitempty"`
	NextCreditAfter float64 `json:"next_credit_after_ms,omitempty"`
}

// Span is a period.
type Span struct {
	Start string `json:"start"`
	End   string `json:"end"`
}

// Row is an operation, with its place.
type Row struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Start   string `json:"start"`
	End     string `json:"end"`
	Type    string `json:"type"`
	Amount  int64  `json:"amount"`
	Outcome string `json:"outcome"`
	Counter string `json:"counter"`
	Replica string `json:"replica"`
	Key     string `json:"key"`
}

// Repeat is a key that has, or may have, taken effect at several replicas, and has not been put right.
type Repeat struct {
	// Units is what it surely took or gave beyond once, and Perhaps what attempts with no answer may have taken.
	Units      int64 `json:"units"`
	Perhaps    int64 `json:"perhaps"`
	Operations []Row `json:"operations"`
}

// Correction undoes one repeat. It is an operation for the server's /v1/batch, whose key makes it safe to repeat.
type Correction struct {
	Type    string `json:"type"`
	Counter string `json:"counter"`
	Amount  int64  `json:"amount"`
	Key     string `json:"key"`
}

// WrongRefusals counts the answers of sold out that came while enough surely existed.
type WrongRefusals struct {
	sim.Tally
	First []WrongRefusal `json:"first"`
}

// WrongRefusal is one, with the least that existed while it was open.
type WrongRefusal struct {
	Row
	Existed int64 `json:"existed"`
}

// newResult leaves no list nil, so that JSON has no null.
func newResult(h *History) *Result {
	r := &Result{
		Version: sim.ResultVersion, Violations: []Violation{}, Gaps: []string{}, Repeats: []*Repeat{}, Corrections: []Correction{},
		Replicas: make([]Replica, len(h.replicas)),
	}
	for i, name := range h.replicas {
		r.Replicas[i].Name = name
	}
	return r
}

// describe fills in a row, which must stay where it is, as its key is spelt at the end.
func (a *auditor) describe(row *Row, o *op) {
	t := a.termsOf(o)
	*row = Row{
		Start: a.spell(o.start), End: a.spell(o.end), Type: TypeNames[t.Type], Amount: o.amount, Outcome: OutcomeNames[o.outcome], Replica: a.replicas[t.replica],
	}
	row.File, row.Line = a.placeOf(o)
	if o.counter != anyCounter {
		row.Counter = a.counters[o.counter].name
	}
	if key := o.keyHash(); key != (keyHash{}) {
		a.named[key] = append(a.named[key], &row.Key)
	}
}
