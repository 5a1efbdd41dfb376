// Package escrowtest tests an escrow design of your own from go test.
//
//	func TestCounter(t *testing.T) {
//		escrowtest.Check(t, myDesign, escrowtest.Options{})
//	}
//
// Package node says what a design is. A policy becomes one by replica.WithPolicy.
package escrowtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
	"github.com/escrowsim/escrowsim/sim/shrink"
)

// Options say what to sweep. The zero Options are 1,000 seeds of the swarm.
type Options struct {
	// Seeds is how many to run, from seed 1.
	Seeds int64
	// Worlds gives each seed's scenario in place of [sim.SwarmFor]; see [sim.Always].
	Worlds sim.Worlds
	// MaxEvents makes a longer run an error. Zero means [sim.SwarmMaxEvents] in
	// the swarm, and otherwise [sim.DefaultMaxEvents].
	MaxEvents int64
	// Skip switches invariants off, for a design that does not promise them. [sim.Contract] cannot be.
	Skip []sim.Invariant
}

func (o Options) validate() error {
	if o.Seeds < 0 {
		return fmt.Errorf("the options ask for %d seeds; give a number above zero, or zero for 1,000", o.Seeds)
	}
	for _, invariant := range o.Skip {
		if invariant == sim.Contract || !slices.Contains(sim.Invariants(), invariant) {
			return fmt.Errorf("the options skip %q; name one of sim.Invariants, other than %s", invariant, sim.Contract)
		}
	}
	return nil
}

func (o Options) ofRun(seed uint64) sim.Options {
	return sim.Options{Seed: seed, MaxEvents: o.MaxEvents, Skip: o.Skip}
}

func (o Options) withDefaults(design node.Design) Options {
	o.Seeds = cmp.Or(o.Seeds, 1000)
	if o.Worlds == nil {
		o.Worlds = swarm(design)
		o.MaxEvents = cmp.Or(o.MaxEvents, sim.SwarmMaxEvents)
	}
	return o
}

// swarm renames the design, so that escrowsim does not take a saved failure for one of its own.
func swarm(design node.Design) sim.Worlds {
	draw := sim.SwarmFor(design)
	return func(seed uint64) *scenario.Scenario {
		world := draw(seed)
		world.Design.Name = "custom"
		return world
	}
}

// Failure is the first seed that failed.
type Failure struct {
	sim.Failure
	// Shrunk is nil for an unmet expectation, for a design that is not deterministic,
	// and where no script was found that repeats the failure.
	Shrunk *shrink.Failure
	// Story tells the shrunk scenario step by step, or else the seed's own run.
	Story string
}

// Find sweeps a design on all cores, and shrinks its first failure. It returns nil
// if every seed passes. The design is called from several goroutines.
func Find(ctx context.Context, design node.Design, options Options) (*Failure, error) {
	failure, _, err := find(ctx, design, options.withDefaults(design), 1)
	return failure, err
}

func find(ctx context.Context, design node.Design, options Options, first uint64) (*Failure, *sim.SweepResult, error) {
	if err := options.validate(); err != nil {
		return nil, nil, err
	}
	enough := make(chan struct{})
	stop := sync.OnceFunc(func() { close(enough) })
	var cutShort *sim.Result
	sum, err := sim.Sweep(ctx, options.Worlds, design, sim.SweepOptions{
		First: first, Seeds: options.Seeds, MaxEvents: options.MaxEvents, Skip: options.Skip, Stop: enough,
		Each: func(r *sim.Result) {
			if r.Verdict == sim.Inconclusive && cutShort == nil {
				cutShort = r
			}
			if r.Verdict != sim.Pass {
				stop()
			}
		},
	})
	switch {
	case err != nil:
		return nil, nil, err
	case cutShort != nil && (len(sum.Failures) == 0 || cutShort.Seed < sum.Failures[0].Seed):
		return nil, nil, fmt.Errorf("seed %d: %s; look for a timer that is set again with no delay, or raise MaxEvents", cutShort.Seed, cutShort.Limit)
	case len(sum.Failures) == 0:
		return nil, sum, nil
	}
	failure := &Failure{Failure: sum.Failures[0]}
	return failure, sum, failure.explain(ctx, design, options)
}

func (f *Failure) explain(ctx context.Context, design node.Design, options Options) (err error) {
	if !slices.Contains(sim.Invariants(), f.Invariant) {
		return nil
	}
	world := options.Worlds(f.Seed)
	run := options.ofRun(f.Seed)
	f.Shrunk, err = shrink.Shrink(ctx, world, design, shrink.Options{Seed: f.Seed, Invariant: f.Invariant, MaxEvents: options.MaxEvents})
	switch {
	case err == nil:
		world, run.Seed = f.Shrunk.Scenario, 1
	case errors.Is(err, shrink.ErrHolds) || errors.Is(err, shrink.ErrCutShort):
		f.Detail = fmt.Sprintf("%s broke in one run of this seed and held in the next: %s", f.Invariant, f.Detail)
		f.Invariant = sim.Determinism
		return nil
	case !errors.Is(err, shrink.ErrUnpinned):
		return err
	}
	result, err := sim.Run(ctx, world, design, run)
	if err == nil {
		f.Story = tell(ctx, story.Subject{Scenario: world, Result: result, Violation: story.Choose(result, f.Invariant)}, design, run)
	}
	return err
}

// tell returns a story, or why there is none: the failure matters more.
func tell(ctx context.Context, whole story.Subject, design node.Design, run sim.Options) string {
	var text strings.Builder
	one, err := whole.Narrow(ctx, whole.Focus(), design, run)
	if err == nil {
		err = story.Tell(ctx, &text, one.Scenario, design, run, story.Options{Violation: one.Violation})
	}
	if err != nil {
		return err.Error() + "\n"
	}
	return strings.Replace(text.String(), "; --all tells every one", "", 1) // a flag that go test lacks
}
