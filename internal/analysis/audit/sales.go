package audit

import (
	"container/heap"
	"time"

	"github.com/escrowsim/escrowsim/sim"
)

// sale is what became of an order's units, or would have if it had been served.
type sale struct {
	// taken is more than the order's amount if its settlement was for more.
	taken, kept int64
	// returns is when the rest comes back.
	returns time.Duration
}

// saleOf takes a hold that was refused for one that would have been kept, as nothing tells otherwise.
func (a *auditor) saleOf(i int32) sale {
	o := a.ops.at(i)
	lasts := a.termsOf(o).Hold
	switch settlement := a.settlementOf(i); {
	case settlement != nil && (settlement.outcome == Served || lasts == 0):
		return sale{max(o.amount, settlement.amount), settlement.amount, max(o.start, settlement.start)}
	case lasts > 0 && o.outcome == Served:
		return sale{o.amount, 0, plus(o.start, lasts)}
	}
	return sale{o.amount, o.amount, o.start}
}

// ordersOf returns the orders and deposits of an account as they arrived, each by its index.
func (a *auditor) ordersOf(c *account) []entry {
	orders := a.entries[:0]
	for _, i := range c.members {
		if o := a.ops.at(i); o.is(isOrder) && a.saleOf(i).taken > 0 {
			orders = append(orders, entry{o.start, int64(i)})
		}
	}
	sortByTime(orders, lowestFirst)
	return orders
}

// countSales sets what clients got beside what they would have got from the ideal counter of [sim.Sales].
func (a *auditor) countSales(c *account) {
	periods := a.calendarOf(c)
	allowance := a.allowance(c)
	var period span
	var change int64 // of the ideal counter, in this period
	var held returns
	for _, arrival := range a.ordersOf(c) {
		o := a.ops.at(int32(arrival.n))
		if !period.has(o.start) {
			period = periods.around(o.start)
			change = 0
			held = held[:0]
		}
		if a.termsOf(o).Type == Deposit {
			change += o.amount
			continue
		}
		for len(held) > 0 && held[0].at <= o.start {
			change += held[0].n
			heap.Pop(&held)
		}
		s := a.saleOf(int32(arrival.n))
		a.countOrder(o, s)
		if s.taken > allowance(o)+change {
			continue
		}
		change -= s.taken
		if s.kept < s.taken {
			held = append(held, entry{s.returns, s.taken - s.kept})
			heap.Fix(&held, len(held)-1)
		}
		if s.kept > 0 {
			count(&a.result.Ideal, s.kept)
			a.result.Lost.Count++
			a.result.Lost.Units = plus(a.result.Lost.Units, s.kept)
		}
	}
}

func (a *auditor) countOrder(o *op, s sale) {
	r := a.result
	r.Spends.count(o.outcome, s.taken)
	r.Replicas[a.termsOf(o).replica].Spends.count(o.outcome, s.taken)
	if o.outcome != Served {
		return
	}
	r.Released += s.taken - s.kept
	if s.kept > 0 {
		r.Lost.Count--
		r.Lost.Units -= s.kept
	}
}

// returns is a heap of units that come back, the earliest first.
type returns []entry

func (r returns) Len() int           { return len(r) }
func (r returns) Less(i, j int) bool { return r[i].at < r[j].at }
func (r returns) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }
func (r *returns) Push(e any)        { *r = append(*r, e.(entry)) }

// Pop returns nothing, since an entry in an interface would cost an allocation.
func (r *returns) Pop() any {
	*r = (*r)[:len(*r)-1]
	return nil
}

// countAttempts also sums up the waits. It leaves out that of an order with no answer and no end, as nothing says how long its client waited.
func (a *auditor) countAttempts() {
	waits := a.entries[:0]
	isJudged := make([]bool, len(a.counters))
	for _, c := range a.accounts {
		isJudged[c.counter] = true
	}
	for i := range a.ops.len() {
		o := a.ops.at(i)
		if a.termsOf(o).Type != Spend || !isJudged[o.counter] {
			continue
		}
		if o.is(isAnswer) {
			a.result.Attempts++
		}
		if o.is(isOrder) && (o.outcome != Unknown || o.end > o.start) {
			waits = append(waits, entry{at: o.end - o.start})
		}
	}
	sortByTime(waits, byTime)
	a.result.Answer = Percentiles(len(waits), func(rank int) time.Duration { return waits[rank].at })
}

// Percentiles returns the figures of so many waits, given each by its rank from 0.
func Percentiles(count int, wait func(rank int) time.Duration) sim.Latency {
	if count == 0 {
		return sim.Latency{}
	}
	ms := func(percent int64) float64 {
		return float64(wait(int((int64(count)*percent+99)/100-1))) / float64(time.Millisecond)
	}
	return sim.Latency{P50: ms(50), P99: ms(99), Max: ms(100)}
}
