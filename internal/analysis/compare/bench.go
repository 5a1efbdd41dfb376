package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/designs/leader"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Bench is a scenario, made the same for every design, on which candidates are compared.
type Bench struct {
	// World is the scenario that all rows meet, and LeftOut says what it lacks of the original.
	World   *scenario.Scenario
	LeftOut []string
	// Demand is the units that each replica is asked for in a mean run.
	Demand []int64

	own   Candidate
	units []inventory.Units
}

// NewBench takes a scenario, and the design that it names.
func NewBench(sc *scenario.Scenario, design node.Design) *Bench {
	entry, _ := designs.Find(sc.Design.Name) // a design from outside has no entry
	b := &Bench{own: Candidate{entry: entry, run: design, design: sc.Design, policy: sc.Policy, own: true}}
	b.own.name = b.own.Family()
	b.World, b.LeftOut = level(sc)
	b.units = inventory.Of(b.World).Units
	for _, units := range b.units {
		b.Demand = append(b.Demand, units.Requested)
	}
	return b
}

// Own returns the scenario's own choice, with its leader named where a plain run has it.
func (b *Bench) Own(ctx context.Context) (Candidate, error) {
	c := b.own
	config, err := b.configOf(ctx, c)
	if err != nil {
		return c, c.rejected(b.World, err)
	}
	c.keepers = c.entry.Keepers(config)
	if c.keepers != nil {
		c.set(c.entry.LeaderSetting(), config.Names[c.keepers[0]])
	}
	return c, nil
}

// Parse reads a row as [Options] name them. A leader that is not named is placed by demand.
func (b *Bench) Parse(ctx context.Context, name string) (Candidate, error) {
	c, err := b.parse(name)
	if err != nil {
		return c, fmt.Errorf("cannot compare %q: %w", name, err)
	}
	return b.variant(ctx, c)
}

// Row reads a row, and places it, just as a report does.
func (b *Bench) Row(ctx context.Context, name string) (Candidate, error) {
	c, err := b.parse(name)
	if err != nil {
		return c, fmt.Errorf("cannot run %q: %w", name, err)
	}
	err = b.place(ctx, &c)
	return c, c.rejected(b.World, err)
}

// IsPlain reports that a row is just what the scenario runs by itself.
func (r *Report) IsPlain(row *Row) bool {
	return row.candidate.own && len(r.bench.LeftOut) == 0 && len(row.candidate.keepers) == 0
}

// Hinges says what in the world may decide a comparison, in which some faults never struck.
func (b *Bench) Hinges(unstruck []string) []string {
	return inventory.Hinges(b.World, b.units, unstruck)
}

// Vary returns a candidate with one setting changed, unless its design rejects that.
func (b *Bench) Vary(ctx context.Context, c Candidate, setting, value string) (Candidate, error) {
	c.set(setting, value)
	return b.variant(ctx, c)
}

// variant places a candidate, and names it by all its settings.
func (b *Bench) variant(ctx context.Context, c Candidate) (Candidate, error) {
	c.own = false
	if err := b.place(ctx, &c); err != nil {
		return c, c.rejected(b.World, err)
	}
	c.name = c.String()
	return c, nil
}

// place gives a candidate its leader and its first budgets.
func (b *Bench) place(ctx context.Context, c *Candidate) error {
	config, err := b.configOf(ctx, *c)
	if err != nil {
		return err
	}
	// A scenario that names no primary means its first replica, and its expectations may rest on that.
	if !c.own || c.entry.LeaderSetting() != leader.PrimarySetting {
		config.Settings = c.entry.Place(config, b.Demand)
		c.design.Settings = config.Settings
	}
	c.keepers = c.entry.Keepers(config)
	c.split, err = c.readSplit(b.Demand)
	return err
}

// configOf starts a run, to learn the config that a candidate is given, and that it accepts it.
func (b *Bench) configOf(ctx context.Context, c Candidate) (*node.Config, error) {
	var config node.Config
	watched := func(given *node.Config) (func() node.Node, error) {
		if config.Names == nil { // later calls are for the parts of a run, and come from several goroutines
			config = *given
		}
		return c.run(given)
	}
	_, err := sim.Run(ctx, c.Enter(b.World), watched, sim.Options{MaxEvents: 1})
	return &config, err
}

// busiestFirst returns the replicas in order of their demand.
func (b *Bench) busiestFirst() []int {
	order := make([]int, len(b.Demand))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(b.Demand[y], b.Demand[x]) })
	return order
}
