package sim

import (
	"context"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/external/guest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/check"
	"github.com/escrowsim/escrowsim/sim/internal/parts"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// stage is a design that has been prepared for a scenario, and what else its runs can
// share. They must follow one another, since a design's nodes may share memory.
type stage struct {
	sc      *scenario.Scenario
	design  node.Design
	config  *node.Config
	newNode func() node.Node

	jobs int // the goroutines for its parts, or 0 for one on each core
	// recheckEvery, if above 0, has one in so many counters run twice.
	recheckEvery     int
	slowestRoundTrip time.Duration
	itineraries      itineraries
}

func newStage(sc *scenario.Scenario, design node.Design) (*stage, error) {
	if err := sc.Validate(); err != nil {
		return nil, err
	}
	if err := check.ValidateProbe(sc); err != nil {
		return nil, err
	}
	s := stage{sc: sc, design: design, slowestRoundTrip: check.SlowestRoundTrip(sc)}
	return s.with(ConfigOf(sc))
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
	if parts.Has(s.sc) {
		return s.runParts(ctx, options)
	}
	return s.runWorld(ctx, options)
}

// pollEvery is the number of steps between two looks at a context.
const pollEvery = 1 << 16

// runWorld runs a scenario of one part.
func (s *stage) runWorld(ctx context.Context, options Options) (result *Result, err error) {
	w := newWorld(s, options)
	var first guest.Node // if the nodes are in another process
	w.cluster.newNode = func() node.Node {
		built := s.newNode()
		if outside, ok := built.(guest.Node); ok && first == nil {
			first = outside
			first.BeginRun(ctx, options.Seed, &w.run.step)
		}
		return built
	}
	defer func() {
		if w.run.inNode { // any other panic is the simulator's, or an observer's
			result, err = w.afterPanic(recover())
		}
		if first != nil {
			void := first.EndRun(result != nil && result.Verdict == Fail)
			if void != nil {
				result, err = nil, void
			}
		}
		w.recycle()
	}()

	w.begin()
	for poll := int64(0); !w.run.over; w.advance() {
		if w.run.step < poll {
			continue
		}
		poll += pollEvery
		if ctx.Err() != nil {
			return nil, fmt.Errorf("seed %d: %w", options.Seed, ctx.Err())
		}
		if options.Progress != nil && w.run.step > 0 {
			options.Progress(w.run.progress(), w.run.maxEvents)
		}
	}
	return w.result(), nil
}
