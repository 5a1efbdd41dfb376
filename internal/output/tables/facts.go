package tables

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Fact is a line of a report, with what it is about.
type Fact struct{ Name, Text string }

// Setting says what decides the figures, to a reader who does not have the scenario.
func Setting(r *compare.Report) []Fact {
	sc := r.World()
	inv := inventory.Of(sc)
	duration := quantity.FormatDuration
	var requested, deposited int64
	for _, units := range inv.Units {
		requested += units.Requested
		deposited += units.Deposited
	}
	demand := figures.Grouped.Sprintf("%d units requested and %d deposited in %s", requested, deposited, duration(sc.Duration))
	if inv.Streams > 0 {
		demand += " on average, from " + figures.Count(int64(inv.Streams), "random stream")
	}
	demand += filesOf(sc, "orders", "; recorded orders are from ") + busiestOf(inv.Units, requested)
	for _, hold := range inv.Holds {
		demand += "; " + hold.String()
	}
	network := figures.Count(int64(inv.Links), "link")
	if inv.Links > 0 {
		network += fmt.Sprintf(" of %s one way, with up to %s of jitter; %.4g%% of messages are lost",
			quantity.FormatDurations(inv.Fastest, inv.Slowest), duration(sc.Network.Jitter), 100*float64(sc.Network.Loss)/float64(scenario.Certain))
	}
	return []Fact{
		counterFact(sc),
		replicasFact(sc),
		{"Network", network + filesOf(sc, "matrix graphml dot", "; from ")},
		{"Demand", demand},
		{"Clients", clientsOf(sc.Clients)},
		{"Timing", fmt.Sprintf("a spend is answered within %s; a write is durable after %s", duration(sc.Timeout), duration(sc.DiskSync))},
		{"Outages", outagesOf(sc)},
		{"Method", "A seed is one simulated run, with its own luck. " + strings.Join(r.Assumptions, " ")},
	}
}

// busiestOf says where most of the demand is.
func busiestOf(all []inventory.Units, requested int64) string {
	const mostNamed = 5
	all = slices.SortedStableFunc(slices.Values(all), func(a, b inventory.Units) int { return cmp.Compare(b.Requested, a.Requested) })
	var parts []string
	for _, units := range all[:min(len(all), mostNamed)] {
		if units.Requested > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", units.Replica, figures.Share(units.Requested, requested)))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "; by replica, " + strings.Join(parts, ", ")
}

// filesOf names the data files of some kinds after a lead, if there are any.
func filesOf(sc *scenario.Scenario, kinds, lead string) string {
	var names []string
	for _, source := range sc.Sources {
		if slices.Contains(strings.Fields(kinds), source.Kind) {
			names = append(names, filepath.Base(source.File))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return lead + wording.List(names)
}

func clientsOf(c scenario.Clients) string {
	if c.Retries == 0 {
		return "try once"
	}
	where := "the same replica"
	if c.Failover == scenario.NearestFailover {
		where = "the next nearest replica"
	}
	return fmt.Sprintf("try up to %s at %s, after %s", figures.Count(int64(c.Retries), "more time"), where, quantity.FormatDurations(c.Backoff.Min, c.Backoff.Max))
}

func outagesOf(sc *scenario.Scenario) string {
	var parts []string
	f := &sc.Faults
	for i, outage := range []scenario.Outage{
		f.Partitions, f.Cuts, f.Crashes, f.Pauses, {Every: f.RestoreEvery}, {Every: f.WipeEvery}, {Every: f.CorruptEvery},
		{Every: f.ClockJumps.Every}, {Every: f.ClockDrifts.Every},
	} {
		if outage.Every == 0 {
			continue
		}
		text := [...]string{"a partition", "a cut link", "a crash", "a pause", "a restored disk", "a wiped disk", "a damaged file", "a clock jump", "a clock drift"}[i]
		if outage.Lasts.Max > 0 {
			text += " of " + quantity.FormatDurations(outage.Lasts.Min, outage.Lasts.Max)
		}
		parts = append(parts, text+" after a mean gap of "+quantity.FormatDuration(outage.Every))
	}
	if len(parts) == 0 {
		parts = []string{"none at random"}
	}
	for _, log := range f.Logs() {
		stretch := "another stretch in each seed"
		if log.Start.Min == log.Start.Max {
			stretch = "the same stretch in each seed"
		}
		parts = append(parts, fmt.Sprintf("the incidents of %s, each as a %s, and %s", wording.Quote(filepath.Base(log.Name)), log.As, stretch))
	}
	parts = append(parts, scriptedOutages(sc)...)
	return strings.Join(parts, "; ")
}

// sidesOf spells a partition, as in "a, b | c | the rest".
func sidesOf(sc *scenario.Scenario, groups [][]int) string {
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

// scriptedOutages spells out the first few steps that are not requests.
func scriptedOutages(sc *scenario.Scenario) (parts []string) {
	const mostTold = 6
	var untold int64
	for _, step := range sc.Script {
		text := fmt.Sprintf("at %s, %s", quantity.FormatDuration(step.At), step.Action)
		switch {
		case step.Action == scenario.Spend || step.Action == scenario.Deposit || step.Action == scenario.Grant:
			continue
		case len(parts) == mostTold:
			untold++
			continue
		case step.Action == scenario.Partition:
			text += " " + sidesOf(sc, step.Groups)
		case slices.Contains([]scenario.Action{scenario.Cut, scenario.Drop, scenario.Duplicate, scenario.Delay}, step.Action):
			text += " from " + sc.Replicas[step.Replica].Name + " to " + sc.Replicas[step.To].Name
		case step.Action != scenario.Heal:
			text += " " + sc.Replicas[step.Replica].Name
		}
		if step.Action == scenario.Lose {
			text += " for good"
		} else if step.Lasts > 0 {
			text += " for " + quantity.FormatDuration(step.Lasts)
		}
		parts = append(parts, text)
	}
	if untold > 0 {
		parts = append(parts, figures.Count(untold, "more step"))
	}
	return parts
}
