package member

import (
	"errors"
	"fmt"
	"time"
)

// Kind is what a [Request] asks for.
type Kind uint8

// The kinds. The first two are stored in receipts.
const (
	Spend Kind = iota
	Deposit
	Status
	Drain // is answered when the drain has begun
	Remove
	ForceRemove
	Settle       // keeps Amount of the hold that has Key
	Basket       // serves all of Lines, or none
	List         // gives Amount counters whose names start with Name, after the name After
	ListStranded // likewise
)

// Request is a call of the member, and then its result. Package mesh says what the fields mean.
type Request struct {
	Kind Kind
	// Name is the counter's, or that of the member to remove.
	Name   string
	Amount int64
	Key    string

	Hold   time.Duration
	UpTo   bool
	Limit  int64
	Period Period
	Lines  []Request // spends, none with UpTo, and no two with one key
	After  string

	// Caller is the host's own.
	Caller any
	Result

	arrived time.Duration
	basket  uint64     // of a line: see [terms]
	repeats []*Request // under the same key, which came while this one waited
	single  single
}

// Result is how a request ended.
type Result struct {
	Err error
	// Taken is the units of a spend or a deposit, or those that a settlement has kept.
	Taken int64
	// Replayed says that this is the answer to an earlier request under the same key.
	Replayed bool
	// Unheard names the peers that may have had news against an [ErrSoldOut].
	Unheard []string
	// Line is the one for which a basket was refused, counted from 1, or 0 if no one line is to blame.
	Line int

	// Value and Local answer a Status, and Rows and Next a list.
	Value, Local int64
	Rows         []Row
	Next         string
}

// lines yields those of a basket, or else the request itself.
func (r *Request) lines(yield func(*Request) bool) {
	if r.Kind != Basket {
		yield(r)
	}
	for i := range r.Lines {
		if !yield(&r.Lines[i]) {
			return
		}
	}
}

// Request takes a request, which a later Commit hands back within the timeout, whatever it has waited for.
func (m *Member) Request(r *Request) {
	r.arrived = m.round.now
	bindLines(r)
	m.take(r)
}

func (m *Member) take(r *Request) {
	// A stored key has had its answer, even if the folder proves an old one.
	if m.round.halted != nil || m.answerRepeat(r) {
		return
	}
	switch {
	case r.Kind == Remove || r.Kind == ForceRemove:
		m.answer(r, m.remove(r.Name, r.Kind == ForceRemove))
	case !m.admission.serves:
		m.admission.early.Push(r)
		m.peers.hurry(m.peers.others())
	case r.Kind == Drain:
		m.answer(r, m.drain())
	case r.Kind == Status:
		r.Value, r.Local = m.counters.status(idAt(r.Name, r.Period, m.folder.Clock))
		m.answer(r, nil)
	case r.Kind == List:
		r.Rows, r.Next = m.counters.list(r.Name, r.After, int(r.Amount), m.counters.statusRows)
		m.answer(r, nil)
	case r.Kind == ListStranded:
		r.Rows, r.Next = m.counters.list(r.Name, r.After, int(r.Amount), m.counters.strandedRows)
		m.answer(r, nil)
	case r.Kind == Deposit && r.Key != "" && !m.folder.draining():
		m.keys.await(r)
		m.deposits.begin(r)
	default:
		m.keys.await(r)
		m.submit(r)
	}
}

// submit begins a change of counters, if the member may take it. One that can be served at once
// then ends before the next begins, so nothing sees a part of it.
func (m *Member) submit(r *Request) {
	if err := m.checkRoom(r); err != nil {
		m.refuse(r, err)
		return
	}
	m.sales.begin(r)
	m.finishEnded()
}

func (m *Member) checkRoom(r *Request) error {
	if r.Kind == Settle {
		return nil
	}
	if m.folder.draining() {
		return ErrDraining
	}
	holds := len(m.holds.byKey)
	for line := range r.lines {
		if line.Hold > 0 {
			holds++
		}
		if line.Hold > 0 && holds > m.MaxHolds {
			return fmt.Errorf("%w: the member has %d open holds, which is its limit", ErrUnavailable, len(m.holds.byKey))
		}
		mayAddCounter := line.Kind == Deposit || line.Period != 0
		if mayAddCounter && !m.counters.hasRoomFor(idAt(line.Name, line.Period, m.folder.Clock)) {
			return m.overLimit()
		}
	}
	return nil
}

func (m *Member) overLimit() error {
	m.totals.OverLimit++
	if isPowerOfTwo(m.totals.OverLimit) {
		m.Logger.Warn("refused a new counter, as the member is at its limit of counters", "limit", m.MaxCounters, "total", m.totals.OverLimit)
	}
	return fmt.Errorf("%w: the member has %d counters", ErrLimit, len(m.counters.stocked))
}

// decideDeposit ends a keyed deposit: with an earlier credit of its key, with an error, or else by making it.
func (m *Member) decideDeposit(r *Request, credited *note, err error) {
	switch {
	case credited != nil:
		replay(r, r, credited.receipt())
		if r.Replayed {
			m.totals.Repeats++
		}
		m.finish(r)
	case err != nil:
		m.refuse(r, err)
	default:
		m.submit(r)
	}
}

func (m *Member) refuse(r *Request, err error) {
	r.Err = err
	m.finish(r)
}

func (m *Member) finishEnded() {
	for _, r := range m.sales.advance() {
		m.finish(r)
	}
}

// finish ends a change of counters. A final answer goes into the same write, under its keys. Sold out
// is final too, or a slow first attempt could be charged after its retry was refused.
func (m *Member) finish(r *Request) {
	isSoldOut := errors.Is(r.Err, ErrSoldOut)
	isFinal := r.Err == nil || isSoldOut
	for line := range r.lines {
		if line.Key != "" {
			delete(m.keys.waiting, line.Key)
		}
		if line.Key != "" && isFinal && !r.Replayed && r.Kind != Settle {
			final := receiptOf(line)
			final.soldOut = isSoldOut
			m.keys.receipts.put(line.Key, final.encode())
		}
	}
	if r.Kind == Deposit && r.Key != "" {
		m.deposits.end(r)
	}
	if !r.Replayed {
		m.totals.count(r)
	}
	m.answers = append(m.answers, r)
	for _, repeat := range r.repeats {
		repeat.Result = r.Result
		if isFinal {
			repeat.Replayed = true
			m.totals.Repeats++
		}
		m.answers = append(m.answers, repeat)
	}
	r.repeats = nil
}

func (m *Member) answer(r *Request, err error) {
	r.Err = err
	m.answers = append(m.answers, r)
}
