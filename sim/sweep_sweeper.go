package sim

import (
	"context"
	"sync"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// While one seed holds up the sum, each worker may get this many seeds ahead of it.
// A whole result grows with the replicas, so fewer of those are kept.
const (
	leadPerWorker      = 2048
	wholeLeadPerWorker = 64
)

// sweeper hands seeds to workers, and sums their results in order of seed. A seed is known by its index from the first.
//
// The seeds below sum.Seeds are summed, and those from there to started are running or early.
// There are at most maxLead of those, so one slow seed cannot fill memory with later results.
type sweeper struct {
	options  SweepOptions
	worlds   Worlds
	maxLead  int64
	dropRuns func()

	mutex   sync.Mutex // for the rest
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

func (s *sweeper) worldOf(index int64) *scenario.Scenario {
	return s.worlds(s.options.First + uint64(index))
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
	case s.options.FailFast && done != nil && len(done.failures) > 0:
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
		if s.options.Each != nil {
			s.options.Each(next.whole)
		}
	}
	if s.sum.Seeds >= s.wanted {
		s.dropRuns()
	}
	if s.options.Progress != nil && err == nil {
		s.options.Progress(min(s.sum.Seeds+int64(len(s.early)), s.wanted))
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

// awaitStop drops the runs under way when told to stop, unless a later seed is known to have failed.
func (s *sweeper) awaitStop(ctx context.Context) {
	select {
	case <-ctx.Done():
		return
	case <-s.options.Stop:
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
