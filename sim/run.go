// Package sim runs a design through a scenario in virtual time, and checks the
// invariants after every event. A run is a function of the scenario and the
// seed, on every architecture. docs/simulator.md says what is modelled.
package sim

import (
	"context"
	"fmt"
	"time"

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
}

// Run simulates a scenario with a design. A broken invariant or a panic in the
// design is part of the result; an error means that the scenario is invalid, that
// the design rejects it, or that ctx ended.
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
	config  *node.Config
	newNode func() node.Node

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
	config := configOf(sc)
	newNode, err := prepare(design, config)
	if err != nil {
		return nil, &DesignError{err}
	}
	s := &stage{sc: sc, config: config, newNode: newNode}
	for _, link := range sc.Network.Links {
		s.slowestRoundTrip = max(s.slowestRoundTrip, link.AToB+link.BToA)
	}
	return s, nil
}

// run may return a result together with an error, if no more seeds should follow.
func (s *stage) run(ctx context.Context, options Options) (result *Result, err error) {
	w := newWorld(s, options)
	var first guest.Node // if the nodes are in another process
	build := s.newNode
	s.newNode = func() node.Node {
		built := build()
		if outside, ok := built.(guest.Node); ok && first == nil {
			first = outside
			first.BeginRun(w.Seed, &w.step)
		}
		return built
	}
	defer func() {
		if s.newNode = build; w.inNode {
			result, err = w.afterPanic(recover())
		}
		if first != nil {
			if void := first.EndRun(); void != nil {
				result, err = nil, void
			}
		}
	}()
	w.begin()
	for polled := int64(0); !w.over; w.advance() {
		if w.step >= polled {
			if polled += 1 << 16; ctx.Err() != nil {
				return nil, fmt.Errorf("seed %d: %w", options.Seed, ctx.Err())
			}
		}
	}
	return w.result(), nil
}
