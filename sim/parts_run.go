package sim

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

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
	r := &partRunner{whole: s, options: options, total: newTotal(s.sc, options), stages: make([]stages, jobs)}
	var h *history
	if s.sc.Periods() > 0 {
		h = newHistory(s, options)
	}
	var err error
	for p := range partsOf(ctx, s.sc, h) {
		if r.batch = append(r.batch, partRun{part: p}); len(r.batch) == jobs*partsPerJob {
			if err = r.runBatch(ctx); err != nil || r.total.ended {
				break
			}
			if counters := int64(max(len(s.sc.Counters), 1)); options.Progress != nil {
				options.Progress(int64(p.start/max(s.sc.Period, 1))*counters+int64(p.counter), max(s.sc.Periods(), 1)*counters)
			}
		}
	}
	if err = cmp.Or(err, r.runBatch(ctx)); ctx.Err() != nil {
		err = fmt.Errorf("seed %d: %w", options.Seed, ctx.Err())
	}
	if err != nil && !r.total.ended {
		return nil, err
	}
	return r.total.result(h), err
}

type partRunner struct {
	whole   *stage
	options Options
	total   *total
	stages  []stages // for each goroutine
	batch   []partRun
}

type partRun struct {
	part
	result *Result
	err    error
}

// runBatch hands parts out in order, and so has run all those before the first that ends the run.
func (r *partRunner) runBatch(ctx context.Context) error {
	var next, events atomic.Int64
	var ended atomic.Bool
	var running sync.WaitGroup
	events.Store(r.total.sum.Events)
	for job := range min(len(r.stages), len(r.batch)) {
		running.Go(func() {
			for !ended.Load() {
				i := int(next.Add(1)) - 1
				if i >= len(r.batch) {
					return
				}
				p := &r.batch[i]
				p.err = errGoroutineEnded // unless the run returns
				p.result, p.err = r.run(ctx, &r.stages[job], p.part)
				if p.err != nil || endsRun(p.result) || events.Add(p.result.Events) > r.options.MaxEvents {
					ended.Store(true)
				}
			}
		})
	}
	running.Wait()
	batch := r.batch
	r.batch = r.batch[:0]
	for i := range batch {
		if p := &batch[i]; p.result != nil {
			r.total.add(p.part, p.result)
		}
		if batch[i].err != nil || r.total.ended {
			return batch[i].err
		}
	}
	return nil
}

func endsRun(r *Result) bool { return r.Limit != "" || r.Broke(Contract) }

func (r *partRunner) run(ctx context.Context, known *stages, p part) (*Result, error) {
	s, err := known.stageFor(r.whole, p.sc)
	if err != nil {
		return nil, err
	}
	options := r.options
	options.Progress = nil
	if observe := options.Observe; observe != nil {
		options.Observe = func(e *Event) {
			e.Time += p.start
			observe(e)
		}
	}
	return s.runWorld(ctx, options)
}

// stages holds a design as it was prepared for each first value, which sets the budgets, and for one outage.
type stages map[int64]*stage

func (known *stages) stageFor(whole *stage, part *scenario.Scenario) (*stage, error) {
	const mostKept = 256
	s, sides := (*known)[part.Initial], sidesOf(part)
	if s == nil || !slices.Equal(s.config.Sides, sides) {
		config := *whole.config
		config.Budgets, config.Sides = make([]int64, len(part.Replicas)), sides
		for i, replica := range part.Replicas {
			config.Budgets[i] = replica.Budget
		}
		var err error
		if s, err = whole.with(&config); err != nil {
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
