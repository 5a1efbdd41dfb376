package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// WhatIf is the share that a row loses to each of the two outages that tell designs
// apart. Each strikes the busiest replica, and takes the place of the scenario's own faults.
type WhatIf struct {
	// CutOff is if it is cut off for the middle third of the run, and its clients stay.
	CutOff float64 `json:"cut_off"`
	// LostForGood is if it is lost after the first third, and its clients go to the nearest.
	LostForGood float64 `json:"lost_for_good"`
}

var whatIfs = [...]struct {
	world func(sc *scenario.Scenario, busiest int) *scenario.Scenario
	share func(*WhatIf) *float64
	what  string
}{
	{withCutOff, func(w *WhatIf) *float64 { return &w.CutOff }, "cut off for a third of the run"},
	{withLoss, func(w *WhatIf) *float64 { return &w.LostForGood }, "lost for good"},
}

// lostIfStruck puts a row that has not met those outages behind all that have.
func (row *Row) lostIfStruck() float64 {
	if row.WhatIf == nil {
		return 2 * float64(len(whatIfs))
	}
	return row.WhatIf.CutOff + row.WhatIf.LostForGood
}

// Busiest returns the name of the replica with the most demand.
func (b *Bench) Busiest() string { return b.World.Replicas[b.busiestFirst()[0]].Name }

// FewSeeds returns how many of a row's seeds are enough to look at it in another world: those that
// make up some hundred orders, within limits. Luck matters less there, as it is shared with the rows beside it.
func (row *Row) FewSeeds() int64 {
	const enoughOrders, most = 500, 3
	if !row.hasLuck {
		return 1
	}
	return min(1+enoughOrders*row.Seeds/(row.Ordered.Count+1), most, row.Seeds)
}

// WhatIf gives each safe row that lacks it a [WhatIf], unless a run is cut short or there is only
// one replica. The heat has the world, the seeds and the limits.
func (b *Bench) WhatIf(ctx context.Context, heat Heat, rows []*Row) error {
	rows = without(rows, func(row *Row) bool { return row.Warning() != "" || row.WhatIf != nil })
	if len(rows) == 0 || len(b.Demand) < 2 {
		return nil
	}
	calm := withoutFaults(heat.World)
	heat = heat.aside()
	if !hasLuck(calm) {
		heat.Sweep.Seeds = 1
	}
	for _, row := range rows {
		heat.Candidates = append(heat.Candidates, row.candidate)
		row.WhatIf = new(WhatIf)
	}
	for _, outage := range whatIfs {
		heat.World = outage.world(calm, b.busiestFirst()[0])
		struck, err := heat.Run(ctx)
		if err != nil {
			return err
		}
		for i, row := range rows {
			if struck[i].CutShort > 0 || row.WhatIf == nil {
				row.WhatIf = nil
				continue
			}
			*outage.share(row.WhatIf) = struck[i].Shares.Lost.Share
		}
	}
	return nil
}

