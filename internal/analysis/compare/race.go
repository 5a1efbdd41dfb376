package compare

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// laps are the numbers of seeds after which a row that is only there to compare with may stop.
var laps = [...]int64{4, 10}

// race fills in the rows. If the seeds are the report's to choose, a row stops early if it is not safe, or
// while one of the best outruns it. It runs on if their later seeds show that their first were lucky.
func (r *Report) race(ctx context.Context, heat Heat) (err error) {
	heat.Sweep.Seeds = r.lapAfter(0)
	if r.Rows, err = heat.Run(ctx); err != nil {
		return err
	}
	for {
		behind := r.behind()
		if len(behind) == 0 && r.needsMoreSeeds() {
			r.Assumptions = append(r.Assumptions, fmt.Sprintf("After %d seeds the pick was still open, so there are %d.", r.Seeds, r.Seeds*moreSeeds))
			r.Seeds *= moreSeeds
			continue
		}
		if len(behind) == 0 {
			return nil
		}
		fewest := slices.MinFunc(behind, func(a, b *Row) int { return int(a.Seeds - b.Seeds) }).Seeds
		r.progress.expect(r.runsLeft(behind))
		heat.Sweep.Seeds = r.lapAfter(fewest)
		if err := heat.Extend(ctx, without(behind, func(row *Row) bool { return row.Seeds > fewest })); err != nil {
			return err
		}
	}
}

// moreSeeds is the factor by which they grow, once, if that is cheap and may change the pick.
const moreSeeds = 4

// needsMoreSeeds reports that a tie may go to a row that loses more than another in it; or much more, if the tie keeps the scenario's own.
func (r *Report) needsMoreSeeds() bool {
	const mostEvents = 500_000 // so far
	tied := without(Careful.Tied(r.all()), (*Row).isFitted)
	var events int64
	for _, row := range tied {
		events += row.Events
	}
	isAllowed := r.choosesSeeds() && r.Seeds == r.options.Sweep.Seeds && r.FirstSeed < math.MaxUint64-uint64(r.Seeds*moreSeeds)
	if !isAllowed || events > mostEvents || len(tied) < 2 {
		return false
	}
	least := slices.MinFunc(tied, byLoss)
	if tied[0].IsOwn() {
		return tied[0].Shares.Lost.Share-least.Shares.Lost.Share > plainLoss
	}
	return !losesAsLittle(slices.MaxFunc(tied, byLoss), least)
}

func (r *Report) choosesSeeds() bool { return r.options.FitSeeds && len(r.options.Compare) == 0 }

func (r *Report) lapAfter(seeds int64) int64 {
	for _, lap := range laps {
		if lap > seeds && lap < r.Seeds && r.choosesSeeds() {
			return lap
		}
	}
	return r.Seeds
}

// behind returns the rows that need more seeds.
func (r *Report) behind() []*Row {
	best := Careful.Tied(r.all())
	return without(r.all(), func(row *Row) bool {
		isOut := row.Warning() != "" || slices.ContainsFunc(best, func(leader *Row) bool { return Careful.Outruns(leader, row) })
		return row.Seeds == r.Seeds || isOut && !row.IsOwn() && !slices.Contains(best, row)
	})
}

// runsLeft counts those of some rows to their last seed, and about as many as follow the race.
func (r *Report) runsLeft(behind []*Row) int64 {
	runs := int64(len(whatIfs) * len(r.Rows))
	for _, row := range behind {
		runs += r.Seeds - row.Seeds
	}
	return runs
}

func (r *Report) all() (rows []*Row) {
	for i := range r.Rows {
		rows = append(rows, &r.Rows[i])
	}
	return rows
}

// progress tells a share of the work that never falls, though the number of runs is known only in the end.
type progress struct {
	tell func(done, total int64)
	done float64
	left int64
}

func (p *progress) expect(runs int64) { p.left = runs }

func (p *progress) noteRun() {
	const whole = 10_000
	p.done += (1 - p.done) / float64(max(p.left, 0)+1)
	p.left = max(p.left-1, 1)
	if p.tell != nil {
		p.tell(int64(p.done*whole), whole)
	}
}
