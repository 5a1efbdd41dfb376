package compare

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

const (
	// outageSteps divides the longest outage that fits.
	outageSteps = 5
	// maxOutageSeeds keeps these runs about as quick as the report.
	maxOutageSeeds = 5
)

// Outage is what fails in each row when some replicas are cut off At a time.
type Outage struct {
	At     time.Duration
	CutOff []string
	// Lengths rises from 0 to above it.
	Lengths []time.Duration
	Series  []Series
}

// Series is a row's failed share, from 0 to 1, for each length of an [Outage].
type Series struct {
	Name      string
	Shares    []float64
	Oversells bool
}

// Outage replaces the scenario's outages with one partition, and measures what
// fails in each row as that lasts longer. It returns nil if there is no room for one.
//
// The partition is the script's first. If it has none, the replica with the most
// demand is cut off after a quarter of the run.
func (r *Report) Outage(ctx context.Context) (*Outage, error) {
	cut, err := r.choosePartition(ctx)
	if err != nil || len(r.world.Replicas) < 2 || r.world.Duration-cut.At < outageSteps {
		return nil, err
	}
	seeds := min(r.Seeds, maxOutageSeeds)
	o := &Outage{At: cut.At}
	for _, member := range slices.Concat(cut.Groups...) {
		o.CutOff = append(o.CutOff, r.world.Replicas[member].Name)
	}
	for step := range time.Duration(outageSteps + 1) {
		o.Lengths = append(o.Lengths, (r.world.Duration-cut.At)/outageSteps*step)
	}
	ran := r.progress(int64(len(r.Rows)*len(o.Lengths)) * seeds)
	for i := range r.Rows {
		series := Series{Name: r.Rows[i].Name}
		for _, length := range o.Lengths {
			row, _, err := r.sweep(ctx, r.Rows[i].contender, withOutage(r.world, cut, length), seeds, ran)
			if err != nil {
				return nil, err
			}
			series.Shares, series.Oversells = append(series.Shares, row.Shares.Failed.Share), series.Oversells || row.Oversold > 0
		}
		o.Series = append(o.Series, series)
	}
	return o, nil
}

func (r *Report) choosePartition(ctx context.Context) (scenario.Step, error) {
	for _, step := range r.world.Script {
		if step.Action == scenario.Partition {
			return step, nil
		}
	}
	c := r.Rows[0].contender
	result, err := sim.Run(ctx, c.enter(r.world), c.run, sim.Options{Seed: r.FirstSeed, MaxEvents: r.options.Sweep.MaxEvents})
	if err != nil {
		return scenario.Step{}, err
	}
	return scenario.Step{At: r.world.Duration / 4, Action: scenario.Partition, Groups: [][]int{busiestFirst(result)[:1]}}, nil
}

// withOutage keeps the demand, and has no fault but the network's and one partition.
func withOutage(world *scenario.Scenario, cut scenario.Step, length time.Duration) *scenario.Scenario {
	sc := withoutExpectations(world)
	sc.Faults = scenario.Faults{}
	sc.Script = slices.DeleteFunc(sc.Script, func(step scenario.Step) bool {
		return step.Action != scenario.Spend && step.Action != scenario.Deposit && step.Action != scenario.Grant
	})
	if length == 0 {
		return sc
	}
	for _, step := range []scenario.Step{cut, {At: cut.At + length, Action: scenario.Heal}} {
		place := sort.Search(len(sc.Script), func(i int) bool { return sc.Script[i].At >= step.At })
		sc.Script = slices.Insert(sc.Script, place, step)
	}
	return sc
}
