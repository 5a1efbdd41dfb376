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

// One seed in recheckEvery runs a second time, to compare digests. Of an abridged catalogue,
// only a sample of that seed's counters does: at least sampledCounters, if there are so many.
const recheckEvery, sampledCounters = 64, 64

// worker runs one seed after another, on the same stage while it can. It enters every seed that it claims,
// unless the sweep has no more use for it.
type worker struct {
	sweeper *sweeper
	design  node.Design
	jobs    int // the goroutines for the parts of one seed
	stage   *stage
	guest   atomic.Pointer[guest.Node] // any of the design's nodes, if they are in another process
}

// work runs seeds until none is left or ctx ends.
func (w *worker) work(ctx context.Context) {
	for {
		index, claimed := w.sweeper.claim(true)
		if !claimed {
			return
		}
		done, err := w.run(ctx, index, w.sweeper.worldOf(index))
		wantsMore := w.sweeper.enter(ctx, index, done, err)
		if !wantsMore {
			return
		}
		w.shareProcess(ctx)
	}
}

// shareProcess takes turns among many seeds, if the design is a program that serves several runs at once.
func (w *worker) shareProcess(ctx context.Context) {
	outside := w.guest.Load()
	if outside == nil {
		return
	}
	batch := (*outside).Share()
	if batch != nil {
		alone := w.runTogether(ctx, batch)
		w.runAlone(ctx, batch, alone)
	}
}

// run may return a result together with an error, as [stage.run] does.
func (w *worker) run(ctx context.Context, index int64, sc *scenario.Scenario) (*seedResult, error) {
	sweep := &w.sweeper.options
	options := Options{Seed: sweep.First + uint64(index), MaxEvents: sweep.MaxEvents, Skip: sweep.Skip, CountBytes: sweep.CountBytes}
	if w.stage == nil || w.stage.sc != sc {
		var err error
		w.stage, err = w.newStage(sc)
		if err != nil {
			return nil, err
		}
	}
	rechecks := (sweep.Offset+index)%recheckEvery == 0
	samples := rechecks && sc.Abridged && len(sc.Counters) > 0
	w.stage.recheckEvery = 0
	if samples {
		w.stage.recheckEvery = max(len(sc.Counters)/sampledCounters, 1)
	}
	result, err := w.stage.run(ctx, options)
	if result == nil {
		return nil, err
	}
	if result.Broke(Contract) {
		w.stage = nil // a panic may have left what its nodes share in any state
	}
	done := newSeedResult(result)
	if sweep.Each != nil {
		done.whole = result
	}
	if samples {
		done.noteRecheck(result, result.differed)
	} else if rechecks {
		fresh, refusal := w.newStage(sc)
		if refusal != nil {
			return nil, refusal
		}
		var again *Result
		again, err = fresh.run(ctx, options)
		if again == nil {
			return nil, err
		}
		done.noteRecheck(result, again.Digest != result.Digest)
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
	var running, load int // the runs under way, and their size
	width := 2            // how many there may be
	for ; ; batch.Turn() {
		for len(alone) == 0 && running < width && load < maxSharedSize && batch.HasRoom() {
			index, more := w.sweeper.claim(running == 0)
			if !more {
				break
			}
			sc := w.sweeper.worldOf(index)
			size := len(sc.Replicas) + len(sc.Network.Links)
			running++
			load += size
			batch.Go(func(design node.Design) {
				lane := worker{sweeper: w.sweeper, design: design, jobs: 1}
				done, err := lane.run(ctx, index, sc)
				running--
				width++
				load -= size
				if errors.Is(err, guest.ErrAlone) {
					alone = append(alone, index)
				} else {
					w.sweeper.enter(ctx, index, done, err)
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
		done, err := w.run(ctx, index, w.sweeper.worldOf(index))
		explained = explained || err != nil || slices.ContainsFunc(done.failures, func(f Failure) bool { return f.Invariant == Contract })
		if i == len(indexes)-1 && !explained {
			err = batch.Blame()
			if err != nil {
				done = nil
			}
		}
		wantsMore := w.sweeper.enter(ctx, index, done, err)
		if !wantsMore {
			return
		}
	}
}
