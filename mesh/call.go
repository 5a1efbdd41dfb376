package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/escrowsim/escrowsim/internal/member"
)

// parcel is one caller's requests on their way through the loop, which takes them all in one round.
type parcel struct {
	calls []call
	round uint64 // the one that takes it
	// unanswered is the loop's own count, which it signals at zero.
	unanswered int
	answered   chan struct{}
}

type call struct {
	member.Request
	parcel     *parcel
	isAnswered atomic.Bool
}

// isQuery reports a call that changes nothing.
func (c *call) isQuery() bool {
	return c.Kind == member.Status || c.Kind == member.List || c.Kind == member.ListStranded
}

// places is how much of [Config.MaxWaiting] a call takes. Those that an operator needs in an outage take none.
func (c *call) places() int64 {
	switch c.Kind {
	case member.Spend, member.Deposit, member.Settle:
		return 1
	case member.Basket:
		return int64(len(c.Lines))
	}
	return 0
}

// cutOff returns the outcome of a call that the loop may yet take up.
func (c *call) cutOff() error {
	if c.isQuery() {
		return ErrUnavailable
	}
	return ErrUnknown
}

var parcels = sync.Pool{New: func() any { return &parcel{answered: make(chan struct{}, 1)} }}

// newParcel returns an empty one, with room for so many requests.
func newParcel(room int) *parcel {
	p := parcels.Get().(*parcel)
	p.calls = slices.Grow(p.calls[:0], room)
	return p
}

// add returns an empty request, to be filled in where it is, as it is large.
func (p *parcel) add() *member.Request {
	p.calls = p.calls[:len(p.calls)+1]
	c := &p.calls[len(p.calls)-1]
	*c = call{parcel: p}
	c.Caller = c
	return &c.Request
}

var errBusy = fmt.Errorf("%w: too many requests wait", ErrUnavailable)

func (m *Member) do(ctx context.Context, r member.Request) (result member.Result) {
	p := newParcel(1)
	request := p.add()
	r.Caller = request.Caller
	*request = r
	if err := m.submit(ctx, p); err != nil {
		return member.Result{Err: err}
	}
	m.await(ctx, p, func(r *member.Result) { result = *r })
	return result
}

// await gives the result of each call in turn. It prefers an answer that has come, to the end of the context or of the member.
func (m *Member) await(ctx context.Context, p *parcel, take func(*member.Result)) {
	select {
	case <-p.answered:
		defer parcels.Put(p)
	case <-ctx.Done():
		m.withdraw(p)
	case <-m.done:
	}
	hasStopped := isClosed(m.done)
	for i := range p.calls {
		switch c := &p.calls[i]; {
		case c.isAnswered.Load():
			take(&c.Result)
		case hasStopped:
			take(&member.Result{Err: m.stopped(m.outcomeAtStop(c))})
		default:
			take(&member.Result{Err: fmt.Errorf("%w: %w", c.cutOff(), ctx.Err())})
		}
	}
}

// outcomeAtStop returns that of a call which the member has left unanswered. Only a write that failed leaves doubt.
func (m *Member) outcomeAtStop(c *call) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.halted || c.parcel.round > m.rounds {
		return ErrUnavailable
	}
	return c.cutOff()
}

// submit takes a parcel that is not empty. After an error, none of it is taken.
func (m *Member) submit(ctx context.Context, p *parcel) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	var places int64
	for i := range p.calls {
		places += p.calls[i].places()
	}
	p.unanswered = len(p.calls)
	// One that finds nothing waiting is taken whatever its size, or it never could be.
	waiting := m.waiting.Add(places)
	if places > 0 && waiting > max(m.maxWaiting, places) {
		m.waiting.Add(-places)
		return errBusy
	}
	m.mu.Lock()
	closing := m.closing
	if !closing {
		p.round = m.rounds + 1
		m.inbox.parcels = append(m.inbox.parcels, p)
	}
	m.mu.Unlock()
	if closing {
		m.waiting.Add(-places)
		return m.stopped(ErrUnavailable)
	}
	m.wake()
	return nil
}

// withdraw drops a query that nobody waits for, as nothing else bounds those while a sync hangs.
func (m *Member) withdraw(p *parcel) {
	if p.calls[0].isQuery() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.inbox.parcels = slices.DeleteFunc(m.inbox.parcels, func(other *parcel) bool { return other == p })
	}
}

// stopped returns the error of a call that the member's end has cut off.
func (m *Member) stopped(outcome error) error {
	if why := m.Err(); why != nil && !errors.Is(why, ErrClosed) {
		return fmt.Errorf("%w: %w: %w", outcome, ErrClosed, why)
	}
	return fmt.Errorf("%w: %w", outcome, ErrClosed)
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
