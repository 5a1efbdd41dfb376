package html

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

type fact struct{ Name, Text string }

// settingOf describes a scenario to a reader who does not have its file.
func settingOf(sc *scenario.Scenario) []fact {
	inv, duration := inventory.Of(sc), quantity.FormatDuration
	var requested, deposited int64
	for _, units := range inv.Units {
		requested, deposited = requested+units.Requested, deposited+units.Deposited
	}
	demand := figures.Grouped.Sprintf("%d units requested and %d deposited in %s", requested, deposited, duration(sc.Duration))
	if inv.Streams > 0 {
		demand += ", on average"
	}
	network := figures.Count(int64(inv.Links), "link")
	if inv.Links > 0 {
		network += fmt.Sprintf(" of %s one way, with up to %s of jitter; %.4g%% of messages are lost",
			quantity.FormatDurations(inv.Fastest, inv.Slowest), duration(sc.Network.Jitter), 100*float64(sc.Network.Loss)/float64(scenario.Certain))
	}
	return []fact{
		{"Counter", figures.Grouped.Sprintf("starts at %d, and must not fall below %d", sc.Initial, sc.Floor)},
		{"Replicas", figures.Grouped.Sprintf("%d: %s", len(inv.Replicas), wording.List(inv.Replicas))},
		{"Network", network},
		{"Demand", demand},
		{"Timing", fmt.Sprintf("a spend is answered within %s; a write is durable after %s", duration(sc.Timeout), duration(sc.DiskSync))},
		{"Outages", outagesOf(sc)},
	}
}

func outagesOf(sc *scenario.Scenario) string {
	var parts []string
	f := &sc.Faults
	for i, outage := range []scenario.Outage{f.Partitions, f.Cuts, f.Crashes, f.Pauses, {Every: f.RestoreEvery}, {Every: f.WipeEvery}} {
		if outage.Every == 0 {
			continue
		}
		text := [...]string{"a partition", "a cut link", "a crash", "a pause", "a restored disk", "a wiped disk"}[i]
		if outage.Lasts.Max > 0 {
			text += " of " + quantity.FormatDurations(outage.Lasts.Min, outage.Lasts.Max)
		}
		parts = append(parts, text+" after a mean gap of "+quantity.FormatDuration(outage.Every))
	}
	if len(parts) == 0 {
		parts = []string{"none at random"}
	}
	if len(sc.Script) > 0 {
		parts = append(parts, "any in the script of "+figures.Count(int64(len(sc.Script)), "step"))
	}
	return strings.Join(parts, "; ")
}

// fileOf returns the scenario as a file that needs no other, or "" if that is too
// long to read. Recorded orders are never passed on: they may be private.
func fileOf(sc *scenario.Scenario) string {
	const mostBytes = 100_000
	if len(sc.Orders) > 0 {
		return ""
	}
	if file, err := sc.MarshalYAML(); err == nil && len(file) <= mostBytes {
		return string(file)
	}
	return ""
}
