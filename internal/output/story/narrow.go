package story

import (
	"cmp"
	"context"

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
	part := s.Result.Worst // which is zero if a limit came before any part ran
	if len(s.Scenario.Counters) > 0 {
		part.Counter = cmp.Or(part.Counter, s.Scenario.Counters[0].Name)
	}
	if s.Scenario.Periods() > 0 {
		part.Period = max(part.Period, 1)
	}
	return part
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
	narrow.Violation = cmp.Or(Choose(narrow.Result, s.Violation.Invariant), Choose(narrow.Result, ""))
	return narrow, nil
}

// Why says why the part that [Subject.Focus] gave is worth telling, once it has run alone.
func (s Subject) Why(part Subject) string {
	switch {
	case s.Violation != nil:
		return "where " + string(s.Violation.Invariant) + " broke"
	case len(part.Result.Unmet) > 0:
		return "where a step did not end as expected"
	case part.Result.Lost.Units <= 0:
		return "as an example, since none that ran lost a sale"
	case s.Result.Limit != "":
		return "which lost most of those that ran"
	}
	return "which lost most"
}
