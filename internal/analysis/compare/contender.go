package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// contender is what one row runs.
type contender struct {
	name           string
	entry          designs.Entry
	run            node.Design
	design, policy scenario.Choice
	splitByDemand  bool
	weights        string // of the first budgets, as in 3+1+1
	// world has the replicas that its settings may name.
	world *scenario.Scenario
	// own is set if it is the scenario's choice. An extra row is one that the first release did
	// not run by default, so it never bears on the verdict unless it was asked for.
	own, extra bool

	// Once it is prepared:
	keepers []int   // of the counter, the leader first, if it has one
	split   []int64 // the weights of its budgets, if these are not the scenario's
}

// extraRows follow the other default rows. This leader is placed by demand.
var extraRows = []string{"raft", "lease", "leader-async", "leader", "escrow/on-demand:" + SplitSetting + "=" + ByDemand}

// DefaultRows returns the names of the rows that are compared unless others are named:
// escrow under each policy, and its rivals.
func DefaultRows() (names []string) {
	for _, name := range policy.Names() {
		names = append(names, "escrow/"+name)
	}
	return slices.Concat(names, []string{"leader", "optimistic"}, extraRows)
}

// ownContender is the scenario's own design and policy.
func ownContender(sc *scenario.Scenario, run node.Design) contender {
	entry, _ := designs.Find(sc.Design.Name) // a design from outside has no entry
	c := contender{name: strings.ToLower(sc.Design.Name), entry: entry, run: run, design: sc.Design, policy: sc.Policy, world: sc}
	if !entry.NoBudgets {
		c.name += "/" + strings.ToLower(sc.Policy.Name)
	}
	return c
}

// chooseContenders returns the named rows, or else the default ones with the scenario's own.
func chooseContenders(own contender, names []string) ([]contender, error) {
	byDefault := len(names) == 0
	if byDefault {
		names = DefaultRows()
	}
	var all []contender
	for i, name := range names {
		c, err := parseContender(own, name)
		if err != nil {
			return nil, fmt.Errorf("cannot compare %q: %w", name, err)
		}
		// The second default leader is placed anew, so it is never the scenario's own.
		repeats := slices.ContainsFunc(all, func(other contender) bool { return other.name == c.name })
		c.own = c.isSame(own) && !repeats
		c.extra = byDefault && i >= len(names)-len(extraRows) && !c.own
		if repeats && !byDefault {
			return nil, fmt.Errorf("%s is named twice; name each row once", c.name)
		}
		all = append(all, c)
	}
	if byDefault && !slices.ContainsFunc(all, own.isSame) {
		own.own = true
		all = slices.Insert(all, 0, own)
	}
	return all, nil
}

// parseContender reads DESIGN[/POLICY][:SETTING=VALUE]..., or a policy alone for
// escrow. What the scenario has chosen keeps the scenario's settings.
func parseContender(own contender, text string) (contender, error) {
	name, settings, hasSettings := strings.Cut(strings.TrimSpace(text), ":")
	if name = strings.ToLower(name); slices.Contains(policy.Names(), name) {
		name = "escrow/" + name
	}
	designName, policyName, hasPolicy := strings.Cut(name, "/")
	c := own
	if c.name = name; !strings.EqualFold(designName, own.design.Name) {
		entry, err := designs.Find(designName)
		if err != nil {
			return c, err
		}
		c.entry, c.run, c.design = entry, entry.Design, scenario.Choice{Name: entry.Name}
	}
	switch {
	case hasPolicy && c.entry.NoBudgets:
		return c, fmt.Errorf("%s has no budgets for a policy to move; name it alone", designName)
	case hasPolicy && !slices.Contains(policy.Names(), policyName):
		return c, fmt.Errorf("unknown policy %q; use one of %s", policyName, strings.Join(policy.Names(), ", "))
	case hasPolicy && !strings.EqualFold(policyName, own.policy.Name):
		c.policy = scenario.Choice{Name: policyName}
	}
	if !hasSettings {
		return c, nil
	}
	c.name += ":" + settings
	return c, c.applySettings(settings)
}

func (c *contender) applySettings(text string) error {
	for setting := range strings.SplitSeq(text, ":") {
		key, value, found := strings.Cut(setting, "=")
		if !found {
			return fmt.Errorf("the setting %q has no value; write it like leader:primary=b", setting)
		}
		key, value, err := c.world.SpellOut(key, value)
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

func (c *contender) set(key, value string) {
	if strings.EqualFold(key, SplitSetting) && !c.entry.NoBudgets {
		if c.splitByDemand, c.weights = strings.EqualFold(value, ByDemand), ""; !c.splitByDemand {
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

func (c contender) isSame(other contender) bool {
	same := func(a, b scenario.Choice) bool {
		return strings.EqualFold(a.Name, b.Name) && maps.Equal(a.Settings, b.Settings)
	}
	return same(c.design, other.design) && c.splitByDemand == other.splitByDemand && c.weights == other.weights &&
		(c.entry.NoBudgets || same(c.policy, other.policy))
}

// enter returns a copy of the world in which the contender runs.
func (c contender) enter(world *scenario.Scenario) *scenario.Scenario {
	sc := *world
	sc.Design, sc.Policy = c.design, c.policy
	if c.split != nil {
		return sc.SplitBy(c.split)
	}
	return &sc
}
