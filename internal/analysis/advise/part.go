package advise

import (
	"context"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// narrow returns the moment within one counter and one period: the counter with the most spends,
// and the period that At is in. The figures then end with that period, as its budgets do.
func (s Subject) narrow(ctx context.Context) (Subject, error) {
	sc := s.Scenario
	part := scenario.Part{Counter: inventory.Busiest(s.Scenario)}
	if periods := sc.Periods(); periods > 0 {
		if s.At < 0 || s.At > sc.Duration {
			return s, outsideRun(s)
		}
		part.Period = min(sc.PeriodAt(s.At), periods)
		s.start, _ = sc.PeriodSpan(part.Period)
	}
	if part == (scenario.Part{}) {
		return s, nil
	}
	one, err := sim.PartOf(ctx, sc, s.Options.Seed, part)
	if err == nil {
		s.Scenario = one
		s.At = min(s.At-s.start, one.Duration)
	}
	return s, err
}

func outsideRun(s Subject) error {
	return fmt.Errorf("%s is outside the run; give a time from 0s to its duration of %s, or give the scenario a longer one",
		quantity.FormatDuration(s.At), quantity.FormatDuration(s.Scenario.Duration))
}
