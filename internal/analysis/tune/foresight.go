package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// shifted is a world whose scripted outages strike elsewhere, or at another time.
type shifted struct {
	world *scenario.Scenario
	how   string
}

// foresight returns a warning if the pick owes its win to knowing the script: if, with the outages
// moved, it loses much more than it did in the search and in the check, and much more than a choice
// that was not fitted to them.
func (s *search) foresight(ctx context.Context, checked *compare.Row) (warning string, err error) {
	const much = 0.01
	worlds := s.shifts()
	field := []*candidate{s.pick}
	for _, rival := range []*candidate{s.plain, s.own} {
		if !slices.Contains(field, rival) && isSafe(rival.Candidate) {
			field = append(field, rival)
		}
	}
	if len(worlds) == 0 || len(field) == 1 || s.pick == s.own {
		return "", nil
	}
	const fewestWorlds = 3
	runs := s.percent(foresightTakes) / costOf(field)
	worlds = worlds[:min(int64(len(worlds)), max(runs, fewestWorlds))]
	seeds := min(max(runs/int64(len(worlds)), 1), 8)
	widest := much
	unmoved := max(lost(s.pick), checked.Shares.Lost.Share)
	for _, moved := range worlds {
		rows, err := s.heat(field, moved.world, s.nextSeed, seeds, runShare).Run(ctx)
		if err != nil {
			return "", err
		}
		pick := &rows[0]
		for i := range rows[1:] {
			rival := &rows[i+1]
			gap := pick.LostBeyond(rival)
			if gap.Share > widest && (gap.Interval == nil || gap.Interval[0] > 0) && pick.Shares.Lost.Share-unmoved > much && pick.CutShort+rival.CutShort == 0 {
				widest = gap.Share
				warning = fmt.Sprintf("The pick owes its win to a scripted outage that it could see coming. If the outages %s, it loses %s "+
					"and %s loses %s, under %s apart from the check. To tune for outages that nobody foresees, give them under faults.",
					moved.how, lostBy(pick), rival.Label, lostBy(rival), figures.Count(seeds, "seed"))
			}
		}
	}
	return warning, nil
}

// shifts aims the first outage at what the pick leans on most, and also moves the outages in time.
func (s *search) shifts() (worlds []shifted) {
	sc := s.world
	first := slices.IndexFunc(sc.Script, inventory.BeginsOutage)
	if first < 0 {
		return nil
	}
	struck := sc.Script[first].Replica
	if groups := sc.Script[first].Groups; len(groups) > 0 {
		struck = slices.MinFunc(groups, func(a, b []int) int { return len(a) - len(b) })[0]
	}
	targets := slices.Clone(s.pick.Keepers()[:min(len(s.pick.Keepers()), 1)])
	if weights := s.pick.Weights(); weights != nil {
		targets = append(targets, highest(weights, 1)...)
	}
	done := map[int]bool{struck: true}
	for _, target := range append(targets, highest(s.bench.Demand, mostPlaces)...) {
		if !done[target] {
			done[target] = true
			how := fmt.Sprintf("strike %s in place of %s", sc.Replicas[target].Name, sc.Replicas[struck].Name)
			worlds = append(worlds, shifted{rotated(sc, target-struck+len(sc.Replicas)), how})
		}
	}
	start, end := sc.Script[first].At, sc.Duration
	for _, step := range sc.Script {
		if movesWithOutage(step) {
			end = step.At
		}
	}
	if by := (sc.Duration - end) / 2; by > 0 {
		worlds = append(worlds, shifted{delayed(sc, by), "come " + quantity.FormatDuration(by) + " later"})
	}
	if by := start * 3 / 4; by > 0 {
		worlds = slices.Insert(worlds, min(len(worlds), 2), shifted{delayed(sc, -by), "come " + quantity.FormatDuration(by) + " sooner"})
	}
	return worlds
}

// movesWithOutage holds for the steps that prepare, begin or end one.
func movesWithOutage(step scenario.Step) bool {
	return inventory.BeginsOutage(step) || slices.Contains([]scenario.Action{scenario.Heal, scenario.Restart, scenario.Resume, scenario.Backup, scenario.Retry}, step.Action)
}

// rotated has each outage strike the replica so many places further on in the scenario's list.
func rotated(original *scenario.Scenario, places int) *scenario.Scenario {
	sc := *original
	next := func(replica int) int { return (replica + places) % len(sc.Replicas) }
	sc.Script = nil
	for _, step := range original.Script {
		if movesWithOutage(step) {
			groups := step.Groups
			step.Replica, step.To = next(step.Replica), next(step.To)
			step.Groups = make([][]int, len(groups))
			for i, group := range groups {
				for _, member := range group {
					step.Groups[i] = append(step.Groups[i], next(member))
				}
			}
		}
		if step.Action != scenario.Cut || aimAtLink(&step, sc.Network.Links) {
			sc.Script = append(sc.Script, step)
		}
	}
	return &sc
}

// aimAtLink turns a cut between replicas with no link to another neighbour, and reports whether there is one.
func aimAtLink(cut *scenario.Step, links []scenario.Link) bool {
	var neighbours []int
	for _, link := range links {
		if link.A == cut.Replica || link.B == cut.Replica {
			neighbours = append(neighbours, link.A+link.B-cut.Replica)
		}
	}
	if len(neighbours) > 0 && !slices.Contains(neighbours, cut.To) {
		cut.To = neighbours[0]
	}
	return len(neighbours) > 0
}

func delayed(original *scenario.Scenario, by time.Duration) *scenario.Scenario {
	sc := *original
	sc.Script = slices.Clone(sc.Script)
	for i := range sc.Script {
		if step := &sc.Script[i]; movesWithOutage(*step) {
			step.At = max(step.At+by, 0)
		}
	}
	slices.SortStableFunc(sc.Script, func(a, b scenario.Step) int { return cmp.Compare(a.At, b.At) })
	return &sc
}
