package audit

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
)

// joiner gives each operation its roles, by what else has come under its key.
type joiner struct {
	*auditor
	// keyed has the operations with a key, in order of its hash, which stands in place of a time.
	keyed []entry
	// Of the present key: all its operations, and those that are effects.
	group, effects []int32

	joined  int64
	repeats []repeat
}

func (a *auditor) joinRepeats(ctx context.Context) error {
	j := &joiner{auditor: a, keyed: a.entries[:0]}
	for i := range a.ops.len() {
		o := a.ops.at(i)
		if o.keyHash() == (keyHash{}) {
			j.takeAlone(o)
		} else {
			j.keyed = append(j.keyed, entry{time.Duration(o.key), int64(o.keyMore)<<32 | int64(i)})
		}
	}
	sortByTime(j.keyed, lowestFirst)
	for same := range runs(j.keyed, func(x, y entry) bool { return x.at == y.at && x.n>>32 == y.n>>32 }) {
		if len(same) == 1 {
			j.takeAlone(a.ops.at(int32(same[0].n)))
			continue
		}
		if err := cmp.Or(ctx.Err(), j.join(same)); err != nil {
			return err
		}
	}
	j.tellRepeats()
	if j.joined > 0 {
		a.result.Notes = append(a.result.Notes, figures.Grouped.Sprintf(
			"served spends that have an earlier one's key and replica, and count as that one: %d; if the column is no idempotency key, add --columns key=", j.joined))
	}
	return nil
}

