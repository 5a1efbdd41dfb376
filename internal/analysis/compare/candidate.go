package compare

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Candidate is what one row runs: a design, with its policy, settings and first budgets.
// A [Bench] makes them, and a [Heat] gives each a [Row].
type Candidate struct {
	name           string
	entry          designs.Entry
	run            node.Design
	design, policy scenario.Choice
	splitByDemand  bool
	weights        string // of the first budgets, as in 3+1+1
	own            bool   // it is the scenario's choice

	// Once it is placed:
	keepers []int   // of the counter, the leader first, if it has one
	split   []int64 // the weights of its budgets, if these are not the scenario's
}

// DefaultRows returns the names of the rows that are compared unless others are named:
// escrow under each policy and with budgets by demand, and its rivals.
func DefaultRows() (names []string) {
	for _, name := range policy.Names() {
		names = append(names, "escrow/"+name)
	}
	return append(names, "escrow/on-demand:"+SplitSetting+"="+ByDemand, "leader", "raft", "lease", "leader-async", "optimistic")
}

// Family is its DESIGN[/POLICY].
func (c Candidate) Family() string {
	if c.entry.NoBudgets {
		return strings.ToLower(c.design.Name)
	}
	return strings.ToLower(c.design.Name + "/" + c.policy.Name)
}

// Settings returns all that bear on it: the design's, the policy's and the split.
func (c Candidate) Settings() map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, c.design.Settings)
	if !c.entry.NoBudgets {
		maps.Copy(settings, c.policy.Settings)
	}
	if c.splitByDemand {
		settings[SplitSetting] = ByDemand
	} else if c.weights != "" {
		settings[SplitSetting] = c.weights
	}
	return settings
}

// String spells it with all its settings, so that only equal candidates are spelled alike.
func (c Candidate) String() string {
	name := c.Family()
	settings := c.Settings()
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		name += ":" + key + "=" + settings[key]
	}
	return name
}

// settingsToKeep counts those that someone would have to choose and keep right. A leader must be somewhere anyway.
func (c Candidate) settingsToKeep() int {
	settings := c.Settings()
	delete(settings, c.entry.LeaderSetting())
	if c.weights != "" {
		return len(settings) + 1
	}
	return len(settings)
}

// hasPolicy reports that a policy bears on it and, if some are named, that it is one of them.
func (c Candidate) hasPolicy(names ...string) bool {
	return !c.entry.NoBudgets && (len(names) == 0 || slices.Contains(names, strings.ToLower(c.policy.Name)))
}

func (c Candidate) neverWaits() bool { return c.hasPolicy(policy.Static, policy.RefuseThenAsk) }

// Entry describes its design. It is zero for a design from outside.
func (c Candidate) Entry() designs.Entry { return c.entry }

// Design returns what runs it.
func (c Candidate) Design() node.Design { return c.run }

// Keepers returns the replicas that keep the counter, the leader first, if it has one.
func (c Candidate) Keepers() []int { return c.keepers }

// Weights returns those of its first budgets, or nil if these are the scenario's.
func (c Candidate) Weights() []int64 { return c.split }

// Enter returns a copy of a scenario with its design, policy and first budgets.
func (c Candidate) Enter(world *scenario.Scenario) *scenario.Scenario {
	sc := *world
	sc.Design, sc.Policy = c.design, c.policy
	if c.split != nil {
		return sc.SplitBy(c.split)
	}
	return &sc
}

// rejected names the row that a design rejects, and the line that made the choice, if one did.
func (c Candidate) rejected(world *scenario.Scenario, err error) error {
	if !errors.As(err, new(*sim.DesignError)) {
		return err
	}
	return &scenario.Error{Position: designs.Locate(c.Enter(world), err), Cause: c.name + ": " + err.Error()}
}

// parse reads DESIGN[/POLICY][:SETTING=VALUE]..., or a policy alone for
// escrow. What the scenario has chosen keeps the scenario's settings.
func (b *Bench) parse(text string) (Candidate, error) {
	name, settings, hasSettings := strings.Cut(strings.TrimSpace(text), ":")
	name = strings.ToLower(name)
	if slices.Contains(policy.Names(), name) {
		name = "escrow/" + name
	}
	designName, policyName, hasPolicy := strings.Cut(name, "/")
	c := b.own
	c.name = name
	if !strings.EqualFold(designName, b.own.design.Name) {
		entry, err := designs.Find(designName)
		if err != nil {
			return c, err
		}
		c.entry = entry
		c.run = entry.Design
		c.design = scenario.Choice{Name: entry.Name}
	}
	switch {
	case hasPolicy && c.entry.NoBudgets:
		return c, fmt.Errorf("%s has no budgets for a policy to move; name it alone", designName)
	case hasPolicy && !slices.Contains(policy.Names(), policyName):
		return c, fmt.Errorf("unknown policy %q; use one of %s", policyName, strings.Join(policy.Names(), ", "))
	case hasPolicy && !strings.EqualFold(policyName, b.own.policy.Name):
		c.policy = scenario.Choice{Name: policyName}
	}
	if hasSettings {
		c.name += ":" + settings
		if err := c.applySettings(settings, b.World); err != nil {
			return c, err
		}
	}
	c.own = c.isSame(b.own)
	return c, nil
}

func (c *Candidate) applySettings(text string, world *scenario.Scenario) error {
	for setting := range strings.SplitSeq(text, ":") {
		key, value, found := strings.Cut(setting, "=")
		if !found {
			return fmt.Errorf("the setting %q has no value; write it like leader:primary=b", setting)
		}
		key, value, err := world.SpellOut(key, value)
		if err != nil {
			return err
		}
		c.set(key, value)
	}
	if c.entry.NoBudgets {
		return c.entry.CheckSettings(c.design.Settings)
	}
	return nil
}

func (c *Candidate) set(key, value string) {
	if strings.EqualFold(key, SplitSetting) && !c.entry.NoBudgets {
		c.splitByDemand = strings.EqualFold(value, ByDemand)
		c.weights = ""
		if !c.splitByDemand {
			c.weights = cmp.Or(value, "none")
		}
		return
	}
	choice := &c.policy
	if c.entry.NoBudgets || slices.Contains(c.entry.Settings, key) {
		choice = &c.design
	}
	settings := map[string]string{}
	maps.Copy(settings, choice.Settings)
	settings[key] = value
	*choice = scenario.Choice{Name: choice.Name, Settings: settings}
}

func (c Candidate) isSame(other Candidate) bool {
	return isSameChoice(c.design, other.design) && c.splitByDemand == other.splitByDemand && c.weights == other.weights &&
		(c.entry.NoBudgets || isSameChoice(c.policy, other.policy))
}
