// Package sim runs a design through a scenario in virtual time, and checks the
// invariants after every event. A run is a function of the scenario and the
// seed, on every architecture. docs/internals/simulator.md says what is modelled.
//
//   - [Run] makes one run, and returns its [Result]. An observer can watch each [Event].
//   - [Sweep] runs many seeds on all cores, and returns their sum as a [SweepResult].
//   - [Swarm] and [SwarmFor] draw a scenario from each seed, for a sweep that looks for bugs.
//
// Package scenario reads scenarios, and package escrowtest runs a sweep from a test.
package sim

import (
	"context"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// DefaultMaxEvents is the limit on the events of one run, unless [Options] sets another.
const DefaultMaxEvents = 1_000_000_000

// Options are the choices for one run.
type Options struct {
	// Seed decides all that the scenario leaves to chance.
	Seed uint64
	// MaxEvents ends a longer run as inconclusive. Zero means DefaultMaxEvents.
	MaxEvents int64
	// Skip lists invariants that may break unreported. [Contract] never may.
	Skip []Invariant
	// Observe, if set, is told all that happens. The event is valid only during the call.
	Observe func(*Event)
	// CountBytes sums the lengths of messages' encodings, to give [Result.Bytes]. That takes time, and changes nothing else.
	CountBytes bool
	// Progress, if set, is told now and then how far a long run has come, out of a total that stays the same.
	Progress func(done, total int64)
}

// Run simulates a scenario with a design. A broken invariant or a panic in the
// design is part of the result; an error means that the scenario is invalid, that
// the design rejects it, or that ctx ended.
//
// A scenario with many counters or with periods has a world for each [scenario.Part]. These run
// on all cores unless they are observed, so the design may be called from several goroutines.
func Run(ctx context.Context, sc *scenario.Scenario, design node.Design, options Options) (*Result, error) {
	s, err := newStage(sc, design)
	if err != nil {
		return nil, err
	}
	result, err := s.run(ctx, options)
	if result == nil {
		return nil, err
	}
	return result, nil
}

// DesignError reports that a design cannot run under a scenario's settings.
type DesignError struct{ Err error }

// Error returns the design's own words.
func (e *DesignError) Error() string { return e.Err.Error() }

// Unwrap returns the design's error, which is a [*node.SettingError] if one setting is to blame.
func (e *DesignError) Unwrap() error { return e.Err }
