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
)

// Request is a call of the member, and then its result.
type Request struct {
	Kind Kind
	// Name is the counter's, or that of the member to remove.
	Name   string
	Amount int64
	Key    string
	// Caller is the host's own.
	Caller any

	Result

	arrived time.Duration
	repeats []*Request // under the same key, which came while this one waited
	// When its replica found it sold out: the peers that had spoken of the counter, and those whose links had timed out.
	heard, timedOut slots
}

// Result is how a request ended.
type Result struct {
	Err error
	// Replayed says that this is the answer to an earlier request under the same key.
	Replayed bool
	// Unheard names the peers that may have had news against an [ErrSoldOut].
	Unheard []string
	// Value and Local answer a Status.
	Value, Local int64
}

var (
	errKeyWaits = fmt.Errorf("%w: another request waits under the same key", ErrUnavailable)
	errBehind   = fmt.Errorf("%w: the member has yet to take in its peers' news", ErrUnavailable)
)

// Request takes a request, which a later Commit hands back within the timeout, whatever it has waited for.
func (m *Member) Request(r *Request) {
	r.arrived = m.round.now
	m.take(r)
}

func (m *Member) take(r *Request) {
	if m.round.halted != nil {
		return
	}
	// A stored key has had its answer, even if the folder proves an old one.
	if r.Key != "" && m.answerRepeat(r) {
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
		status := m.counters.status(r.Name)
		r.Result = Result{Value: status.Value, Local: status.Balance}
		m.answer(r, nil)
	case r.Key == "":
		m.submit(r)
	case r.Kind == Deposit && !m.folder.draining():
		m.keys.waiting[r.Key] = r
		m.deposits.begin(r)
	default:
		m.keys.waiting[r.Key] = r
		m.submit(r)
	}
}

// answerRepeat deals with a request whose key has come before, and reports whether it has.
func (m *Member) answerRepeat(r *Request) bool {
	if first := m.keys.waiting[r.Key]; first != nil {
		if orderOf(first) == orderOf(r) {
			first.repeats = append(first.repeats, r)
		} else {
			m.answer(r, errKeyWaits)
		}
		return true
	}
	earlier, found, err := m.keys.find(r.Key)
	if err != nil {
		m.round.halt(err)
		return true
	}
	if !found && r.Kind == Deposit {
		n := m.deposits.noteOf(r.Key)
		earlier, found = receipt{order: n.order}, n.Credited
	}
	if found {
		m.replay(r, earlier)
		m.answer(r, r.Err)
	}
	return found
}

// replay gives a request the result that its key has had.
func (m *Member) replay(r *Request, earlier receipt) {
	if earlier.order != orderOf(r) {
		r.Err = ErrKeyReused
		return
	}
	m.totals.Repeats++
	r.Result = Result{Replayed: true}
	if earlier.soldOut {
		r.Err = ErrSoldOut
	}
}

// submit gives a spend or a deposit to its counter, if the member may take it.
func (m *Member) submit(r *Request) {
	switch {
	case m.folder.draining():
		m.refuse(r, ErrDraining)
	case r.Kind == Deposit && !m.counters.hasRoomFor(r.Name):
		m.totals.OverLimit++
		if isPowerOfTwo(m.totals.OverLimit) {
			m.Logger.Warn("refused a deposit in a new counter, as the member is at its limit of counters", "limit", m.MaxCounters, "total", m.totals.OverLimit)
		}
		m.refuse(r, fmt.Errorf("%w: the member has %d counters", ErrLimit, len(m.counters.stocked)))
	default:
		m.counters.submit(r)
	}
}

// decideDeposit ends a keyed deposit: with an earlier credit of its key, with an error, or else by making it.
func (m *Member) decideDeposit(r *Request, credited *note, err error) {
	switch {
	case credited != nil:
		m.replay(r, receipt{order: credited.order})
		m.finish(r)
	case err != nil:
		m.refuse(r, err)
	default:
		m.submit(r)
		m.finishEnded()
	}
}

func (m *Member) refuse(r *Request, err error) {
	r.Err = err
	m.finish(r)
}

// finishEnded finishes the requests that their counters have answered.
func (m *Member) finishEnded() {
	for _, r := range m.counters.takeEnded() {
		if errors.Is(r.Err, ErrSoldOut) {
			m.reviewSoldOut(r)
		}
		m.finish(r)
	}
}

// reviewSoldOut lets a replica's verdict stand only if no peer that can be heard may have overdue
// news of the counter. A replica cannot tell such a peer from one that is down.
func (m *Member) reviewSoldOut(r *Request) {
	p := &m.peers
	if m.cluster.peers&p.working&^p.caughtUp&^r.heard != 0 {
		r.Err = errBehind
		return
	}
	r.Unheard = p.names(m.cluster.peers & (^p.working | ^p.caughtUp | r.timedOut))
}

// finish ends a spend or a deposit. A final answer goes into the same write as its change, under its
// key. Sold out is final too, or a slow first attempt could be charged after its retry was refused.
func (m *Member) finish(r *Request) {
	if r.Key != "" {
		delete(m.keys.waiting, r.Key)
		m.deposits.end(r)
	}
	isSoldOut := errors.Is(r.Err, ErrSoldOut)
	if r.Key != "" && !r.Replayed && (r.Err == nil || isSoldOut) {
		final := receipt{orderOf(r), isSoldOut}
		m.keys.receipts.put(r.Key, final.encode())
	}
	if !r.Replayed {
		m.totals.count(r)
	}
	m.answers = append(m.answers, r)
	for _, repeat := range r.repeats {
		repeat.Result = r.Result
		if r.Err == nil || isSoldOut {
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
