package shrink

import (
	"context"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// tester runs candidates, and counts the effort.
type tester struct {
	ctx               context.Context
	design            node.Design
	invariant         sim.Invariant
	effort, maxEvents int64
	lastEvents        int64 // of the last run
	draws             random.Stream
	progress          func() // if set, it is called after each run
	// verdicts holds whether each short script failed, since edits often arrive at the same one.
	verdicts map[string]bool
}

// newTester allows an effort to suit a failing run of so many events.
func newTester(ctx context.Context, design node.Design, invariant sim.Invariant, events int64) *tester {
	return &tester{
		ctx: ctx, design: design, invariant: invariant, effort: baseEffort + effortInRuns*events, maxEvents: 100_000 + 4*events,
		draws: random.New(1, 0), verdicts: map[string]bool{},
	}
}

func (t *tester) spent() bool { return t.effort <= 0 || t.ctx.Err() != nil }

// fails reports whether a scenario with no randomness breaks the invariant.
func (t *tester) fails(sc *scenario.Scenario) bool {
	if len(sc.Script)+len(sc.Network.Links) > maxFineSteps {
		return t.violation(sc, 1, nil) != nil
	}
	key := fmt.Sprint(*sc)
	failed, known := t.verdicts[key]
	if !known {
		failed = t.violation(sc, 1, nil) != nil
		t.verdicts[key] = failed
	}
	return failed
}

// violation returns nil if the scenario is invalid, or does not break the invariant.
func (t *tester) violation(sc *scenario.Scenario, seed uint64, observe func(*sim.Event)) *sim.Violation {
	const setupInEvents = 100
	t.effort -= setupInEvents + int64(len(sc.Script)+len(sc.Network.Links))
	result, err := sim.Run(t.ctx, sc, t.design, sim.Options{Seed: seed, MaxEvents: t.maxEvents, Observe: observe})
	if err != nil {
		return nil
	}
	t.effort -= result.Events
	t.lastEvents = result.Events
	if t.progress != nil {
		t.progress()
	}
	if i := slices.IndexFunc(result.Violations, func(v sim.Violation) bool { return v.Invariant == t.invariant }); i >= 0 {
		return &result.Violations[i]
	}
	return nil
}
