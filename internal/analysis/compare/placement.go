package compare

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/designs/leader"
	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// prepare places each row's leader and budgets. It also makes sure that a mistake in the
// last row does not wait for the others. An extra row that cannot run is left out.
func (r *Report) prepare(ctx context.Context, contenders []contender) (ready []contender, err error) {
	for _, c := range contenders {
		var config node.Config
		_, err := sim.Run(ctx, c.enter(r.world), func(given *node.Config) (func() node.Node, error) {
			if config.Names == nil { // later calls are for the parts of a run, and come from several goroutines
				config = *given
			}
			return c.run(given)
		}, sim.Options{MaxEvents: 1})
		switch {
		case err != nil && c.extra && ctx.Err() == nil:
			r.Assumptions = append(r.Assumptions, fmt.Sprintf("%s is left out: %v.", c.name, err))
			continue
		case err != nil:
			return nil, c.rejected(r.world, err)
		}
		if c.entry.Name != "leader" || c.extra { // which is at the first replica unless it is told otherwise
			config.Settings = c.entry.Place(&config, r.demand)
			c.design.Settings = config.Settings
		}
		c.keepers = c.entry.Keepers(&config)
		if c.split, err = c.readSplit(r.demand); err != nil {
			return nil, err
		}
		if c.entry.Name == "leader" && c.extra {
			if slices.ContainsFunc(ready, func(other contender) bool { return other.name == c.name && slices.Equal(other.keepers, c.keepers) }) {
				continue
			}
			c.name += ":" + leader.PrimarySetting + "=" + c.design.Settings[leader.PrimarySetting]
		}
		ready = append(ready, c)
	}
	return ready, nil
}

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
func (c contender) label(sc *scenario.Scenario) string {
	if len(c.keepers) == 0 {
		return c.name
	}
	at := sc.Replicas[c.keepers[0]].Name
	for _, setting := range []string{":primary=", ":leader="} {
		if strings.Contains(c.name, setting+at) {
			return c.name
		}
	}
	return c.name + " at " + at
}

// about says in a line what the row is, and which settings decide its figures.
func (c contender) about(sc *scenario.Scenario) string {
	text, settings := c.entry.Summary, map[string]string{}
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
			text += ": " + Holdings(c.enter(sc).Replicas)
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
		if len(c.keepers) == 0 || key != pool.LeaderSetting && key != leader.PrimarySetting {
			text += fmt.Sprintf("; %s is %s", key, settings[key])
		}
	}
	return text
}
