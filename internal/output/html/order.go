package html

import (
	"cmp"
	"context"
	"fmt"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// course is all that one client did for an order: its attempts, and those at the release of its hold.
type course struct {
	ops         map[node.Op]bool
	first, last arrival
}

// findCourse takes the op of any of those requests. Each names only earlier ones, so
// it takes a run to go from a release to its hold, and one from there to the first attempt.
func (t *Timeline) findCourse(ctx context.Context, op node.Op) (*course, error) {
	c, earliest := &course{ops: map[node.Op]bool{op: true}}, op
	found := false
	run := t.Run
	run.Observe = func(e *sim.Event) {
		if e.Request.Op == 0 || !c.ops[e.Request.Op] && !c.ops[e.Order] && !c.ops[e.Hold] {
			return
		}
		c.ops[e.Request.Op] = true
		c.last = arrival{step: e.Step, time: e.Time}
		if !found {
			found = true
			c.first = c.last
			earliest = cmp.Or(e.Hold, e.Order, op)
		}
	}
	switch _, err := sim.Run(ctx, t.Scenario, t.Design, run); {
	case err != nil:
		return nil, err
	case !found:
		return nil, fmt.Errorf("--window %s names no request of this run; take the op from a page or a trace of the same run", &t.Window)
	case earliest != op:
		return t.findCourse(ctx, earliest)
	}
	return c, nil
}

// recordCourse takes in all that happened meanwhile if that fits, and otherwise only the order's own events.
func (t *Timeline) recordCourse(ctx context.Context, c capacity, op node.Op) (*recorder, error) {
	order, err := t.findCourse(ctx, op)
	if err != nil {
		return nil, err
	}
	p := around(order.first.time, order.last.time)
	if r, err := t.record(ctx, c, p, nil); err != nil || r.takesIn(order.last.step) {
		return r, err
	}
	p.firstStep = order.first.step
	p.ops = order.ops
	return t.record(ctx, c, p, nil)
}
