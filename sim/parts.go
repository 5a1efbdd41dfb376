package sim

import (
	"context"
	"errors"
	"fmt"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// PartOf returns one counter of a catalogue, one period, or both, as a scenario that under
// the seed runs just as that part of the whole does. Time 0 of a period is its start.
// It keeps the expectations of steps, but not those about the whole.
func PartOf(ctx context.Context, sc *scenario.Scenario, seed uint64, which scenario.Part) (*scenario.Scenario, error) {
	switch periods := sc.Periods(); {
	case which.Period != 0 && periods == 0:
		return nil, errors.New("the scenario has no period to pick from")
	case which.Period < 0 || which.Period > periods:
		return nil, fmt.Errorf("there is no period %d, as the scenario has %d", which.Period, periods)
	}
	s, err := newStage(sc, idleDesign)
	if err != nil {
		return nil, err
	}
	if which.Period > 0 {
		history, _ := newHistory(ctx, s, Options{Seed: seed})
		sc = history.Period(which.Period).Scenario
	}
	if which.Counter != "" {
		index, err := sc.FindCounter(which.Counter)
		if err != nil {
			return nil, err
		}
		sc = sc.ForCounter(index)
	}
	if which != (scenario.Part{}) {
		sc.Expect = scenario.Expect{}
	}
	return sc, ctx.Err()
}
