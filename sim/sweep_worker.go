package sim

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/escrowsim/escrowsim/internal/external/guest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// recheckEvery is the share of seeds that run a second time, to compare digests.
const recheckEvery = 64

// worker runs one seed after another, on the same stage while it can.
type worker struct {
	*sweeper
	design node.Design
	jobs   int // the goroutines for the parts of one seed
	stage  *stage
	guest  atomic.Pointer[guest.Node] // any of the design's nodes, if they are in another process
}

// work runs seeds until none is left or ctx ends.
func (w *worker) work(ctx context.Context) {
	for index, more := w.claim(true); more; index, more = w.claim(true) {
		done, err := w.run(ctx, index, w.worldOf(index))
		if !w.enter(ctx, index, done, err) {
			return
		}
		if outside := w.guest.Load(); outside != nil {
			if batch := (*outside).Share(); batch != nil {
				w.runAlone(ctx, batch, w.runTogether(ctx, batch))
			}
		}
	}
}

func (s *sweeper) worldOf(index int64) *scenario.Scenario { return s.worlds(s.First + uint64(index)) }

// run may return a result together with an error, as [stage.run] does.
func (w *worker) run(ctx context.Context, index int64, sc *scenario.Scenario) (*seedResult, error) {
	options := Options{Seed: w.First + uint64(index), MaxEvents: w.MaxEvents, CountBytes: w.CountBytes}
	if w.stage == nil || w.stage.sc != sc {
		var err error
		if w.stage, err = w.newStage(sc); err != nil {
			return nil, err
		}
	}
	result, err := w.stage.run(ctx, options)
	if result == nil {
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
		fresh, refusal := w.newStage(sc)
		if refusal != nil {
			return nil, refusal
		}
		var again *Result
		if again, err = fresh.run(ctx, options); again == nil {
			return nil, err
		}
		done.compare(result, again)
	}
	return done, err
}

func (w *worker) newStage(sc *scenario.Scenario) (*stage, error) {
	fresh, err := newStage(sc, w.design)
	if err == nil {
		fresh.jobs = w.jobs
	}
	return fresh, err
}

// watchForGuest returns the same design, which also sets w.guest. Only its nodes show where a design runs.
func (w *worker) watchForGuest(design node.Design) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		build, err := design(config)
		return func() node.Node {
			built := build()
			if outside, ok := built.(guest.Node); ok {
				w.guest.Store(new(outside))
			}
			return built
		}, err
	}
}

// maxSharedSize bounds the memory of a batch: no run joins while those under way have this many replicas and links.
const maxSharedSize = 1 << 14

// runTogether runs seeds in a batch until none is left, or some must run alone, which it returns.
// Each seed that ends makes room for one more at once, so long runs do not all end late.
func (w *worker) runTogether(ctx context.Context, batch guest.Batch) (alone []int64) {
	defer batch.Close()
	running, width, load := 0, 2, 0
	for ; ; batch.Turn() {
		for len(alone) == 0 && running < width && load < maxSharedSize && batch.HasRoom() {
			index, more := w.claim(running == 0)
			if !more {
				break
			}
			sc := w.worldOf(index)
			size := len(sc.Replicas) + len(sc.Network.Links)
			running, load = running+1, load+size
			batch.Go(func(design node.Design) {
				done, err := (&worker{sweeper: w.sweeper, design: design, jobs: 1}).run(ctx, index, sc)
				if running, width, load = running-1, width+1, load-size; errors.Is(err, guest.ErrAlone) {
					alone = append(alone, index)
				} else {
					w.enter(ctx, index, done, err)
				}
			})
		}
		if running == 0 {
			return alone
		}
	}
}

// runAlone runs the seeds that a batch gave back.
func (w *worker) runAlone(ctx context.Context, batch guest.Batch, indexes []int64) {
	slices.Sort(indexes)
	explained := false
	for i, index := range indexes {
		done, err := w.run(ctx, index, w.worldOf(index))
		explained = explained || err != nil || slices.ContainsFunc(done.failures, func(f Failure) bool { return f.Invariant == Contract })
		if i == len(indexes)-1 && !explained {
			if err = batch.Blame(); err != nil {
				done = nil
			}
		}
		if !w.enter(ctx, index, done, err) {
			return
		}
	}
}
