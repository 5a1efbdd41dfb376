package compare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/escrowsim/escrowsim/internal/base/parallel"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Heat is some candidates under the same seeds.
type Heat struct {
	Candidates []Candidate
	// World is the bench's, or another with the same replicas and links.
	World *scenario.Scenario
	// Sweep gives the seeds, of which there must be one, and the limits. Each is called after
	// every run, in no fixed order. Stop, Progress and FailFast are not used.
	Sweep sim.SweepOptions
	// Limits are those that a row must meet to be picked.
	Limits scenario.Expect
	// Check makes it a failure to miss those, or what the script expects. With OnlyOwn,
	// that holds only for the scenario's own choice.
	Check, OnlyOwn bool
}

// aside returns an empty heat for runs beside the main one, which has checked them for determinism.
func (h Heat) aside() Heat {
	h.Candidates = nil
	h.Check = false
	h.Sweep.Offset = 1
	h.Sweep.CountBytes = false
	return h
}

// Extend gives rows that have had the same first seeds of the heat the rest of them.
func (h Heat) Extend(ctx context.Context, rows []*Row) error {
	if len(rows) == 0 || rows[0].Seeds >= h.Sweep.Seeds {
		return nil
	}
	had := rows[0].Seeds
	h.Sweep.First += uint64(had)
	h.Sweep.Offset += had
	h.Sweep.Seeds -= had
	h.Candidates = nil
	var earlier []*sums
	for _, row := range rows {
		h.Candidates = append(h.Candidates, row.candidate)
		earlier = append(earlier, row.sums)
	}
	longer, err := h.run(ctx, earlier)
	for i := range longer {
		*rows[i] = longer[i]
	}
	return err
}

// Run returns a row for each candidate.
func (h Heat) Run(ctx context.Context) ([]Row, error) {
	empty := make([]*sums, len(h.Candidates))
	for i := range empty {
		empty[i] = new(sums)
	}
	return h.run(ctx, empty)
}

// run adds to each candidate's sums. It cuts their seeds into batches, so that
// all jobs are busy whether there are many candidates or many seeds.
func (h Heat) run(ctx context.Context, earlier []*sums) ([]Row, error) {
	const batchesPerJob, largestBatch = 8, 64
	if h.Sweep.Seeds < 1 || h.Sweep.Jobs < 0 || h.Sweep.First > math.MaxUint64-uint64(h.Sweep.Seeds-1) {
		return nil, fmt.Errorf("cannot run %d seeds from %d with %d jobs", h.Sweep.Seeds, h.Sweep.First, h.Sweep.Jobs)
	}
	jobs := cmp.Or(h.Sweep.Jobs, runtime.GOMAXPROCS(0))
	runs := int64(len(h.Candidates)) * h.Sweep.Seeds
	size := min(max(runs/int64(jobs*batchesPerJob), 1), largestBatch)
	batchesEach := int((h.Sweep.Seeds + size - 1) / size)
	count := len(h.Candidates) * batchesEach

	worlds := make([]*scenario.Scenario, len(h.Candidates))
	for i, c := range h.Candidates {
		worlds[i] = c.Enter(h.World)
		if !h.checks(c) {
			worlds[i] = withoutExpectations(worlds[i])
		}
	}
	totals := &heatTotals{sums: earlier, early: map[int]*batch{}}
	var mutex sync.Mutex
	err := parallel.Each(ctx, count, jobs, func(ctx context.Context, _, index int) error {
		b := &batch{candidate: index / batchesEach}
		before := int64(index%batchesEach) * size
		b.sweep, b.err = sim.Sweep(ctx, sim.Always(worlds[b.candidate]), h.Candidates[b.candidate].run, sim.SweepOptions{
			First: h.Sweep.First + uint64(before), Seeds: min(size, h.Sweep.Seeds-before), Offset: h.Sweep.Offset + before,
			Jobs: (jobs + count - 1) / count, MaxEvents: h.Sweep.MaxEvents, CountBytes: h.Sweep.CountBytes,
			Each: func(result *sim.Result) {
				mutex.Lock()
				defer mutex.Unlock()
				b.results = append(b.results, result)
				if h.Sweep.Each != nil {
					h.Sweep.Each(result)
				}
			},
		})
		mutex.Lock()
		defer mutex.Unlock()
		if failed := totals.add(index, b); failed != nil {
			return h.Candidates[failed.candidate].rejected(h.World, failed.err)
		}
		if b.err != nil { // an earlier batch may yet fail, and its error comes first
			return parallel.ErrEnough
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	rows := make([]Row, len(h.Candidates))
	for i, c := range h.Candidates {
		rows[i] = totals.sums[i].row(c, h.World)
		rows[i].holdTo(h.Limits)
		if h.checks(c) {
			rows[i].Checked = true
			rows[i].Unmet = append(append(rows[i].Unmet, totals.sums[i].firstUnmet...), rows[i].Misses...)
		}
	}
	return rows, nil
}

func (h Heat) checks(c Candidate) bool { return h.Check && (c.own || !h.OnlyOwn) }

// batch is what came of some consecutive seeds of one candidate.
type batch struct {
	candidate int
	sweep     *sim.SweepResult
	results   []*sim.Result
	err       error
}

// heatTotals sums batches in their order, so that the number of jobs has no bearing on a row.
type heatTotals struct {
	sums  []*sums        // by candidate
	added int            // the number of batches in them
	early map[int]*batch // done, but waiting for an earlier one
}

// add returns the first batch that failed, once all before it are in.
func (t *heatTotals) add(index int, done *batch) (failed *batch) {
	t.early[index] = done
	for ; t.early[t.added] != nil; t.added++ {
		next := t.early[t.added]
		if next.err != nil {
			return next
		}
		delete(t.early, t.added)
		sum := t.sums[next.candidate]
		sum.sweep.Append(next.sweep)
		for _, result := range next.results {
			sum.add(result)
		}
	}
	return nil
}
