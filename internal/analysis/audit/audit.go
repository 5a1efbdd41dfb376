// Package audit judges what a counter service did, by the answers that it gave.
//
// Escrow is not linearizable, so the question is narrower: is there an order, consistent with real
// time, in which no counter goes below its floor? Let each deposit that may have taken effect count
// from its start, and each spend that was served from its end. No order is more lenient, so one sort
// decides it (floor.go). The opposite order shows which answers of sold out were wrong (soldout.go).
//
// Whatever a history leaves open counts in the service's favour: an unknown outcome, the skew between
// clocks, the period that paid for a spend at an edge, and the moment at which a hold expired.
package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim"
)

// Rules say what the counters of a history were to keep to. A quota, whose spends name a limit and a period, needs only Skew.
type Rules struct {
	// First returns a counter's value before the history, or at the start of each Period. Nil stands for 0.
	First func(counter string) int64
	Floor int64
	// Period, if set, is how often the counters begin anew, by the clocks of Zone or else UTC.
	Period Period
	Zone   *time.Location
	// PeriodStart, if set, is when one of them begins.
	PeriodStart *time.Duration
	// Skew is the most by which two clocks differed, or one from true time.
	Skew time.Duration
}

// auditor is one check of a history.
type auditor struct {
	*History
	Rules
	result   *Result
	accounts []account
	// whole is from the first time to the last.
	whole     span
	calendars map[Period]*calendar

	// settlements has for each hold the index of the operation that settles it, plus 1, or 0. It is nil if none does.
	settlements []int32
	// entries is room that each sort uses in turn, since it may take hundreds of megabytes.
	entries []entry
	breaks  []breakage
	doubts  doubts
	// hasSureBreak says that the doubts do not cover all the breaks.
	hasSureBreak bool
	wrong        []wrongRefusal
	// named holds where the result needs the text of a key.
	named map[keyHash][]*string
}

// entry is a number at a time: mostly units, or the index of an operation.
type entry struct {
	at time.Duration
	n  int64
}

// mostUnits bounds the sum of all that was served, so that no sum of sure amounts overflows.
const mostUnits = math.MaxInt64 / 4

// longestHistory also catches a time of 0 among Unix times.
const longestHistory = 50 * 365 * 24 * time.Hour

// Check judges a history, once. It joins the history's repeated operations, so none may be added after it.
func Check(ctx context.Context, h *History, rules Rules) (*Result, error) {
	a := &auditor{History: h, Rules: rules, result: newResult(h), doubts: doubtsOf(h.Gaps), named: map[keyHash][]*string{}, calendars: map[Period]*calendar{}}
	if err := a.survey(); err != nil {
		return nil, err
	}
	if err := a.joinRepeats(ctx); err != nil {
		return nil, err
	}
	a.accounts = a.sortByCounter()
	if err := a.judgeAccounts(ctx); err != nil {
		return nil, err
	}
	a.finish()
	h.judged = a
	return a.result, h.keys.spell(a.named)
}

func (a *auditor) judgeAccounts(ctx context.Context) error {
	for i := range a.accounts {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		a.checkFloor(&a.accounts[i])
		a.checkSoldOut(&a.accounts[i])
		a.countSales(&a.accounts[i])
	}
	a.countAttempts()
	return nil
}

// survey finds the history's span and the room that it needs, and refuses one that is beyond the limits.
func (a *auditor) survey() error {
	if a.Len() == 0 {
		return nil
	}
	first, last := a.ops.at(0), a.ops.at(0)
	var served int64
	changes := a.Len()
	for i := range a.ops.len() {
		o := a.ops.at(i)
		if o.start < first.start {
			first = o
		}
		if o.end > last.end {
			last = o
		}
		if o.outcome == Served {
			served = plus(served, o.amount)
		}
		if a.termsOf(o).Hold > 0 {
			changes++
		}
	}
	a.entries = make([]entry, 0, changes)
	a.whole = span{first.start, last.end}
	a.result.From, a.result.To = a.spell(first.start), a.spell(last.end)
	hasMonths := a.Period.Months > 0 || slices.ContainsFunc(a.counters, func(c counter) bool { return c.period.Months > 0 })
	switch {
	case served > mostUnits:
		return errors.New("the amounts that were served add up to more than the limit of 2^61; count in larger units")
	case plus(last.end, -first.start) > longestHistory:
		return fmt.Errorf("%s is at %s and %s at %s, which is more than the limit of 50 years apart; correct the one that is wrong",
			a.where(first), a.result.From, a.where(last), a.result.To)
	case hasMonths && !a.Dated:
		return errors.New("periods of months need a history whose times are dates")
	}
	return nil
}

func (a *auditor) finish() {
	r := a.result
	a.tellGaps()
	a.tellViolations()
	a.tellWrongRefusals()
	r.Counters = int64(len(a.counters))
	slices.SortFunc(r.Replicas, func(x, y Replica) int { return cmp.Compare(x.Name, y.Name) })
	r.Replicas = slices.DeleteFunc(r.Replicas, func(replica Replica) bool { return replica.Spends.Requested.Count == 0 })
	for i := range r.Replicas {
		s := &r.Replicas[i].Spends
		r.Replicas[i].ShareServed = 1
		if s.Requested.Units > 0 {
			r.Replicas[i].ShareServed = float64(s.Served.Units) / float64(s.Requested.Units)
		}
	}
	switch {
	case r.Oversold == 0:
		r.Verdict = sim.Pass
	case !a.hasSureBreak:
		r.Verdict = sim.Inconclusive
	default:
		r.Verdict = sim.Fail
	}
}

// plus saturates, as an operation that was not served may have any amount, and a hold any length.
func plus[T ~int64](a, b T) T {
	switch sum := a + b; {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return math.MinInt64
	default:
		return sum
	}
}

// firstOf keeps the least of some values as they come, in memory that does not grow with them.
func firstOf[T any](kept []T, next T, count int, compare func(a, b T) int) []T {
	if len(kept) == count && compare(next, kept[count-1]) >= 0 {
		return kept
	}
	place, _ := slices.BinarySearchFunc(kept, next, compare)
	return slices.Insert(kept[:min(len(kept), count-1)], place, next)
}
