package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/escrowsim/escrowsim/internal/member"
)

// Spend takes an amount from a counter, whole or not at all, and returns nil once that is on
// disk. If this member holds too little, it waits for budget for [Config.Timeout] at most.
//
// key is an idempotency key, or "" for none. A request that is repeated under its key at the
// same member takes effect once, across crashes too, and returns nil each time. Keys are
// shared by all counters, and a refusal binds none. Other members know nothing of them.
func (m *Member) Spend(ctx context.Context, counter string, amount int64, key string) error {
	return m.change(ctx, member.Request{Kind: member.Spend, Name: counter, Amount: amount, Key: key})
}

// Deposit adds an amount to a counter, and to what this member holds of it. key is as for Spend.
func (m *Member) Deposit(ctx context.Context, counter string, amount int64, key string) error {
	return m.change(ctx, member.Request{Kind: member.Deposit, Name: counter, Amount: amount, Key: key})
}

// Status is one member's view of a counter.
type Status struct {
	// Value is its estimate of what all members could still spend. It lags by about
	// [Config.GossipEvery], and by more in an outage.
	Value int64
	// Local is what it holds, and can spend alone.
	Local int64
}

// Status returns this member's view of a counter, without asking another. It never returns [ErrUnknown].
func (m *Member) Status(ctx context.Context, counter string) (Status, error) {
	if err := checkCounter(counter); err != nil {
		return Status{}, err
	}
	return m.do(ctx, member.Request{Kind: member.Status, Name: counter})
}

// Drain gives all this member's budget to the others, and returns nil when every one of them has
// confirmed that no more is on its way to or from here. The member can then be removed with no loss.
//
// A drain cannot be undone. It goes on if ctx ends, and after a restart; call Drain again to wait for it.
// From its start, new spends and deposits get [ErrUnavailable].
//
// With no other member to take the budget, Drain returns [ErrInvalid] and does not begin. A drain that has begun
// can get stuck, and the member then stays [Draining]. Drain returns [ErrInvalid] if all the others drain too or are
// removed, which adding a member mends, and [ErrLimit] if a counter holds more than the member can still pass on.
func (m *Member) Drain(ctx context.Context) error {
	if _, err := m.do(ctx, member.Request{Kind: member.Drain}); err != nil {
		return err
	}
	for {
		m.mu.Lock()
		why, stuck := m.report.Stuck, m.stuck
		m.mu.Unlock()
		if why != nil {
			return why
		}
		select {
		case <-stuck:
		case <-m.drained:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ErrUnknown, ctx.Err())
		case <-m.done:
			return m.stopped(ErrUnknown)
		}
	}
}

// Remove takes another member out of the cluster for good, with its name and its slot. It returns
// once that is on this member's disk, from where it spreads. What the other still holds is lost
// to the cluster, so drain it first unless it is gone. Remove does not wait for this member to be ready.
//
// One that is only cut off goes on selling. Do not deposit its budget again until its process has surely ended.
func (m *Member) Remove(ctx context.Context, name string) error {
	if name == "" {
		return fmt.Errorf("%w: the member's name is empty", ErrInvalid)
	}
	_, err := m.do(ctx, member.Request{Kind: member.Remove, Name: name})
	return err
}

func checkCounter(name string) error {
	switch {
	case name == "":
		return fmt.Errorf("%w: the counter's name is empty", ErrInvalid)
	case len(name) > MaxName:
		return fmt.Errorf("%w: the counter's name has %d bytes, and may have %d", ErrLimit, len(name), MaxName)
	}
	return nil
}

func (m *Member) change(ctx context.Context, r member.Request) error {
	switch err := checkCounter(r.Name); {
	case err != nil:
		return err
	case r.Amount <= 0:
		return fmt.Errorf("%w: the amount is %d, and must be above zero", ErrInvalid, r.Amount)
	case len(r.Key) > MaxKey:
		return fmt.Errorf("%w: the key has %d bytes, and may have %d", ErrLimit, len(r.Key), MaxKey)
	}
	_, err := m.do(ctx, r)
	return err
}

// call is a request on its way through the loop.
type call struct {
	member.Request
	answered chan struct{}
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

func (m *Member) do(ctx context.Context, r member.Request) (Status, error) {
	c := calls.Get().(*call)
	c.Request, c.Caller = r, c
	if err := m.submit(ctx, c); err != nil {
		m.waiting.Add(-c.places())
		return Status{}, err
	}
	cutOff := ErrUnknown
	if r.Kind == member.Status {
		cutOff = ErrUnavailable
	}
	select {
	case <-c.answered:
	case <-ctx.Done():
		m.withdraw(c)
		return Status{}, fmt.Errorf("%w: %w", cutOff, ctx.Err())
	case <-m.done:
		if len(c.answered) == 0 {
			return Status{}, m.stopped(cutOff)
		}
		<-c.answered
	}
	defer calls.Put(c)
	return Status{c.Value, c.Local}, c.Err
}

// submit takes a call's places, even if it fails.
func (m *Member) submit(ctx context.Context, c *call) error {
	if places := c.places(); places > 0 && m.waiting.Add(places) > m.maxWaiting {
		return errBusy
	}
	if c.Kind != member.Remove && !isClosed(m.ready) {
		select { // after which the core refuses it, if it is still not ready
		case <-m.ready:
		case <-m.done:
		case <-ctx.Done():
		case <-time.After(m.timeout):
		}
	}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	m.mu.Lock()
	closing := m.closing
	if !closing {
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
