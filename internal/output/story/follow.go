package story

import (
	"context"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Explanation is what is known about a violation, for those who draw a run.
type Explanation struct {
	// Sentences say what went wrong.
	Sentences []string

	sc    *scenario.Scenario
	found *findings
}

// Explain runs a seed again, as far as a violation.
func Explain(ctx context.Context, sc *scenario.Scenario, design node.Design, run sim.Options, v *sim.Violation) (*Explanation, error) {
	found, err := investigate(ctx, sc, design, run, v)
	if err != nil {
		return nil, err
	}
	return &Explanation{Sentences: found.explanation(), sc: sc, found: found}, nil
}

// Follow returns a function for every event of one more run. It reports whether
// the event led to the violation, and whether it is one of the concurrent writes.
func (x *Explanation) Follow() func(*sim.Event) (led, concurrent bool) {
	clocks := newClocks(x.sc)
	return func(e *sim.Event) (led, concurrent bool) {
		if e.Step > x.found.violation.Step {
			return false, false
		}
		at := clocks.observe(e)
		return x.found.ledTo(e, at) || e.Step == x.found.violation.Step, x.found.isConcurrent(at)
	}
}