// runs yields the stretches of a list whose neighbours are alike.
func runs[T any](list []T, alike func(x, y T) bool) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for rest := list; len(rest) > 0; {
			length := 1
			for length < len(rest) && alike(rest[0], rest[length]) {
				length++
			}
			if !yield(rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}

// takeAlone is for an operation that shares its key with none. If it is replayed, it took effect before the history.
func (j *joiner) takeAlone(o *op) {
	j.result.Operations++
	switch t := j.termsOf(o); {
	case t.Replay == Replayed:
	case t.Type == Settle && o.outcome == Served:
		j.takeStray(o)
	case t.Type == Deposit && o.outcome != Served:
		o.role |= effectIf(o.outcome == Unknown)
	case t.Type != Settle:
		o.role |= isOrder | effectIf(o.outcome <= Unknown)
	}
}

func effectIf(is bool) role {
	if is {
		return isEffect
	}
	return 0
}

// join takes the operations under one key. Those of different types or counters are apart, as the lines of a basket may share one.
func (j *joiner) join(same []entry) error {
	j.group = j.group[:0]
	for _, e := range same {
		j.group = append(j.group, int32(e.n))
	}
	slices.SortFunc(j.group, func(x, y int32) int {
		p, q := j.ops.at(x), j.ops.at(y)
		s, t := j.termsOf(p), j.termsOf(q)
		return cmp.Or(cmp.Compare(s.Type, t.Type), cmp.Compare(p.counter, q.counter), cmp.Compare(s.replica, t.replica), cmp.Compare(p.start, q.start), cmp.Compare(x, y))
	})
	j.effects = j.effects[:0]
	for attempts := range runs(j.group, j.isSameOrder) {
		for atOne := range runs(attempts, j.isSameReplica) {
			j.joinAtReplica(atOne)
		}
		j.confirm(attempts)
	}
	if err := j.matchSettlements(); err != nil {
		return err
	}
	for attempts := range runs(j.group, j.isSameOrder) {
		if j.termsOf(j.ops.at(attempts[0])).Type != Settle {
			j.markOrders(attempts)
			j.findRepeat(attempts)
		}
	}
	return nil
}

func (j *joiner) isSameOrder(x, y int32) bool {
	p, q := j.ops.at(x), j.ops.at(y)
	return p.counter == q.counter && j.termsOf(p).Type == j.termsOf(q).Type
}

func (j *joiner) isSameReplica(x, y int32) bool {
	return j.termsOf(j.ops.at(x)).replica == j.termsOf(j.ops.at(y)).replica
}

// joinAtReplica makes one effect of the attempts at one replica, from the first that may have taken effect to the first answer
// that says so. It makes another where a log shows that the key was forgotten, and for a deposit wherever it may have been.
func (j *joiner) joinAtReplica(attempts []int32) {
	var served, unsure *op
	before := len(j.effects)
	for _, i := range attempts {
		o := j.ops.at(i)
		t := j.termsOf(o)
		mayBeNew := served == nil || t.Replay == NotReplayed && (o.outcome == Served || t.Type == Deposit) || t.Type == Deposit && o.amount != served.amount
		switch {
		case t.Replay == Replayed && o.outcome == Served, o.outcome > SoldOut:
		case o.outcome == SoldOut:
			if unsure != nil && t.Type == Spend && o.start >= unsure.end { // a key that had been served would have been found
				unsure.role &^= isEffect
				unsure = nil
			}
		case !mayBeNew && o.outcome == Served:
			served.end = min(served.end, o.end)
			if t.Type == Spend {
				j.joined++
			}
		case !mayBeNew:
		case o.outcome == Unknown && unsure != nil && (o.amount == unsure.amount || t.Type == Spend):
			unsure.end = max(unsure.end, o.end)
		case o.outcome == Unknown:
			unsure = o
			o.role |= isEffect
		default:
			if unsure != nil && (o.amount == unsure.amount || t.Type != Deposit) {
				o.start = unsure.start
				unsure.role &^= isEffect
			}
			served, unsure = o, nil
			o.role |= isEffect
		}
	}
	for _, i := range attempts {
		if j.ops.at(i).is(isEffect) {
			j.effects = append(j.effects, i)
		}
	}
	j.result.Operations += int64(max(len(j.effects)-before, 1))
}

// confirm lets a replayed answer show that an attempt with no answer was served. Any replica may replay a deposit.
func (j *joiner) confirm(attempts []int32) {
	if j.termsOf(j.ops.at(attempts[0])).Type == Deposit {
		j.confirmAmong(attempts)
		return
	}
	for atOne := range runs(attempts, j.isSameReplica) {
		j.confirmAmong(atOne)
	}
}

func (j *joiner) confirmAmong(attempts []int32) {
	var unsure, replay *op
	for _, i := range attempts {
		switch o := j.ops.at(i); {
		case o.is(isEffect) && o.outcome == Served:
			return
		case o.is(isEffect) && (unsure == nil || o.start < unsure.start):
			unsure = o
		case o.outcome == Served && (replay == nil || o.end < replay.end):
			replay = o
		}
	}
	if unsure != nil && replay != nil && replay.end >= unsure.start {
		unsure.outcome = Served
		unsure.end = replay.end
		unsure.amount = replay.amount // which is less, if it asked for as much as there was
		unsure.row = replay.row
	}
}

// markOrders makes one order of a client's attempts at all replicas. A key that a replica served anew is a further order.
func (j *joiner) markOrders(attempts []int32) {
	const none = -1
	first, last, decisive := int32(none), int32(none), int32(none)
	for atOne := range runs(attempts, j.isSameReplica) {
		hasServed := false
		for _, i := range atOne {
			o := j.ops.at(i)
			isServed := o.is(isEffect) && o.outcome == Served
			switch {
			case j.termsOf(o).Replay == Replayed:
				continue
			case isServed && hasServed:
				o.role |= isOrder
				continue
			}
			hasServed = hasServed || isServed
			if first == none || o.start < j.ops.at(first).start {
				first = i
			}
			if last == none || o.end >= j.ops.at(last).end {
				last = i
			}
			if o.is(isEffect) && (decisive == none || j.decides(i, decisive)) {
				decisive = i
			}
		}
	}
	switch {
	case first == none:
	case j.termsOf(j.ops.at(first)).Type == Spend && decisive == none:
		j.markOrder(first, last, last)
	case j.termsOf(j.ops.at(first)).Type == Spend && j.ops.at(decisive).outcome == Unknown:
		j.markOrder(first, last, decisive)
	case decisive != none && j.ops.at(decisive).outcome == Served:
		j.markOrder(first, decisive, decisive)
	}
}

// decides reports that one effect stands for an order rather than another: it was served, sold more, or was answered sooner.
func (j *joiner) decides(x, y int32) bool {
	p, q := j.ops.at(x), j.ops.at(y)
	return cmp.Or(cmp.Compare(p.outcome, q.outcome), cmp.Compare(j.saleOf(y).kept, j.saleOf(x).kept), cmp.Compare(p.end, q.end)) < 0
}

// markOrder takes the attempts at which an order arrived and ended, and the one that has its outcome.
func (j *joiner) markOrder(first, last, decisive int32) {
	order := *j.ops.at(decisive)
	arrival, end := j.ops.at(first), j.ops.at(last).end
	if order.start == arrival.start && order.end == end && j.isSameReplica(first, decisive) {
		j.ops.at(decisive).role |= isOrder
		return
	}
	order.start, order.end = arrival.start, end
	order.terms = arrival.terms
	order.role = isOrder
	made := j.ops.add(order)
	if j.settlementOf(decisive) != nil {
		j.settle(made, j.settlements[decisive]-1)
	}
}