// Unless says, for each of the two outages, whether it would change a pick, which it calls by a name:
// whether another of the rows, which are in order of merit, would then lose much less.
func (b *Bench) Unless(pick *Row, name string, rows []*Row) (sentences []string) {
	if pick.WhatIf == nil {
		return nil
	}
	rows = without(append([]*Row{pick}, rows...), func(row *Row) bool { return row.WhatIf == nil || row.isFitted() && !pick.isFitted() })
	var stands []string
	for _, outage := range whatIfs {
		lost := func(row *Row) float64 { return *outage.share(row.WhatIf) }
		bestOf := func(field []*Row) *Row {
			least := lost(slices.MinFunc(field, func(a, b *Row) int { return cmp.Compare(lost(a), lost(b)) }))
			return field[slices.IndexFunc(field, func(row *Row) bool { return lost(row) <= least+slightWhatIf })]
		}
		condition := fmt.Sprintf("If %s is %s", b.Busiest(), outage.what)
		switch rival, ofAll := bestOf(Eligible(rows)), bestOf(rows); {
		case rival != pick:
			sentence := fmt.Sprintf("%s, choose %s: it loses %s, and %s %s.", condition, rival.Label, figures.Percent(lost(rival)), name, figures.Percent(lost(pick)))
			if rival.Shares.Lost.Share > pick.Shares.Lost.Share+slightWhatIf && Careful.LosesMore(rival, pick) {
				sentence += fmt.Sprintf(" But %s lost %s in the scenario as it is.", rival.Label, rival.lostText())
			}
			sentences = append(sentences, sentence)
		case ofAll != pick:
			sentences = append(sentences, fmt.Sprintf("%s, %s loses %s. %s loses %s, but misses a limit of the scenario.",
				condition, name, figures.Percent(lost(pick)), ofAll.Label, figures.Percent(lost(ofAll))))
		default:
			stands = append(stands, fmt.Sprintf("%s (%s)", outage.what, figures.Percent(lost(pick))))
		}
	}
	switch {
	case len(stands) == len(whatIfs) && slices.ContainsFunc(rows, b.soldAllEarly):
		sentences = append(sentences, "The two outages tell nothing here: they begin after a third of the run, and nearly all is sold by then.")
	case len(stands) == 1:
		sentences = append(sentences, fmt.Sprintf("%s stands if %s is %s.", strings.ToUpper(name[:1])+name[1:], b.Busiest(), stands[0]))
	case len(stands) == len(whatIfs):
		sentences = append(sentences, fmt.Sprintf("Neither outage would: %s stands if %s is %s, or %s.", name, b.Busiest(), stands[0], stands[1]))
	}
	return sentences
}

// soldAllEarly reports a row that sells nothing once the busiest replica is lost, and yet lost little by that.
func (b *Bench) soldAllEarly(row *Row) bool {
	c := row.candidate
	return c.entry.Name == "leader" && slices.Equal(c.keepers, b.busiestFirst()[:1]) && row.WhatIf.LostForGood <= slightWhatIf
}

// hasLuck reports that a scenario's orders or outages differ from seed to seed.
func hasLuck(sc *scenario.Scenario) bool {
	return len(sc.Streams)+len(sc.Holds) > 0 || sc.Faults != scenario.Faults{}
}

// withoutFaults keeps the demand, and what the network does to single messages.
func withoutFaults(world *scenario.Scenario) *scenario.Scenario {
	sc := withoutExpectations(world)
	sc.Faults = scenario.Faults{}
	sc.Script = slices.DeleteFunc(sc.Script, func(step scenario.Step) bool {
		return step.Action != scenario.Spend && step.Action != scenario.Deposit && step.Action != scenario.Grant
	})
	return sc
}

func withCutOff(calm *scenario.Scenario, busiest int) *scenario.Scenario {
	sc := withSteps(calm,
		scenario.Step{At: calm.Duration / 3, Action: scenario.Partition, Groups: [][]int{{busiest}}},
		scenario.Step{At: calm.Duration * 2 / 3, Action: scenario.Heal})
	sc.Clients.Failover = scenario.NoFailover
	return sc
}

func withLoss(calm *scenario.Scenario, busiest int) *scenario.Scenario {
	sc := withSteps(calm, scenario.Step{At: calm.Duration / 3, Action: scenario.Lose, Replica: busiest})
	if sc.Clients.Retries == 0 {
		sc.Clients = scenario.DefaultClients()
	}
	sc.Clients.Failover = scenario.NearestFailover
	return sc
}

// withSteps adds steps, which are in order of time, each before the requests of its instant.
func withSteps(calm *scenario.Scenario, steps ...scenario.Step) *scenario.Scenario {
	sc := *calm
	sc.Script = slices.Clone(sc.Script)
	for _, step := range slices.Backward(steps) {
		place := sort.Search(len(sc.Script), func(i int) bool { return sc.Script[i].At >= step.At })
		sc.Script = slices.Insert(sc.Script, place, step)
	}
	return &sc
}
