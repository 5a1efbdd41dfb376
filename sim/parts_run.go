package sim

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/escrowsim/escrowsim/internal/base/parallel"
	"github.com/escrowsim/escrowsim/sim/internal/parts"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// partsPerJob is how many parts each goroutine runs, on average, before their results are summed.
const partsPerJob = 256

// runParts runs each part as a world of its own. The sum is taken in their order,
// so it does not depend on the number of goroutines.
func (s *stage) runParts(ctx context.Context, options Options) (*Result, error) {
	options.MaxEvents = cmp.Or(options.MaxEvents, DefaultMaxEvents)
	jobs := cmp.Or(s.jobs, runtime.GOMAXPROCS(0))
	if options.Observe != nil {
		jobs = 1
	}
	r := &partRunner{whole: s, options: options, total: newTotal(s.sc, options), stages: make([]stages, jobs), spares: make([]stages, jobs)}
	var history *parts.History
	var player *outagePlayer
	if s.sc.Periods() > 0 {
		history, player = newHistory(ctx, s, options)
	}

	err := r.runAll(ctx, parts.All(s.sc, history))
	if ctx.Err() != nil {
		err = fmt.Errorf("seed %d: %w", options.Seed, ctx.Err())
	}
	if err != nil && !r.total.ended {
		return nil, err
	}
	if player != nil {
		r.total.addOutages(&player.world.run)
	}
	result := r.total.result()
	result.differed = r.differed.Load()
	return result, err
}

// partRunner runs parts in batches, which bounds the results that wait to be summed.
type partRunner struct {
	whole   *stage
	options Options
	total   *total
	// These have one for each goroutine. A second run is on a spare, which has had other parts before it.
	stages, spares []stages
	differed       atomic.Bool // the two runs of some part
}

type partRun struct {
	parts.Part
	result *Result
	err    error
}

func (r *partRunner) runAll(ctx context.Context, all iter.Seq[parts.Part]) error {
	sc := r.whole.sc
	var batch []partRun
	for p := range all {
		batch = append(batch, partRun{Part: p})
		if len(batch) < len(r.stages)*partsPerJob {
			continue
		}
		err := r.runBatch(ctx, batch)
		if err != nil || r.total.ended {
			return err
		}
		batch = batch[:0]
		if r.options.Progress != nil {
			counters := int64(max(len(sc.Counters), 1))
			period := max(p.Scenario.Part.Period-max(sc.Part.Period, 1), 0)
			r.options.Progress(period*counters+int64(p.Counter), max(sc.Periods(), 1)*counters)
		}
	}
	return r.runBatch(ctx, batch)
}

// runBatch sums the parts up to the first that ends the run. Those before it are not
// disturbed, so that it is the same one whichever goroutine is quicker.
func (r *partRunner) runBatch(ctx context.Context, batch []partRun) error {
	var events atomic.Int64
	events.Store(r.total.sum.Events)
	interruption := parallel.Each(ctx, len(batch), len(r.stages), func(_ context.Context, job, i int) error {
		p := &batch[i]
		p.err = errGoroutineEnded // unless the run returns
		p.result, p.err = r.run(ctx, &r.stages[job], p.Part)
		if every := r.whole.recheckEvery; p.err == nil && every > 0 && p.Counter%every == 0 {
			p.err = r.recheck(ctx, &r.spares[job], p)
		}
		if p.err != nil || endsRun(p.result) {
			return parallel.ErrEnough
		}
		eventsSoFar := events.Add(p.result.Events)
		if eventsSoFar > r.options.MaxEvents {
			return parallel.ErrEnough
		}
		return nil
	})
	for i := range batch {
		p := &batch[i]
		if p.result != nil {
			r.total.add(&p.Part, p.result)
		}
		if p.err != nil || r.total.ended {
			return p.err
		}
	}
	return interruption
}

func endsRun(r *Result) bool { return r.Limit != "" || r.Broke(Contract) }

func (r *partRunner) run(ctx context.Context, known *stages, p parts.Part) (*Result, error) {
	s, err := known.stageFor(r.whole, p.Scenario)
	if err != nil {
		return nil, err
	}
	options := r.options
	options.Progress = nil
	if observe := options.Observe; observe != nil {
		options.Observe = func(e *Event) {
			e.Time += p.Start
			observe(e)
		}
	}
	return s.runWorld(ctx, options)
}

func (r *partRunner) recheck(ctx context.Context, known *stages, p *partRun) error {
	again, err := r.run(ctx, known, p.Part)
	if again != nil && again.digest != p.result.digest {
		r.differed.Store(true)
	}
	return err
}

// stages holds a design as it was prepared for each first value, which sets the budgets, and for one outage.
type stages map[int64]*stage

func (known *stages) stageFor(whole *stage, part *scenario.Scenario) (*stage, error) {
	const mostKept = 256
	s := (*known)[part.Initial]
	sides := parts.Sides(part)
	if s == nil || !slices.Equal(s.config.Sides, sides) {
		config := *whole.config
		config.Sides = sides
		config.Budgets = make([]int64, len(part.Replicas))
		for i, replica := range part.Replicas {
			config.Budgets[i] = replica.Budget
		}
		var err error
		s, err = whole.with(&config)
		if err != nil {
			return nil, err
		}
		if *known == nil || len(*known) == mostKept {
			*known = stages{}
		}
		(*known)[part.Initial] = s
	}
	part.Expect = scenario.Expect{} // it is about the sum
	s.sc = part
	return s, nil
}
