package audit

import (
	"slices"
	"time"
)

// account is one counter or quota, with its operations.
type account struct {
	counter int32
	// members are the indexes of its spends and deposits.
	members []int32
}

// sortByCounter takes one pass that counts, and one that places.
func (a *auditor) sortByCounter() []account {
	counts := make([]int32, len(a.counters))
	isMember := func(o *op) bool { return a.termsOf(o).Type != Settle }
	for i := range a.ops.len() {
		if o := a.ops.at(i); isMember(o) {
			counts[o.counter]++
		}
	}
	all := make([]account, len(a.counters))
	room := make([]int32, a.ops.len())
	for i, count := range counts {
		all[i] = account{int32(i), room[:0:count]}
		room = room[count:]
	}
	for i := range a.ops.len() {
		if o := a.ops.at(i); isMember(o) {
			all[o.counter].members = append(all[o.counter].members, i)
		}
	}
	return all
}

func (a *auditor) isQuota(c *account) bool { return a.counters[c.counter].period != Period{} }

func (a *auditor) firstValue(c *account) int64 {
	if a.First == nil {
		return 0
	}
	return a.First(a.counters[c.counter].name)
}

// allowance returns what an order finds in a period in which nothing has happened yet.
func (a *auditor) allowance(c *account) func(order *op) int64 {
	if a.isQuota(c) {
		return func(order *op) int64 { return a.termsOf(order).Limit }
	}
	above := a.firstValue(c) - a.Floor
	return func(*op) int64 { return above }
}

// book is the changes of an account, under one reading of what its history leaves open.
type book struct {
	*calendar
	skew    time.Duration
	changes []entry
	// lasting is the changes that may come in any period after that of their time. Once the book is closed, each has the sum so far.
	lasting []entry
	// watch, if set, is told of each change.
	watch   func(change entry, cause *op)
	periods []span
}

func (a *auditor) newBook(c *account) book {
	return book{calendar: a.calendarOf(c), skew: a.Skew, changes: a.entries[:0]}
}

func (b *book) enter(at time.Duration, units int64, cause *op) {
	if units == 0 {
		return
	}
	b.changes = append(b.changes, entry{at, units})
	if b.watch != nil {
		b.watch(entry{at, units}, cause)
	}
}

// periodsOf returns those in which something may have happened that clocks put between two times. The slice is good until the next call.
func (b *book) periodsOf(from, to time.Duration) (_ []span, isWhole bool) {
	b.periods, isWhole = b.touched(b.periods[:0], plus(from, -b.skew), plus(to, b.skew))
	return b.periods, isWhole
}

// onlyPeriod returns the period in which such a thing has surely happened, if there is one.
func (b *book) onlyPeriod(from, to time.Duration) (_ span, isSure bool) {
	p := b.around(plus(from, -b.skew))
	return p, p.has(plus(to, b.skew))
}

// spread enters a change in every period in which it may have come, as near to a time as that allows.
// One whose outcome is unknown may have come at any later time.
func (b *book) spread(at time.Duration, units int64, from, to time.Duration, cause *op) {
	periods, isWhole := b.periodsOf(from, to)
	for _, p := range periods {
		b.enter(min(max(at, p.start), p.end-1), units, cause)
	}
	if b.Period != (Period{}) && (!isWhole || cause.outcome == Unknown) {
		b.lasting = append(b.lasting, entry{periods[len(periods)-1].start, units})
	}
}

func (b *book) sumLasting() {
	slices.SortFunc(b.lasting, byTime)
	for i := 1; i < len(b.lasting); i++ {
		b.lasting[i].n = plus(b.lasting[i].n, b.lasting[i-1].n)
	}
}

// carriedInto returns the sum of the lasting changes of earlier periods.
func (b *book) carriedInto(p span) int64 {
	count, _ := slices.BinarySearchFunc(b.lasting, entry{at: p.start}, byTime)
	if count == 0 {
		return 0
	}
	return b.lasting[count-1].n
}
