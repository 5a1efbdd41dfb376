package mesh

import (
	"context"
	"errors"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/member"
)

// Spend takes an amount from a counter, whole or not at all, and returns nil once that is on
// disk. If this member holds too little, it waits for budget for [Config.Timeout] at most.
//
// key is an idempotency key, or "" for none. It names this one spend, so each line of an order needs
// its own. A spend that is repeated under its key at the same member takes effect once, across crashes
// too: after nil or [ErrSoldOut], every repeat gets the same. Other members know nothing of it.
func (m *Member) Spend(ctx context.Context, counter string, amount int64, key string) error {
	_, err := m.Do(ctx, Operation{Type: Spend, Counter: counter, Amount: amount, Key: key})
	return err
}

// Deposit adds an amount to a counter, and to what this member holds of it.
//
// Under a key it is credited once, to however many members it is sent. That takes a round trip
// to every other member, so it gets [ErrUnavailable] while one is out of reach. With "" it needs none.
func (m *Member) Deposit(ctx context.Context, counter string, amount int64, key string) error {
	_, err := m.Do(ctx, Operation{Type: Deposit, Counter: counter, Amount: amount, Key: key})
	return err
}

// Type is what an [Operation] does.
type Type string

// The types, as the methods of the same names.
const (
	Spend   Type = "spend"
	Deposit Type = "deposit"
)

// Operation is a change of a counter.
type Operation struct {
	Type    Type
	Counter string
	Amount  int64
	Key     string
}

// Result says more of how an [Operation] ended, also if it was refused.
type Result struct {
	// Replayed says that the key has had this answer before, and that this call changed nothing.
	Replayed bool
	// Unheard names the peers whose latest news an [ErrSoldOut] could not take into account.
	Unheard []string
}

// Do is [Member.Spend] or [Member.Deposit], with a fuller answer.
func (m *Member) Do(ctx context.Context, op Operation) (Result, error) {
	if err := op.check(); err != nil {
		return Result{}, err
	}
	request := member.Request{Kind: member.Spend, Name: op.Counter, Amount: op.Amount, Key: op.Key}
	if op.Type == Deposit {
		request.Kind = member.Deposit
	}
	r := m.do(ctx, request)
	return Result{r.Replayed, r.Unheard}, r.Err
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
	r := m.do(ctx, member.Request{Kind: member.Status, Name: counter})
	return Status{r.Value, r.Local}, r.Err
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
	if err := m.do(ctx, member.Request{Kind: member.Drain}).Err; err != nil {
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
			return m.drainAtStop()
		}
	}
}

// drainAtStop allows for a peer that has removed the member before the last one had stored the drain's end.
func (m *Member) drainAtStop() error {
	m.mu.Lock()
	hasEnded := m.report.Emptied && errors.Is(m.err, ErrRemoved)
	m.mu.Unlock()
	if hasEnded {
		return nil
	}
	return m.stopped(ErrUnknown)
}

// Remove takes another member out of the cluster for good, with its name and its slot. It returns
// [ErrLosesBudget] unless that member's drain has ended, and else nil once the removal is on this
// member's disk, from where it spreads. This member need not be ready, unless its folder may be an old copy.
func (m *Member) Remove(ctx context.Context, name string) error {
	return m.remove(ctx, member.Remove, name)
}

// ForceRemove is Remove for a member that cannot drain. What that holds is lost to the cluster.
//
// One that is only cut off goes on selling until the outage ends. Do not deposit its budget
// again until its process has surely ended.
func (m *Member) ForceRemove(ctx context.Context, name string) error {
	return m.remove(ctx, member.ForceRemove, name)
}

func (m *Member) remove(ctx context.Context, kind member.Kind, name string) error {
	if name == "" {
		return fmt.Errorf("%w: the member's name is empty", ErrInvalid)
	}
	return m.do(ctx, member.Request{Kind: kind, Name: name}).Err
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

func (op *Operation) check() error {
	switch {
	case op.Type != Spend && op.Type != Deposit:
		return fmt.Errorf("%w: the type is %q, and must be %q or %q", ErrInvalid, op.Type, Spend, Deposit)
	case op.Amount <= 0:
		return fmt.Errorf("%w: the amount is %d, and must be above zero", ErrInvalid, op.Amount)
	case len(op.Key) > MaxKey:
		return fmt.Errorf("%w: the key has %d bytes, and may have %d", ErrLimit, len(op.Key), MaxKey)
	}
	return checkCounter(op.Counter)
}
