// Package compare runs designs and policies on one scenario, each under the same
// demand and outages, and sums the results. docs/report.md describes its figures.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Version is the version of a report's JSON and CSV forms.
const Version = 1

// Options are the choices for a report.
type Options struct {
	// Compare names the rows, as DESIGN[/POLICY][:SETTING=VALUE]. If it is empty,
	// they are the [DefaultRows] and the scenario's own.
	Compare []string
	// Sweep gives the seeds and the limits. Its Each and Progress are not used.
	Sweep sim.SweepOptions
	// FitSeeds lets a catalogue that is slow to run have fewer seeds than Sweep says.
	FitSeeds bool
	// Progress, if set, is told how many runs are done. Its calls do not overlap.
	Progress func(done, total int64)
}

// Report is a comparison.
type Report struct {
	Version  int    `json:"version"`
	Scenario string `json:"scenario"`
	// Verdict is Fail only if a checked row missed an expectation.
	Verdict   sim.Verdict `json:"verdict"`
	FirstSeed uint64      `json:"first_seed"`
	Seeds     int64       `json:"seeds"`
	// Assumptions says in sentences what was compared, and what was left out.
	Assumptions []string `json:"assumptions"`
	Rows        []Row    `json:"rows"`
	// Ideal is what the ideal counter sold, summed over the seeds.
	Ideal sim.Tally `json:"ideal"`
	// Recommended is nil if no safe row ran to its end, or nothing was ordered.
	Recommended *Recommendation `json:"recommended"`
	// Command is for the caller to set: the command line that gives the same report.
	Command       string `json:"-"`
	FirstSeedText uint64 `json:"first_seed_text,string"`

	world   *scenario.Scenario
	demand  []int64 // the units that each replica is asked for in a mean run
	options Options
}

// Run compares rows on a scenario. own is the design that the scenario names.
func Run(ctx context.Context, sc *scenario.Scenario, own node.Design, options Options) (*Report, error) {
	contenders, err := chooseContenders(ownContender(sc, own), options.Compare)
	if err != nil {
		return nil, err
	}
	r := &Report{
		Version: Version, Scenario: sc.Name, FirstSeed: options.Sweep.First, Seeds: options.Sweep.Seeds,
		options: options, FirstSeedText: options.Sweep.First,
	}
	var leftOut []string
	r.world, leftOut = level(sc)
	r.Assumptions = append([]string{"Under each seed, every row met the same requests and the same outages."}, leftOut...)
	for _, units := range inventory.Of(r.world).Units {
		r.demand = append(r.demand, units.Requested)
	}
	if contenders, err = r.prepare(ctx, contenders); err != nil {
		return nil, err
	}
	r.Assumptions = append(r.Assumptions, r.placements(contenders)...)
	if options.FitSeeds && len(sc.Counters) > 0 {
		if err := r.fitSeeds(ctx, contenders); err != nil {
			return nil, err
		}
	}

	// Rivals are there to be compared with, so they are checked only if nothing else can be.
	hasOwn, expects := slices.ContainsFunc(contenders, func(c contender) bool { return c.own }), r.expects(sc.Expect)
	runs, counted := r.progress(int64(len(contenders))*r.Seeds), r.options.Sweep
	counted.CountBytes = true
	for _, c := range contenders {
		world, checked := r.world, expects && (!hasOwn || c.own)
		if !checked {
			world = withoutExpectations(world)
		}
		row, sums, err := r.sweep(ctx, c, world, counted, runs)
		if err != nil {
			return nil, err
		}
		if checked {
			row.check(sc.Expect, sums.firstUnmet)
		}
		r.Rows = append(r.Rows, row)
	}
	r.Verdict, r.Ideal, r.Recommended = r.verdict(), r.Ranked()[0].Ideal, r.recommend()
	return r, nil
}

// fitSeeds goes by the events of one run, and not by the time that it took, so that a report
// is the same on every machine. Each counter meets each outage, which makes a catalogue slow.
func (r *Report) fitSeeds(ctx context.Context, contenders []contender) error {
	const eventsInAll, fewestSeeds = 30_000_000, 3
	c := contenders[0]
	pilot, err := sim.Run(ctx, c.enter(r.world), c.run, sim.Options{Seed: r.FirstSeed, MaxEvents: min(cmp.Or(r.options.Sweep.MaxEvents, eventsInAll), eventsInAll)})
	if err != nil {
		return c.rejected(r.world, err)
	}
	if seeds := max(eventsInAll/(int64(len(contenders))*max(pilot.Events, 1)), fewestSeeds); seeds < r.Seeds {
		r.Assumptions = append(r.Assumptions, fmt.Sprintf("So many counters are slow to run, so there are %d seeds in place of %d; --seeds sets more.", seeds, r.Seeds))
		r.Seeds, r.options.Sweep.Seeds = seeds, seeds
	}
	return nil
}

// World returns the scenario that all rows met, without what was left out.
func (r *Report) World() *scenario.Scenario { return r.world }

// rejected names the row that a design rejects, and the line that made the choice, if one did.
func (c contender) rejected(world *scenario.Scenario, err error) error {
	if !errors.As(err, new(*sim.DesignError)) {
		return err
	}
	return &scenario.Error{Position: designs.Locate(c.enter(world), err), Cause: c.name + ": " + err.Error()}
}

// progress returns what to call after each of some runs.
func (r *Report) progress(total int64) func() {
	var done int64
	return func() {
		if done++; r.options.Progress != nil {
			r.options.Progress(done, total)
		}
	}
}

func (r *Report) sweep(ctx context.Context, c contender, world *scenario.Scenario, options sim.SweepOptions, ran func()) (Row, *sums, error) {
	s := &sums{byCounter: map[string]int64{}}
	options.Progress = nil
	options.Each = func(result *sim.Result) {
		s.add(result)
		ran()
	}
	sweep, err := sim.Sweep(ctx, sim.Always(c.enter(world)), c.run, options)
	if err != nil {
		return Row{}, nil, c.rejected(world, err)
	}
	return s.row(c, sweep, world), s, nil
}

func (r *Report) expects(limits scenario.Expect) bool {
	return limits.MaxAvoidable != nil || limits.MaxP99 != nil || limits.MaxLost != nil || limits.MaxAnswerP99 != nil || r.world.Expect.Violation != "" ||
		slices.ContainsFunc(r.world.Script, func(step scenario.Step) bool { return step.Expect != scenario.AnyOutcome })
}

func (r *Report) verdict() sim.Verdict {
	switch {
	case slices.ContainsFunc(r.Rows, func(row Row) bool { return len(row.Unmet) > 0 }):
		return sim.Fail
	case slices.ContainsFunc(r.Rows, func(row Row) bool { return row.CutShort > 0 && !row.contender.extra }):
		return sim.Inconclusive
	}
	return sim.Pass
}

// placements says where each leader is, since its figures turn on that.
func (r *Report) placements(contenders []contender) (sentences []string) {
	for _, c := range contenders {
		switch {
		case c.entry.Name == "leader" && len(c.keepers) > 0:
			sentences = append(sentences, fmt.Sprintf("The primary of %s is %s, with no failover.", c.name, r.world.Replicas[c.keepers[0]].Name))
		case len(c.keepers) > 0:
			sentences = append(sentences, fmt.Sprintf("The first leader of %s is %s.", c.name, r.world.Replicas[c.keepers[0]].Name))
		}
	}
	return sentences
}
