package member

import (
	"fmt"
	"slices"
)

var errKeyWaits = fmt.Errorf("%w: another request waits under the same key", ErrUnavailable)

func (k *keys) await(r *Request) {
	for line := range r.lines {
		if line.Key != "" {
			k.waiting[line.Key] = r
		}
	}
}

func isSameRequest(a, b *Request) bool {
	return orderOf(a) == orderOf(b) && a.Key == b.Key && slices.EqualFunc(a.Lines, b.Lines, func(x, y Request) bool { return isSameRequest(&x, &y) })
}

// answerRepeat deals with a request that has a key which has come before, and reports whether it has.
func (m *Member) answerRepeat(r *Request) bool {
	var known, unknown int
	for line := range r.lines {
		if line.Key == "" {
			continue
		}
		if first := m.keys.waiting[line.Key]; first != nil {
			m.joinOrRefuse(r, first)
			return true
		}
		if r.Kind == Settle {
			return m.answerSettled(r)
		}
		earlier, found := m.receiptFor(line)
		if found {
			known++
			replay(r, line, earlier)
		} else {
			unknown++
		}
	}
	if known == 0 {
		return m.round.halted != nil
	}
	if unknown > 0 {
		r.Result = Result{Err: ErrKeyReused}
	}
	if r.Replayed {
		m.totals.Repeats++
	}
	m.answer(r, r.Err)
	return true
}

func (m *Member) joinOrRefuse(r, first *Request) {
	if isSameRequest(first, r) {
		first.repeats = append(first.repeats, r)
	} else {
		m.answer(r, errKeyWaits)
	}
}

func (m *Member) receiptFor(line *Request) (_ receipt, found bool) {
	if h := m.holds.named(line.Key); h != nil {
		return h.receipt, true
	}
	earlier, found, err := m.keys.find(line.Key)
	if err != nil {
		m.round.halt(err)
	}
	if !found && line.Kind == Deposit {
		n := m.deposits.noteOf(line.Key)
		return n.receipt(), n.Credited
	}
	return earlier, found
}

// replay gives a request the result that the key of one of its lines has had. Those of all lines must agree.
func replay(r, line *Request, earlier receipt) {
	result := Result{Replayed: true, Taken: earlier.Taken}
	if earlier.soldOut {
		result = Result{Replayed: true, Err: ErrSoldOut}
	}
	isFirst := !r.Replayed && r.Err == nil
	if earlier.order != orderOf(line) || !isFirst && r.Err != result.Err { //nolint:errorlint // both are bare
		result = Result{Err: ErrKeyReused}
	}
	r.Result = result
}

// answerSettled answers a settlement unless its hold is open.
func (m *Member) answerSettled(r *Request) bool {
	if m.holds.named(r.Key) != nil {
		return false
	}
	earlier, found := m.receiptFor(r)
	switch {
	case !found && !m.admission.serves:
		return false
	case !found || !earlier.IsHold || earlier.soldOut:
		r.Err = ErrNoHold
	case !earlier.IsSettled:
		r.Err = ErrExpired
	case earlier.Asked != r.Amount:
		r.Err = fmt.Errorf("%w: the hold was settled for %d", ErrKeyReused, earlier.Asked)
	default:
		r.Result = Result{Replayed: true, Taken: earlier.Kept}
		m.totals.Repeats++
	}
	m.answer(r, r.Err)
	return true
}
