// Package sim runs a design through a scenario in virtual time, and checks the
// invariants after every event. A run is a function of the scenario and the
// seed, on every architecture. docs/internals/simulator.md says what is modelled.
package sim

import (
	"context"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/internal/external/guest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// DefaultMaxEvents is the limit on the events of one run, unless [Options] sets another.
const DefaultMaxEvents = 1_000_000_000

// Options are the choices for one run.
type Options struct {
	Seed uint64
	// MaxEvents ends a longer run as inconclusive. Zero means DefaultMaxEvents.
	MaxEvents int64
	// Observe, if set, is told all that happens. The event is valid only during the call.
	Observe func(*Event)
	// CountBytes has every message encoded, to give [Result.Bytes]. That takes time, and changes nothing else.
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

// stage is what runs of one scenario share, when they follow one another.
type stage struct {
	sc      *scenario.Scenario
	design  node.Design
	config  *node.Config
	newNode func() node.Node

	jobs             int // the goroutines for its parts, or 0 for one on each core
	slowestRoundTrip time.Duration
	trips            [][]trip // for each replica, once a client of it has failed over
}

// DesignError reports that a design cannot run under a scenario's settings.
type DesignError struct{ Err error }

func (e *DesignError) Error() string { return e.Err.Error() }
func (e *DesignError) Unwrap() error { return e.Err }

func newStage(sc *scenario.Scenario, design node.Design) (*stage, error) {
	if err := sc.Validate(); err != nil {
		return nil, err
	}
	if err := checkProbeTime(sc); err != nil {
		return nil, err
	}
	s := &stage{sc: sc, design: design}
	for _, link := range sc.Network.Links {
		s.slowestRoundTrip = max(s.slowestRoundTrip, link.AToB+link.BToA)
	}
	return s.with(configOf(sc))
}

// with returns a stage like this one, on which the design is prepared anew.
func (s *stage) with(config *node.Config) (*stage, error) {
	newNode, err := prepare(s.design, config)
	if err != nil {
		return nil, &DesignError{err}
	}
	return &stage{sc: s.sc, design: s.design, config: config, newNode: newNode, slowestRoundTrip: s.slowestRoundTrip}, nil
}

// run may return a result together with an error, if no more seeds should follow.
func (s *stage) run(ctx context.Context, options Options) (*Result, error) {
	if hasParts(s.sc) {
		return s.runParts(ctx, options)
	}
	return s.runWorld(ctx, options)
}

// pollEvery is the number of steps between two looks at a context.
const pollEvery = 1 << 16

func (s *stage) runWorld(ctx context.Context, options Options) (result *Result, err error) {
	w := newWorld(s, options)
	var first guest.Node // if the nodes are in another process
	build := s.newNode
	s.newNode = func() node.Node {
		built := build()
		if outside, ok := built.(guest.Node); ok && first == nil {
			first = outside
			first.BeginRun(ctx, w.Seed, &w.step)
		}
		return built
	}
	defer func() {
		if s.newNode = build; w.inNode {
			result, err = w.afterPanic(recover())
		}
		if first != nil {
			if void := first.EndRun(result != nil && result.Verdict == Fail); void != nil {
				result, err = nil, void
			}
		}
		w.scrap()
	}()
	w.begin()
	for polled := int64(0); !w.over; w.advance() {
		if w.step >= polled {
			if polled += pollEvery; ctx.Err() != nil {
				return nil, fmt.Errorf("seed %d: %w", options.Seed, ctx.Err())
			}
			if options.Progress != nil && w.step > 0 {
				options.Progress(max(muldiv.Floor(int64(min(w.now, w.faultsEnd)), w.MaxEvents, int64(w.faultsEnd)), min(w.step, w.MaxEvents)), w.MaxEvents)
			}
		}
	}
	return w.result(), nil
}
