package compare

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/output/chart"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

const (
	// outageSteps divides the longest outage that fits.
	outageSteps = 5
	// maxOutageSeeds keeps the chart about as quick as the report.
	maxOutageSeeds = 5
)

// OutageChart replaces the scenario's outages with one partition, and draws what
// fails in each row as that lasts longer. It returns nil if there is no room for one.
//
// The partition is the script's first. If it has none, the replica with the most
// demand is cut off after a quarter of the run.
func (r *Report) OutageChart(ctx context.Context) (*Chart, error) {
	cut, err := r.choosePartition(ctx)
	if err != nil || len(r.world.Replicas) < 2 || r.world.Duration-cut.At < outageSteps {
		return nil, err
	}
	seeds := min(r.Seeds, maxOutageSeeds)
	lines := chart.Lines{
		Title:  "Refusals against the length of the outage",
		Note:   fmt.Sprintf("%s, with no outage but %s cut off at %s", r.Scenario, r.describe(cut.Groups), quantity.FormatDuration(cut.At)),
		XLabel: "length of the outage", YLabel: "units avoidably refused or unanswered",
	}
	for step := range time.Duration(outageSteps + 1) {
		lines.X = append(lines.X, (r.world.Duration-cut.At)/outageSteps*step)
	}
	ran := r.progress(int64(len(r.Rows)*len(lines.X)) * seeds)
	for i := range r.Rows {
		series := chart.Series{Name: r.Rows[i].Name}
		for _, length := range lines.X {
			row, _, err := r.sweep(ctx, r.Rows[i].contender, withOutage(r.world, cut, length), seeds, ran)
			if err != nil {
				return nil, err
			}
			if series.Shares = append(series.Shares, row.Shares.Failed.Share); row.Oversold > 0 {
				series.Remark = "oversells"
			}
		}
		lines.Series = append(lines.Series, series)
	}
	return &Chart{"outage.svg", lines.Title, lines.SVG()}, nil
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

func (r *Report) describe(groups [][]int) string {
	const mostNamed = 3
	members := slices.Concat(groups...)
	if len(members) > mostNamed {
		return fmt.Sprintf("%d replicas", len(members))
	}
	var names []string
	for _, member := range members {
		names = append(names, r.world.Replicas[member].Name)
	}
	return strings.Join(names, ", ")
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
		place := slices.IndexFunc(sc.Script, func(later scenario.Step) bool { return later.At >= step.At })
		if place < 0 {
			place = len(sc.Script)
		}
		sc.Script = slices.Insert(sc.Script, place, step)
	}
	return sc
}
