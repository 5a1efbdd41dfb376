package audit

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// wrongRefusal is an answer of sold out, with the least that existed while it was open.
type wrongRefusal struct {
	*op
	existed int64
}

// checkSoldOut finds the answers of sold out that no order of the operations explains.
func (a *auditor) checkSoldOut(c *account) {
	var refusals []entry
	for _, i := range c.members {
		o := a.ops.at(i)
		if t := a.termsOf(o); o.outcome == SoldOut && o.is(isAnswer) && t.Type == Spend && t.Replay != Replayed {
			refusals = append(refusals, entry{o.end, int64(i)})
		}
	}
	if refusals == nil {
		return
	}
	sortByTime(refusals, byTime)
	b := a.readStrictly(c)
	sortByTime(b.changes, lowestFirst)
	a.entries = b.changes
	allowance := a.allowance(c)
	changes := b.changes
	var period span
	var sum lows
	for _, refusal := range refusals {
		o := a.ops.at(int32(refusal.n))
		own, isSure := b.onlyPeriod(o.start, o.end)
		if !isSure {
			continue
		}
		if own != period {
			period = own
			sum.begin(b.carriedInto(period))
		}
		for ; len(changes) > 0 && changes[0].at <= o.end; changes = changes[1:] {
			if period.has(changes[0].at) {
				sum.change(changes[0])
			}
		}
		if existed := plus(allowance(o), sum.leastSince(o.start)); existed >= max(o.amount, 1) {
			count(&a.result.WronglySoldOut.Tally, o.amount)
			a.wrong = firstOf(a.wrong, wrongRefusal{o, existed}, mostListed, func(x, y wrongRefusal) int {
				return cmp.Or(cmp.Compare(x.end, y.end), cmp.Compare(x.row, y.row))
			})
		}
	}
}

// readStrictly has debits as early as they can have come, and only the credits that surely came, as late as they can have.
func (a *auditor) readStrictly(c *account) *book {
	b := new(a.newBook(c))
	take := func(o *op, units int64) { b.spread(plus(o.start, -b.skew), -units, o.start, o.end, o) }
	give := func(from, to time.Duration, units int64, cause *op) {
		if _, isSure := b.onlyPeriod(from, to); isSure {
			b.enter(plus(to, b.skew), units, cause)
		}
	}
	for _, i := range c.members {
		o := a.ops.at(i)
		t := a.termsOf(o)
		if !o.is(isEffect) {
			continue
		}
		if t.Type == Deposit {
			if o.outcome == Served {
				give(o.start, o.end, o.amount, o)
			}
			continue
		}
		take(o, o.amount)
		switch settlement := a.settlementOf(i); {
		case settlement != nil && settlement.amount > o.amount:
			take(settlement, settlement.amount-o.amount)
		case settlement != nil && settlement.outcome == Served:
			give(o.start, max(o.end, settlement.end), o.amount-settlement.amount, settlement)
		case settlement == nil && t.Hold > 0 && o.outcome == Served:
			give(o.start, plus(o.end, t.Hold), o.amount, o)
		}
	}
	b.sumLasting()
	return b
}

// lows follows a sum through time, and knows its least since any moment. Each entry is a value, with the last
// time at which it held. It keeps only those below all later ones, so both rise, and the last is the present one.
type lows []entry

func (l *lows) begin(value int64) { *l = append((*l)[:0], entry{math.MaxInt64, value}) }

func (l *lows) change(by entry) {
	kept := *l
	present := &kept[len(kept)-1]
	present.at = by.at
	value := plus(present.n, by.n)
	for len(kept) > 0 && kept[len(kept)-1].n >= value {
		kept = kept[:len(kept)-1]
	}
	kept = append(kept, entry{math.MaxInt64, value})
	*l = kept
}

func (l lows) leastSince(t time.Duration) int64 {
	place, _ := slices.BinarySearchFunc(l, entry{at: t}, byTime)
	return l[place].n
}

func (a *auditor) tellWrongRefusals() {
	told := make([]WrongRefusal, len(a.wrong))
	for i, w := range a.wrong {
		told[i].Existed = w.existed
		a.describe(&told[i].Row, w.op)
	}
	a.result.WronglySoldOut.First = told
}
