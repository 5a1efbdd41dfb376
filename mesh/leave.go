package mesh

import (
	"context"
	"errors"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/member"
)

// Drain gives all this member's budget to the others, and returns nil when every one of them has
// confirmed that no more is on its way to or from here. The member can then be removed with no loss.
//
// A drain cannot be undone. It goes on if ctx ends, and after a restart; call Drain again to wait for it.
// It waits for open holds, which can still be settled. From its start, new spends and deposits get [ErrUnavailable].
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
