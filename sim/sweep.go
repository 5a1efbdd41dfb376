package sim

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Worlds gives the scenario of each seed. It is called from several goroutines.
type Worlds func(seed uint64) *scenario.Scenario

// Always gives every seed the same scenario.
func Always(sc *scenario.Scenario) Worlds { return func(uint64) *scenario.Scenario { return sc } }

// SweepOptions are the choices for a sweep.
type SweepOptions struct {
	// First is the first of Seeds consecutive seeds.
	First uint64
	Seeds int64
	// Offset makes these seeds part of a larger sweep, which has this many before First.
	// The same seeds then run twice as in the whole. See [SweepResult.Append].
	Offset int64
	// Jobs is the number of goroutines, or 0 for one on each core. It does not change the result.
	Jobs int
	// MaxEvents limits each run, as in [Options].
	MaxEvents int64
	// Skip is as in [Options].
	Skip []Invariant
	// Stop, once closed, ends the sweep as if it had been asked for the seeds that are
	// done. Runs under way are dropped, unless that would hide a later seed's failure.
	Stop <-chan struct{}
	// Progress, if set, is told how many seeds are done. Its calls do not overlap.
	Progress func(done int64)
	// Each, if set, is given every seed's result, in order of seed. Its calls do not overlap.
	Each func(*Result)
	// CountBytes is as in [Options], for the results that Each is given.
	CountBytes bool
	// FailFast ends the sweep as if the first seed that fails were the last that it was asked for.
	FailFast bool
}

// Sweep runs many seeds and sums their results. The design is called from
// several goroutines. If ctx ends, Sweep returns its error together with the
// result of the seeds before the first that did not finish. A sweep that
// finished no seed is inconclusive.
func Sweep(ctx context.Context, worlds Worlds, design node.Design, options SweepOptions) (*SweepResult, error) {
	switch {
	case options.Seeds < 0 || options.Offset < 0 || options.Jobs < 0:
		return nil, fmt.Errorf("cannot sweep %d seeds at offset %d with %d jobs", options.Seeds, options.Offset, options.Jobs)
	case options.Seeds > 0 && options.First > math.MaxUint64-uint64(options.Seeds-1):
		return nil, fmt.Errorf("%d seeds from %d go past the largest seed", options.Seeds, options.First)
	}
	jobs := int64(cmp.Or(options.Jobs, runtime.GOMAXPROCS(0)))
	workers := min(jobs, options.Seeds)
	running, drop := context.WithCancel(ctx)
	defer drop()
	s := &sweeper{
		options: options, worlds: worlds, maxLead: workers * leadPerWorker, dropRuns: drop,
		wanted: options.Seeds, early: map[int64]*seedResult{}, sum: newSweepResult(options.First),
	}
	if options.Each != nil {
		s.maxLead = workers * wholeLeadPerWorker
	}
	s.hasRoom.L = &s.mutex

	go s.awaitStop(running)
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			defer s.close()
			w := worker{sweeper: s, jobs: int(jobs / workers)}
			w.design = w.watchForGuest(design)
			w.work(running)
		})
	}
	group.Wait()
	if s.err != nil {
		return nil, s.err
	}
	var interruption error
	if s.sum.Seeds < s.wanted {
		interruption = ctx.Err()
	}
	s.sum.finish(interruption != nil)
	return s.sum, interruption
}
