package member

import (
	"errors"
	"fmt"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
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

	Err          error
	Value, Local int64

	repeats []*Request // under the same key, which came while this one waited
}

var (
	errNotReady = fmt.Errorf("%w: the member waits to hear from its peers", ErrUnavailable)
	errKeyWaits = fmt.Errorf("%w: another request waits under the same key", ErrUnavailable)
	errOverflow = fmt.Errorf("%w: the counter's totals would overflow", ErrLimit)
)

// Request takes a request, which a later Commit hands back.
func (m *Member) Request(r *Request) {
	switch {
	case m.halted != nil:
	case r.Kind == Remove:
		m.answer(r, m.remove(r.Name))
	case r.Key != "" && m.isRepeat(r): // a stored key has taken effect, even if the folder proves an old one
	case !m.serving():
		m.answer(r, errNotReady)
	case r.Kind == Drain:
		m.answer(r, m.drain())
	case r.Kind == Status:
		m.answer(r, m.status(r))
	default:
		if r.Key != "" {
			m.keys.waiting[r.Key] = r
		}
		m.submit(r)
	}
}

// isRepeat deals with a request whose key has come before.
func (m *Member) isRepeat(r *Request) bool {
	if first := m.keys.waiting[r.Key]; first != nil {
		if receiptOf(first) == receiptOf(r) {
			first.repeats = append(first.repeats, r)
		} else {
			m.answer(r, errKeyWaits)
		}
		return true
	}
	served, found, err := m.keys.find(m.host, r.Key)
	switch {
	case err != nil:
		m.halt(err)
	case !found:
		return false
	case served == receiptOf(r):
		m.totals.Repeats++
		m.answer(r, nil)
	default:
		m.answer(r, ErrKeyReused)
	}
	return true
}

// submit gives a spend or a deposit to its counter's replica.
func (m *Member) submit(r *Request) {
	c := m.counters[r.Name]
	switch {
	case m.draining():
		m.finish(r, ErrDraining)
		return
	case r.Kind == Deposit && (c == nil || !c.stocked) && len(m.stocked) >= m.MaxCounters:
		m.finish(r, fmt.Errorf("%w: the member has %d counters", ErrLimit, len(m.stocked)))
		return
	case c == nil || c.process == nil:
		m.makeRoom(forClient)
		c = m.counter(r.Name)
	}
	m.lastOp++
	request := node.Request{Op: m.lastOp, Type: node.Spend, Amount: r.Amount}
	if r.Kind == Deposit {
		request.Type = node.Deposit
	}
	p := m.use(c)
	m.waiting[request.Op] = r
	p.waiting++
	if m.step(p, node.Input{Kind: node.Requested, Request: request}); p.node.Balance() > 0 {
		m.stock(c) // at once, for the limit
	}
}

func (m *Member) takeAnswer(p *process, a *node.Answer) {
	r := m.waiting[a.Op]
	if r == nil { // a grant of a drain
		if a.Reason == "overflow" && m.overflow == nil {
			m.overflow = fmt.Errorf("%w: the drain cannot end, as the member holds more of counter %q than it can still pass on", ErrLimit, p.counter.name)
		}
		return
	}
	delete(m.waiting, a.Op)
	switch p.waiting--; {
	case a.Outcome == node.Served:
		m.finish(r, nil)
	case a.SoldOut:
		m.finish(r, ErrSoldOut)
	case a.Reason == "overflow":
		m.finish(r, errOverflow)
	default:
		m.finish(r, fmt.Errorf("%w: the budget is with other members (%s)", ErrUnavailable, a.Reason))
	}
}

// finish ends a spend or a deposit. Its key goes into the same write as its change.
func (m *Member) finish(r *Request, err error) {
	if r.Key != "" {
		if delete(m.keys.waiting, r.Key); err == nil {
			m.keys.fresh[r.Key] = receiptOf(r)
		}
	}
	m.totals.count(r, err)
	m.answer(r, err)
	for _, repeat := range r.repeats {
		m.answer(repeat, err)
	}
	r.repeats = nil
}

func (m *Member) answer(r *Request, err error) {
	r.Err, m.answers = err, append(m.answers, r)
}

// status wakes no counter. For one that sleeps it starts a replica, and drops its effects.
func (m *Member) status(r *Request) error {
	c := m.counters[r.Name]
	if c == nil {
		return nil
	}
	var n node.Node
	if c.process != nil {
		n = c.process.node
	} else {
		n, m.in = m.start(c, 1)
		m.out.Reset()
		n.Step(&m.in, &m.out)
	}
	s, _ := replica.StatusOf(n)
	if s.Halted != nil {
		m.halt(errors.Join(ErrDamaged, s.Halted))
	}
	r.Value, r.Local = s.Value, s.Balance
	return s.Halted
}
