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
	running, drop := context.WithCancel(ctx)
	defer drop()
	s := &sweeper{
		SweepOptions: options, worlds: worlds, maxLead: workers * leadPerWorker, dropRuns: drop,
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

// sweeper hands seeds to workers, and sums their results in order of seed.
type sweeper struct {
	SweepOptions
	worlds   Worlds
	maxLead  int64
	dropRuns func()

	mutex   sync.Mutex
	hasRoom sync.Cond
	closed  bool // no more seeds are handed out
	started int64
	// A seed that ends the sweep lowers wanted. Those before it still finish, and
	// may end it sooner, so the end does not depend on which was quicker.
	wanted int64
	err    error                 // of the seed after those that are wanted
	early  map[int64]*seedResult // done, but waiting for an earlier seed
	sum    *SweepResult
}

// claim hands out the next seed. A worker with runs under way must not wait, since they may be what holds up the sum.
func (s *sweeper) claim(wait bool) (index int64, more bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for !s.closed && s.started < s.wanted {
		if s.started-s.sum.Seeds < s.maxLead {
			s.started++
			return s.started - 1, true
		}
		if !wait {
			break
		}
		s.hasRoom.Wait()
	}
	return 0, false
}

// enter takes a seed's result or error, and reports whether later seeds are wanted.
// It takes neither once ctx has ended: the signal that ended it may also have
// killed the run's child processes, which is no failure of theirs.
func (s *sweeper) enter(ctx context.Context, index int64, done *seedResult, err error) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	defer s.hasRoom.Broadcast()
	switch {
	case ctx.Err() != nil || index >= s.wanted:
		s.closed = true
		return false
	case s.FailFast && done != nil && len(done.failures) > 0:
		s.early[index] = done
		s.wanted = index + 1
		s.err = nil
	case err != nil:
		s.wanted = index
		s.err = err
	default:
		s.early[index] = done
	}
	for next := s.early[s.sum.Seeds]; next != nil && s.sum.Seeds < s.wanted; next = s.early[s.sum.Seeds] {
		delete(s.early, s.sum.Seeds)
		s.sum.add(next)
		if s.Each != nil {
			s.Each(next.whole)
		}
	}
	if s.sum.Seeds >= s.wanted {
		s.dropRuns()
	}
	if s.Progress != nil && err == nil {
		s.Progress(min(s.sum.Seeds+int64(len(s.early)), s.wanted))
	}
	return index+1 < s.wanted
}

// close is called when a worker ends: either no seed is left, or none is wanted.
func (s *sweeper) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closed = true
	s.hasRoom.Broadcast()
}

func (s *sweeper) awaitStop(ctx context.Context) {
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
	s.dropRuns()
}
