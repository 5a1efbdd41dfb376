package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/escrowsim/escrowsim/internal/member"
)

// call is a request on its way through the loop.
type call struct {
	member.Request
	answered chan struct{}
	round    uint64 // the one that takes it
}

// places is how much of [Config.MaxWaiting] a call takes. Those that an operator needs in an outage take none.
func (c *call) places() int64 {
	if c.Kind == member.Spend || c.Kind == member.Deposit {
		return 1
	}
	return 0
}

var calls = sync.Pool{New: func() any { return &call{answered: make(chan struct{}, 1)} }}

var errBusy = fmt.Errorf("%w: too many requests wait", ErrUnavailable)

func (m *Member) do(ctx context.Context, r member.Request) member.Result {
	c := calls.Get().(*call)
	c.Request = r
	c.Caller = c
	if err := m.submit(ctx, c); err != nil {
		m.waiting.Add(-c.places())
		return member.Result{Err: err}
	}
	select {
	case <-c.answered:
	case <-ctx.Done():
		m.withdraw(c)
		return member.Result{Err: fmt.Errorf("%w: %w", cutOff(r.Kind), ctx.Err())}
	case <-m.done:
		if len(c.answered) == 0 {
			return member.Result{Err: m.stopped(m.outcomeAtStop(c))}
		}
		<-c.answered
	}
	defer calls.Put(c)
	return c.Result
}

// cutOff returns the outcome of a call that the loop may yet take up.
func cutOff(kind member.Kind) error {
	if kind == member.Status {
		return ErrUnavailable
	}
	return ErrUnknown
}

// outcomeAtStop returns that of a call which the member has left unanswered. Only a write that failed leaves doubt.
func (m *Member) outcomeAtStop(c *call) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.halted || c.round > m.rounds {
		return ErrUnavailable
	}
	return cutOff(c.Kind)
}

// submit takes a call's places, even if it fails.
func (m *Member) submit(ctx context.Context, c *call) error {
	if places := c.places(); places > 0 && m.waiting.Add(places) > m.maxWaiting {
		return errBusy
	}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	m.mu.Lock()
	closing := m.closing
	if !closing {
		c.round = m.rounds + 1
		m.inbox.calls = append(m.inbox.calls, c)
	}
	m.mu.Unlock()
	if closing {
		return m.stopped(ErrUnavailable)
	}
	m.wake()
	return nil
}

// withdraw drops a Status that nobody waits for, as nothing else bounds those while a sync hangs.
func (m *Member) withdraw(c *call) {
	if c.Kind == member.Status {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.inbox.calls = slices.DeleteFunc(m.inbox.calls, func(other *call) bool { return other == c })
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
