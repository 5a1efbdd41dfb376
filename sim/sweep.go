package sim

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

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
	// Stop, once closed, ends the sweep as if it had been asked for the seeds that are
	// done. Runs under way are dropped, unless that would hide a later seed's failure.
	Stop <-chan struct{}
	// Progress, if set, is told how many seeds are done. Its calls do not overlap.
	Progress func(done int64)
	// Each, if set, is given every seed's result, in order of seed. Its calls do not overlap.
	Each func(*Result)
	// CountBytes is as in [Options], for the results that Each is given.
	CountBytes bool
}

// recheckEvery is the share of seeds that run a second time, to compare digests.
const recheckEvery = 64

// While one seed holds up the sum, each worker may get this many seeds ahead of it.
// A whole result grows with the replicas, so fewer of those are kept.
const (
	leadPerWorker      = 2048
	wholeLeadPerWorker = 64
)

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
	s := &sweeper{
		SweepOptions: options, worlds: worlds, design: design, maxLead: workers * leadPerWorker, jobsEach: int(jobs / max(workers, 1)),
		early: map[int64]*seedResult{}, sum: newSweepResult(options.First),
	}
	if options.Each != nil {
		s.maxLead = workers * wholeLeadPerWorker
	}
	s.hasRoom.L = &s.mutex

	wanted, drop := context.WithCancel(ctx)
	defer drop()
	go s.awaitStop(wanted, drop)
	group, running := errgroup.WithContext(wanted)
	for range workers {
		group.Go(func() error {
			defer s.close()
			return s.work(running)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var interruption error
	if s.sum.Seeds < options.Seeds {
		interruption = ctx.Err()
	}
	s.sum.finish(interruption != nil)
	return s.sum, interruption
}

// sweeper hands seeds to workers, and sums their results in order of seed.
type sweeper struct {
	SweepOptions
	worlds  Worlds
	design  node.Design
	maxLead int64
	// jobsEach is the goroutines for the parts of one seed.
	jobsEach int

	mutex   sync.Mutex
	hasRoom sync.Cond
	closed  bool // no more seeds are handed out
	started int64
	early   map[int64]*seedResult // done, but waiting for an earlier seed
	sum     *SweepResult
}

// work runs seeds until none is left or ctx ends.
func (s *sweeper) work(ctx context.Context) error {
	w := worker{sweeper: s}
	for index, more := s.claim(); more; index, more = s.claim() {
		done, err := w.run(ctx, index)
		if err != nil && ctx.Err() == nil {
			return err
		}
		if !s.enter(ctx, index, done) {
			break
		}
	}
	return nil
}

func (s *sweeper) claim() (index int64, more bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.started-s.sum.Seeds >= s.maxLead && !s.closed {
		s.hasRoom.Wait()
	}
	if s.closed || s.started == s.Seeds {
		return 0, false
	}
	s.started++
	return s.started - 1, true
}

// enter takes no result once ctx has ended: the signal that ended it may also
// have killed the run's child processes, which is no failure of theirs.
func (s *sweeper) enter(ctx context.Context, index int64, done *seedResult) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if ctx.Err() != nil {
		return false
	}
	s.early[index] = done
	for next := s.early[s.sum.Seeds]; next != nil; next = s.early[s.sum.Seeds] {
		delete(s.early, s.sum.Seeds)
		s.sum.add(next)
		if s.Each != nil {
			s.Each(next.whole)
		}
	}
	s.hasRoom.Broadcast()
	if s.Progress != nil {
		s.Progress(s.sum.Seeds + int64(len(s.early)))
	}
	return true
}

// close is called when a worker ends: either no seed is left, or none is wanted.
func (s *sweeper) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closed = true
	s.hasRoom.Broadcast()
}

func (s *sweeper) awaitStop(ctx context.Context, dropRuns func()) {
	select {
	case <-ctx.Done():
		return
	case <-s.Stop:
	}
	s.close()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, done := range s.early {
		if len(done.failures) > 0 {
			return
		}
	}
	dropRuns()
}

// worker runs one seed after another, on the same stage while it can.
type worker struct {
	*sweeper
	stage *stage
}

func (w *worker) run(ctx context.Context, index int64) (*seedResult, error) {
	options := Options{Seed: w.First + uint64(index), MaxEvents: w.MaxEvents, CountBytes: w.CountBytes}
	sc := w.worlds(options.Seed)
	if w.stage == nil || w.stage.sc != sc {
		var err error
		if w.stage, err = w.newStage(sc); err != nil {
			return nil, err
		}
	}
	result, err := w.stage.run(ctx, options)
	if err != nil {
		return nil, err
	}
	if result.Broke(Contract) {
		w.stage = nil // a panic may have left what its nodes share in any state
	}
	done := newSeedResult(result)
	if w.Each != nil {
		done.whole = result
	}
	if (w.Offset+index)%recheckEvery == 0 {
		fresh, err := w.newStage(sc)
		if err != nil {
			return nil, err
		}
		again, err := fresh.run(ctx, options)
		if err != nil {
			return nil, err
		}
		done.compare(result, again)
	}
	return done, nil
}

func (s *sweeper) newStage(sc *scenario.Scenario) (*stage, error) {
	fresh, err := newStage(sc, s.design)
	if err == nil {
		fresh.jobs = s.jobsEach
	}
	return fresh, err
}
