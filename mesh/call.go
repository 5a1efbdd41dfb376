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

var calls = sync.Pool{New: func() any { return &call{answered: make(chan struct{}, 1)} }}

func newCall(r member.Request) *call {
	c := calls.Get().(*call)
	c.Request = r
	c.Caller = c
	return c
}

// take returns the result of a call that has been answered, and frees it.
func (c *call) take() member.Result {
	defer calls.Put(c)
	return c.Result
}

var errBusy = fmt.Errorf("%w: too many requests wait", ErrUnavailable)

func (m *Member) do(ctx context.Context, r member.Request) member.Result {
	c := newCall(r)
	if err := m.submit(ctx, c); err != nil {
		return member.Result{Err: err}
	}
	return m.await(ctx, c)
}

// await prefers an answer that has come, to the end of the context or of the member.
func (m *Member) await(ctx context.Context, c *call) member.Result {
	if len(c.answered) > 0 { // as for most of a batch, which so is spared the locks of the other channels
		<-c.answered
		return c.take()
	}
	select {
	case <-c.answered:
		return c.take()
	case <-ctx.Done():
	case <-m.done:
	}
	hasStopped := isClosed(m.done)
	switch {
	case len(c.answered) > 0:
		<-c.answered
		return c.Result
	case hasStopped:
		return member.Result{Err: m.stopped(m.outcomeAtStop(c))}
	}
	m.withdraw(c)
	return member.Result{Err: fmt.Errorf("%w: %w", c.cutOff(), ctx.Err())}
}

// outcomeAtStop returns that of a call which the member has left unanswered. Only a write that failed leaves doubt.
func (m *Member) outcomeAtStop(c *call) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.halted || c.round > m.rounds {
		return ErrUnavailable
	}
	return c.cutOff()
}

// submit puts all of some calls in one round, or none.
func (m *Member) submit(ctx context.Context, batch ...*call) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	var places int64
	for _, c := range batch {
		places += c.places()
	}
	// One that finds nothing waiting is taken whatever its size, or it never could be.
	waiting := m.waiting.Add(places)
	if places > 0 && waiting > max(m.maxWaiting, places) {
		m.waiting.Add(-places)
		return errBusy
	}
	m.mu.Lock()
	closing := m.closing
	if !closing {
		for _, c := range batch {
			c.round = m.rounds + 1
		}
		m.inbox.calls = append(m.inbox.calls, batch...)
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
func (m *Member) withdraw(c *call) {
	if c.isQuery() {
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
