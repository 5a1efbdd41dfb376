package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Holdings spells the first budgets, as in "a (5), b (3)".
func Holdings(replicas []scenario.Replica) string {
	const mostNamed = 24
	var parts []string
	for _, replica := range replicas[:min(len(replicas), mostNamed)] {
		parts = append(parts, figures.Grouped.Sprintf("%s (%d)", replica.Name, replica.Budget))
	}
	if rest := len(replicas) - len(parts); rest > 0 {
		parts = append(parts, figures.Grouped.Sprintf("and %d more", rest))
	}
	return strings.Join(parts, ", ")
}

// label is the name, with the place of the leader if the name does not give it.
func (c Candidate) label(sc *scenario.Scenario) string {
	if len(c.keepers) == 0 {
		return c.name
	}
	at := sc.Replicas[c.keepers[0]].Name
	if strings.Contains(c.name, ":"+c.entry.LeaderSetting()+"="+at) {
		return c.name
	}
	return c.name + " at " + at
}

// about says in a line what the row is, and which settings decide its figures.
func (c Candidate) about(sc *scenario.Scenario) string {
	text := c.entry.Summary
	settings := map[string]string{}
	maps.Copy(settings, c.design.Settings)
	if !c.entry.NoBudgets {
		maps.Copy(settings, c.policy.Settings)
		text = "each replica sells from its own budget"
		if c.entry.Name != "escrow" {
			text = "the design " + c.design.Name
		}
		for _, known := range policy.All() {
			if strings.EqualFold(known.Name, c.policy.Name) {
				text += "; " + known.Summary
			}
		}
	}
	if c.splitByDemand {
		text += "; first budgets are in proportion to the whole run's demand"
		if len(sc.Counters) > 0 {
			text += " for all counters together"
		} else {
			text += ": " + Holdings(c.Enter(sc).Replicas)
		}
	}
	if len(c.keepers) == 1 && c.entry.Name != "leader" {
		text += "; here only one replica keeps the counter, so there is no copy and no failover"
	}
	if len(c.keepers) > 1 {
		var others []string
		for _, keeper := range c.keepers[1:] {
			others = append(others, sc.Replicas[keeper].Name)
		}
		text += "; copies are at " + wording.List(others)
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if key != c.entry.LeaderSetting() {
			text += fmt.Sprintf("; %s is %s", key, settings[key])
		}
	}
	return text
}
