package story

import (
	"context"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Explanation is what is known about some violations, for those who draw a run.
type Explanation struct {
	// Sentences say, for each violation, what went wrong.
	Sentences [][]string

	sc    *scenario.Scenario
	found []*findings
}

// Explain runs a seed again, as far as the last of the violations.
func Explain(ctx context.Context, sc *scenario.Scenario, design node.Design, run sim.Options, violations ...*sim.Violation) (*Explanation, error) {
	found, err := investigate(ctx, sc, design, run, violations...)
	if err != nil {
		return nil, err
	}
	x := &Explanation{sc: sc, found: found}
	for _, f := range found {
		x.Sentences = append(x.Sentences, f.explanation())
	}
	return x, nil
}

// Role is the part that an event had in the violations.
type Role struct {
	// Led has a bit for each violation that it led to, the lowest for the first.
	Led uint
	// Concurrent marks one of two concurrent writes, and Carrier a message that is a cause.
	Concurrent, Carrier bool
}

// Follow returns a function for every event of one more run.
func (x *Explanation) Follow() func(*sim.Event) Role {
	clocks, end := newClocks(x.sc), int64(0)
	for _, f := range x.found {
		end = max(end, f.violation.Step)
	}
	return func(e *sim.Event) (role Role) {
		if e.Step > end {
			return role
		}
		at := clocks.observe(e)
		for i, f := range x.found {
			if e.Step == f.violation.Step || e.Step < f.violation.Step && f.ledTo(e, at) {
				role.Led |= 1 << i
			}
			role.Concurrent = role.Concurrent || f.isConcurrent(at)
			role.Carrier = role.Carrier || f.isCarrier(e) && slices.Contains(f.steps, e.Step)
		}
		return role
	}
}
