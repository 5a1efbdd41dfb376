package story

import (
	"context"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Subject is a run, and the violation in it to explain, if any.
type Subject struct {
	Scenario  *scenario.Scenario
	Result    *sim.Result
	Violation *sim.Violation
}

// Focus returns the part of a run of many counters or periods that is worth telling: that of
// the violation, or else the worst. It is zero for a run of one part.
func (s Subject) Focus() scenario.Part {
	if s.Violation != nil {
		return s.Violation.Part
	}
	return s.Result.Worst
}

// Narrow runs a part alone, since a story or a timeline follows one counter through one period.
func (s Subject) Narrow(ctx context.Context, part scenario.Part, design node.Design, run sim.Options) (narrow Subject, err error) {
	if part == (scenario.Part{}) {
		return s, nil
	}
	narrow.Scenario, err = sim.PartOf(ctx, s.Scenario, run.Seed, part)
	if err != nil {
		return narrow, err
	}
	narrow.Result, err = sim.Run(ctx, narrow.Scenario, design, run)
	if err != nil || s.Violation == nil {
		return narrow, err
	}
	if i := slices.IndexFunc(narrow.Result.Violations, func(v sim.Violation) bool { return v.Invariant == s.Violation.Invariant }); i >= 0 {
		narrow.Violation = &narrow.Result.Violations[i]
	}
	return narrow, nil
}
