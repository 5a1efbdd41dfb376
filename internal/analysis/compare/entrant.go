package compare

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/designs/leader"
	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Entrant is a row that is ready to run on a [Bench]. Its leader, if it has one, is named.
type Entrant struct{ c contender }

// Family is its DESIGN[/POLICY].
func (e Entrant) Family() string {
	if e.c.entry.NoBudgets {
		return strings.ToLower(e.c.design.Name)
	}
	return strings.ToLower(e.c.design.Name + "/" + e.c.policy.Name)
}

// Settings returns all that bear on it: the design's, the policy's and the split.
func (e Entrant) Settings() map[string]string {
	settings := map[string]string{}
	if maps.Copy(settings, e.c.design.Settings); !e.c.entry.NoBudgets {
		maps.Copy(settings, e.c.policy.Settings)
	}
	if e.c.splitByDemand {
		settings[SplitSetting] = ByDemand
	} else if e.c.weights != "" {
		settings[SplitSetting] = e.c.weights
	}
	return settings
}

// String spells it with all its settings, so that only equal entrants are spelled alike.
func (e Entrant) String() string {
	name, settings := e.Family(), e.Settings()
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		name += ":" + key + "=" + settings[key]
	}
	return name
}

// Entry describes its design. It is zero for a design from outside.
func (e Entrant) Entry() designs.Entry { return e.c.entry }

// Keepers returns the replicas that keep the counter, the leader first, if it has one.
func (e Entrant) Keepers() []int { return e.c.keepers }

// Weights returns those of its first budgets, or nil if these are the scenario's.
func (e Entrant) Weights() []int64 { return e.c.split }

// Enter returns a copy of a scenario with its design, policy and first budgets.
func (e Entrant) Enter(sc *scenario.Scenario) *scenario.Scenario { return e.c.enter(sc) }

// Own returns the scenario's own choice, with the leader where a plain run has it.
func (b *Bench) Own(ctx context.Context) (Entrant, error) {
	c, watched := b.own, b.own
	var config node.Config
	watched.run = func(given *node.Config) (func() node.Node, error) {
		if config.Names == nil {
			config = *given
		}
		return b.own.run(given)
	}
	if _, err := b.report.prepare(ctx, []contender{watched}); err != nil {
		return Entrant{}, err
	}
	if c.keepers = c.entry.Keepers(&config); c.keepers != nil {
		setting := pool.LeaderSetting
		if slices.Contains(c.entry.Settings, leader.PrimarySetting) {
			setting = leader.PrimarySetting
		}
		c.set(setting, config.Names[c.keepers[0]])
	}
	return Entrant{c}, nil
}

// Parse reads a row as [Options] name them. A leader that is not named is placed by demand.
func (b *Bench) Parse(ctx context.Context, name string) (Entrant, error) {
	c, err := parseContender(b.own, name)
	if err != nil {
		return Entrant{}, fmt.Errorf("cannot compare %q: %w", name, err)
	}
	e, err := b.ready(ctx, c)
	if err == nil && c.entry.Name == "leader" {
		c.extra = true // which places it too
		return b.ready(ctx, c)
	}
	return e, err
}

// Vary returns an entrant with one setting changed, unless its design rejects that.
func (b *Bench) Vary(ctx context.Context, e Entrant, setting, value string) (Entrant, error) {
	e.c.set(setting, value)
	return b.ready(ctx, e.c)
}

func (b *Bench) ready(ctx context.Context, c contender) (Entrant, error) {
	prepared, err := b.report.prepare(ctx, []contender{c})
	if err != nil {
		return Entrant{}, err
	}
	e := Entrant{prepared[0]}
	e.c.name, e.c.extra = e.String(), false
	return e, nil
}
