package compare

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

const (
	// outageSteps divides the longest outage that fits.
	outageSteps = 5
	// maxOutageSeeds keeps these runs about as quick as the report.
	maxOutageSeeds = 5
)

// Outage is what each row loses when the replicas are parted At a time.
type Outage struct {
	At    time.Duration
	Sides string
	// Lengths rises from 0 to above it.
	Lengths []time.Duration
	Series  []Series
}

// Series is a row's lost share for each length of an [Outage], as far as its runs came to their end.
type Series struct {
	Name      string
	Shares    []float64
	Oversells bool
}

// Outage replaces the scenario's outages with one partition, and measures what
// each row loses as that lasts longer. It returns nil if there is no room for one.
//
// The partition is the script's first. If it has none, the replica with the most
// demand is cut off after a quarter of the run. It lasts up to twice the scenario's longest outage.
func (r *Report) Outage(ctx context.Context) (*Outage, error) {
	cut := r.choosePartition()
	longest := r.World().Duration - cut.At
	if usual := longestOutage(r.World()); usual > 0 && usual < longest/2 {
		longest = 2 * usual
	}
	if len(r.World().Replicas) < 2 || longest < outageSteps {
		return nil, nil
	}
	few := r.options.Sweep
	few.Seeds = min(r.Seeds, maxOutageSeeds)
	if len(r.World().Counters) > 0 {
		few.Seeds = 1 // its orders and this outage are the same in all
	}
	o := &Outage{At: cut.At, Sides: Sides(r.World(), cut.Groups)}
	for step := range time.Duration(outageSteps + 1) {
		o.Lengths = append(o.Lengths, longest/outageSteps*step)
	}
	few.Each = r.progress(int64(len(r.Rows)*len(o.Lengths)) * few.Seeds)
	for i := range r.Rows {
		series := Series{Name: r.Rows[i].Label}
		for _, length := range o.Lengths {
			rows, err := Heat{Candidates: []Candidate{r.Rows[i].candidate}, World: withOutage(r.World(), cut, length), Sweep: few}.Run(ctx)
			if err != nil {
				return nil, err
			}
			series.Oversells = series.Oversells || rows[0].Oversold > 0
			if rows[0].CutShort > 0 {
				break
			}
			series.Shares = append(series.Shares, rows[0].Shares.Lost.Share)
		}
		o.Series = append(o.Series, series)
	}
	return o, nil
}

// Sides spells a partition, as in "a, b | c | the rest".
func Sides(sc *scenario.Scenario, groups [][]int) string {
	const mostNamed = 3
	var sides []string
	for _, group := range groups {
		names := []string{fmt.Sprintf("%d replicas", len(group))}
		if len(group) <= mostNamed {
			names = nil
			for _, member := range group {
				names = append(names, sc.Replicas[member].Name)
			}
		}
		sides = append(sides, strings.Join(names, ", "))
	}
	if len(slices.Concat(groups...)) < len(sc.Replicas) {
		sides = append(sides, "the rest")
	}
	return strings.Join(sides, " | ")
}

func (r *Report) choosePartition() scenario.Step {
	for _, step := range r.World().Script {
		if step.Action == scenario.Partition {
			return step
		}
	}
	return scenario.Step{At: r.World().Duration / 4, Action: scenario.Partition, Groups: [][]int{r.bench.busiestFirst()[:1]}}
}

// longestOutage returns 0 if the scenario has none, or one that never ends.
func longestOutage(sc *scenario.Scenario) time.Duration {
	f := &sc.Faults
	longest := max(f.Partitions.Lasts.Max, f.Cuts.Lasts.Max, f.Crashes.Lasts.Max, f.Pauses.Lasts.Max)
	for _, log := range f.Logs() {
		for _, incident := range log.Incidents {
			longest = max(longest, incident.Until-incident.From)
		}
	}
	type ending struct {
		action  scenario.Action
		replica int
	}
	next := map[ending]time.Duration{} // when each is next taken
	for _, step := range slices.Backward(sc.Script) {
		var end ending
		switch step.Action {
		case scenario.Heal:
			next[ending{action: scenario.Heal}] = step.At
			continue
		case scenario.Restart, scenario.Resume:
			next[ending{step.Action, step.Replica}] = step.At
			continue
		case scenario.Partition, scenario.Cut:
			end.action = scenario.Heal
		case scenario.Crash:
			end = ending{scenario.Restart, step.Replica}
		case scenario.Pause:
			end = ending{scenario.Resume, step.Replica}
		case scenario.Lose:
			return 0
		default:
			continue
		}
		at, ends := next[end]
		switch {
		case step.Lasts > 0:
			longest = max(longest, step.Lasts)
		case ends:
			longest = max(longest, at-step.At)
		default:
			return 0
		}
	}
	return longest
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
