// Package shrink turns a failing seed into a small scenario that has a script and
// no randomness, and so breaks the same invariant under any seed and in later builds.
//
// It records all that chance decided in the failing run as script steps, and then
// makes one small edit after another, keeping each that leaves the scenario
// smaller and still failing. Where edits get stuck, it tries tiny scripts made of
// the same kinds of step. Its effort is counted in events, so its result does not
// depend on the speed of the machine.
package shrink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Options say which failure to shrink.
type Options struct {
	// Seed is one under which the scenario fails.
	Seed uint64
	// Invariant is the one that must go on breaking. If empty, it is the first that breaks.
	Invariant sim.Invariant
	// MaxEvents limits the run of that seed, as in [sim.Options].
	MaxEvents int64
	// Progress, if set, is told how much of the effort allowed is spent. Most searches end well before all is.
	Progress func(done, total int64)
}

// Failure is a shrunk scenario, with the violation that it gives.
type Failure struct {
	// Scenario has a script and no randomness.
	Scenario *scenario.Scenario
	// Violation is what it gives under any seed.
	Violation sim.Violation
}

// File returns the failure as a scenario file, under a comment that says what
// breaks. The file expects no violation, so as a test it fails until the flaw is mended.
func (f *Failure) File() ([]byte, error) {
	data, err := f.Scenario.MarshalYAML()
	detail := strings.Join(strings.Fields(f.Violation.Detail), " ")
	return append(fmt.Appendf(nil, "# Breaks %s under any seed:\n# %s\n", f.Violation.Invariant, detail), data...), err
}

var (
	// ErrHolds reports that the seed does not break the invariant.
	ErrHolds = errors.New("there is no such failure to shrink")
	// ErrCutShort reports that the run reached a limit before the invariant broke.
	ErrCutShort = errors.New("no such failure was seen")
	// ErrUnpinned reports a failure that rests on chance which no script was found to pin.
	ErrUnpinned = errors.New("no script was found that repeats the failure")
)

// The effort allowed is a few seconds' worth of events, and more for a long run.
const baseEffort, effortInRuns = 3_000_000, 60

// Shrink returns the smallest scenario that it can find in which the design breaks
// the invariant. If the design has several flaws that break it, the scenario may
// show another than the seed does. Of many counters or periods, it keeps the one that failed first.
func Shrink(ctx context.Context, sc *scenario.Scenario, design node.Design, options Options) (*Failure, error) {
	first, err := sim.Run(ctx, sc, design, sim.Options{Seed: options.Seed, MaxEvents: options.MaxEvents})
	if err != nil {
		return nil, err
	}
	invariant := options.Invariant
	if invariant == "" && len(first.Violations) > 0 {
		invariant = first.Violations[0].Invariant
	}
	if !first.Broke(invariant) {
		return nil, holds(first)
	}
	i := slices.IndexFunc(first.Violations, func(v sim.Violation) bool { return v.Invariant == invariant })
	if part := first.Violations[i].Part; part != (scenario.Part{}) {
		sc, err = sim.PartOf(ctx, sc, options.Seed, part)
		if err != nil {
			return nil, err
		}
		options.Invariant = invariant
		return Shrink(ctx, sc, design, options)
	}
	t := newTester(ctx, design, invariant, first.Events)
	if total := t.effort; options.Progress != nil {
		t.progress = func() { options.Progress(total-max(t.effort, 0), total) }
	}
	var violation *sim.Violation
	best := t.search(withoutExpectations(sc), options.Seed)
	if best != nil {
		best.Name = fmt.Sprintf("%s-%s", best.Design.Name, invariant)
		violation = t.violation(best, 1, nil)
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case violation == nil:
		return nil, fmt.Errorf("seed %d: %w", options.Seed, ErrUnpinned)
	}
	return &Failure{best, *violation}, nil
}

// holds says what happened in place of the failure that was asked for.
func holds(r *sim.Result) error {
	var broken []string
	for _, v := range r.Violations {
		broken = append(broken, string(v.Invariant))
	}
	switch {
	case r.Limit != "":
		return fmt.Errorf("%w, as %s first", ErrCutShort, r.Limit)
	case len(broken) > 0:
		return fmt.Errorf("%w, though the run breaks %s", ErrHolds, strings.Join(broken, " and "))
	case len(r.Unmet) > 0:
		return fmt.Errorf("%w: an expectation is not met, but no invariant breaks", ErrHolds)
	}
	return ErrHolds
}

// search shrinks the failing seed. If that leaves it large, it tries other seeds
// too, under which the same flaw often shows more simply.
func (t *tester) search(sc *scenario.Scenario, failing uint64) (best *scenario.Scenario) {
	const attempts = 64
	for attempt := uint64(0); attempt < attempts && !t.spent() && (best == nil || !isSmall(best)); attempt++ {
		world, seed := t.calm(sc, failing, attempt)
		if attempt > 0 && seed == failing {
			continue
		}
		recorded := t.record(world, seed)
		if recorded == nil {
			continue
		}
		small := t.minimise(recorded)
		if best == nil || sizeOf(small).less(sizeOf(best)) {
			best = small
		}
	}
	return best
}

func withoutExpectations(sc *scenario.Scenario) *scenario.Scenario {
	sc = clone(sc)
	sc.Expect = scenario.Expect{}
	sc.Sources = nil
	sc.Notes = nil
	for i := range sc.Script {
		sc.Script[i].Expect = scenario.AnyOutcome
	}
	return sc
}
