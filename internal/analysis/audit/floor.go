package audit

import (
	"cmp"
	"slices"
	"time"
)

// lenientBook has credits as early as they can have come, and only the debits that surely came, as late as they can have.
type lenientBook struct {
	book
	// first is what each period begins with above the floor. A quota has the highest limit that was named in it, by its start.
	first  int64
	limits map[time.Duration]int64
	// straddling is the debits that any of several periods may have paid.
	straddling []debit
}

type debit struct {
	from, to time.Duration
	units    int64
	cause    *op
}

// longestWait is how long after its last sign a request with no answer may still bring its limit to a quota.
const longestWait = time.Minute

// breakage is the first moment at which an account was below its floor.
type breakage struct {
	*account
	at time.Duration
}

func (a *auditor) checkFloor(c *account) {
	b := a.readLeniently(c, nil)
	sortByTime(b.changes, highestFirst)
	var period span
	var value, lowest, oversold int64
	for _, change := range b.changes {
		if !period.has(change.at) {
			period = b.around(change.at)
			value = b.opening(period)
			lowest = 0
		}
		value = plus(value, change.n)
		if change.n > 0 || value >= lowest {
			continue
		}
		if oversold == 0 {
			a.result.CountersOversold++
			a.hasSureBreak = a.hasSureBreak || a.isSure(breakage{c, change.at})
			a.breaks = firstOf(a.breaks, breakage{c, change.at}, mostListed, func(x, y breakage) int {
				return cmp.Or(cmp.Compare(x.at, y.at), cmp.Compare(a.counters[x.counter].name, a.counters[y.counter].name))
			})
		}
		oversold = plus(oversold, lowest-value)
		lowest = value
	}
	a.result.Oversold = plus(a.result.Oversold, oversold)
	a.entries = b.changes
}

func (a *auditor) readLeniently(c *account, watch func(entry, *op)) *lenientBook {
	b := &lenientBook{book: a.newBook(c)}
	b.watch = watch
	if a.isQuota(c) {
		b.limits = map[time.Duration]int64{}
	} else {
		b.first = a.firstValue(c) - a.Floor
	}
	for _, i := range c.members {
		o := a.ops.at(i)
		t := a.termsOf(o)
		settlement := a.settlementOf(i)
		b.noteLimit(t.Limit, o)
		if settlement != nil && settlement.amount > o.amount { // the rest is taken in the period of the settlement
			b.noteLimit(t.Limit, settlement)
		}
		switch {
		case !o.is(isEffect):
		case t.Type == Deposit:
			b.spread(o.start, o.amount, o.start, o.end, o)
		case t.Hold > 0 || settlement != nil:
			b.enterHold(o, t.Hold, settlement)
		case o.outcome == Served:
			b.take(debit{o.start, o.end, o.amount, o})
		}
	}
	b.sumLasting()
	b.payStraddling()
	return b
}

// noteLimit also takes the limit of a spend that was refused, since a quota grows as soon as it hears of one.
func (b *lenientBook) noteLimit(limit int64, o *op) {
	if b.limits == nil {
		return
	}
	until := o.end
	if o.outcome == Unknown {
		until = plus(until, longestWait)
	}
	periods, _ := b.periodsOf(o.start, until)
	for _, p := range periods {
		b.limits[p.start] = max(b.limits[p.start], limit)
	}
}

func (b *lenientBook) opening(p span) int64 { return plus(b.first+b.limits[p.start], b.carriedInto(p)) }

// take enters a debit that was served.
func (b *lenientBook) take(d debit) {
	if _, isSure := b.onlyPeriod(d.from, d.to); isSure {
		b.enter(plus(d.to, b.skew), -d.units, d.cause)
	} else {
		b.straddling = append(b.straddling, d)
	}
}

// enterHold counts what was surely kept for good, and the rest for as long as it was surely held.
func (b *lenientBook) enterHold(hold *op, lasts time.Duration, settlement *op) {
	var kept int64
	if settlement != nil && settlement.outcome == Served {
		kept = min(settlement.amount, hold.amount)
		b.take(debit{settlement.start, settlement.end, settlement.amount - kept, settlement})
	}
	period, isSure := b.onlyPeriod(hold.start, hold.end)
	switch {
	case hold.outcome == Unknown && kept > 0: // only its settlement shows that it was served
		b.take(debit{hold.start, max(hold.start, settlement.end), kept, settlement})
		return
	case hold.outcome == Unknown:
		return
	case !isSure:
		b.take(debit{hold.start, hold.end, kept, hold})
		return
	}
	taken := plus(hold.end, b.skew)
	b.enter(taken, -hold.amount, hold)
	giveBack := func(at time.Duration, units int64, cause *op) {
		if plus(at, -b.skew) < period.end { // or else the units have ended with their period
			b.enter(min(max(at, taken), period.end-1), units, cause)
		}
	}
	expiry := plus(hold.start, lasts)
	left := hold.amount
	if settlement != nil && (lasts == 0 || settlement.start < expiry) {
		left = min(settlement.amount, hold.amount)
		giveBack(settlement.start, hold.amount-left, settlement)
	}
	if lasts == 0 {
		return
	}
	giveBack(expiry, left-kept, hold)
	// A service that honours a settlement after the expiry may have had those units back meanwhile.
	if kept > 0 && settlement.end > max(expiry, hold.end) && period.has(plus(settlement.end, b.skew)) {
		giveBack(expiry, kept, hold)
		b.enter(plus(settlement.end, b.skew), -kept, settlement)
	}
}

// payStraddling lets each such debit take what its earlier periods have left at their ends, and enters the rest in its last.
// Those that end first choose first, and take from the earliest period, which leaves most for the others.
func (b *lenientBook) payStraddling() {
	if len(b.straddling) == 0 {
		return
	}
	net := map[time.Duration]int64{}
	for _, change := range b.changes {
		start := b.around(change.at).start
		net[start] = plus(net[start], change.n)
	}
	slices.SortFunc(b.straddling, func(x, y debit) int { return cmp.Or(cmp.Compare(x.to, y.to), cmp.Compare(x.cause.row, y.cause.row)) })
	for _, d := range b.straddling {
		periods, isWhole := b.periodsOf(d.from, d.to)
		if !isWhole {
			continue
		}
		last := len(periods) - 1
		for _, p := range periods[:last] {
			paid := min(max(plus(b.opening(p), net[p.start]), 0), d.units)
			net[p.start] -= paid
			d.units -= paid
		}
		net[periods[last].start] -= d.units
		b.enter(plus(d.to, b.skew), -d.units, d.cause)
	}
}
