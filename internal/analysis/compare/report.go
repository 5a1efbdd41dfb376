// Package compare runs designs and policies on one scenario, each under the same
// demand and outages, and sums the results. docs/choosing.md describes its figures.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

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
	// FitSeeds allows other numbers of seeds than Sweep says: fewer for a catalogue that is slow to run and
	// for a default row that is clearly beaten, and more while the pick is open.
	FitSeeds bool
	// Progress, if set, is told how much of the work is done. Its calls do not overlap.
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
	// Recommended is nil if no safe row ran to its end within the limits, or nothing was ordered. WhyNone then says which.
	Recommended *Recommendation `json:"recommended"`
	WhyNone     string          `json:"why_none,omitempty"`
	// Hinges says what in the scenario may have decided the comparison, and Busiest names the replica of each row's [WhatIf].
	Hinges        []string `json:"hinges"`
	Busiest       string   `json:"busiest"`
	FirstSeedText uint64   `json:"first_seed_text,string"`
	// Command and Show are for the caller to set: the command line that gives the same report,
	// and what returns the one that runs a row where it had a loss.
	Command string                  `json:"-"`
	Show    func(*Row, Loss) string `json:"-"`

	bench    *Bench
	options  Options
	ranked   []*Row
	progress progress
}

// Run compares rows on a scenario. own is the design that the scenario names.
func Run(ctx context.Context, sc *scenario.Scenario, own node.Design, options Options) (*Report, error) {
	r := &Report{
		Version: Version, Scenario: sc.Name, FirstSeed: options.Sweep.First, Seeds: options.Sweep.Seeds,
		bench: NewBench(sc, own), options: options, FirstSeedText: options.Sweep.First, progress: progress{tell: options.Progress},
	}
	r.Assumptions = append([]string{"Under each seed, every row met the same requests and the same outages."}, r.bench.LeftOut...)
	candidates, err := r.choose()
	if err != nil {
		return nil, err
	}
	if candidates, err = r.place(ctx, candidates); err != nil {
		return nil, err
	}
	r.Assumptions = append(r.Assumptions, r.placements(candidates)...)
	if options.FitSeeds && len(sc.Counters) > 0 {
		if err := r.fitSeeds(ctx, candidates); err != nil {
			return nil, err
		}
	}

	heat := Heat{Candidates: candidates, World: r.World(), Sweep: r.options.Sweep, Limits: sc.Expect, Check: r.expects(sc.Expect)}
	// Rivals are there to be compared with, so they fail the report only if nothing else can.
	heat.OnlyOwn = slices.ContainsFunc(candidates, isOwn)
	heat.Sweep.CountBytes = true
	heat.Sweep.Each = func(*sim.Result) { r.progress.noteRun() }
	r.progress.expect(int64(len(candidates)) * (min(r.Seeds, math.MaxInt32) + int64(len(whatIfs))))
	if err := r.race(ctx, heat); err != nil {
		return nil, err
	}
	if err := r.conclude(ctx, heat); err != nil {
		return nil, err
	}
	return r, nil
}

// conclude does all that follows the race.
func (r *Report) conclude(ctx context.Context, heat Heat) error {
	// A row with all the seeds, and whole runs if any has.
	full := slices.MinFunc(r.all(), func(a, b *Row) int { return cmp.Or(cmp.Compare(b.Seeds, a.Seeds), cmp.Compare(a.CutShort, b.CutShort)) })
	r.Verdict = r.verdict()
	r.Ideal = full.Ideal
	r.Busiest = r.bench.Busiest()
	r.Hinges = r.bench.Hinges(r.Unstruck())
	if slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Seeds < r.Seeds }) {
		r.Assumptions = append(r.Assumptions, "Rows that are unsafe or clearly beaten stopped after their first seeds; --seeds gives every row the same number.")
	}
	heat.Sweep.Seeds = full.FewSeeds()
	r.progress.expect(int64(len(whatIfs)*len(r.Rows)) * heat.Sweep.Seeds)
	if err := r.bench.WhatIf(ctx, heat, r.all()); err != nil {
		return err
	}
	return r.recommend(ctx, heat)
}

// Unstruck names the faults that struck in no run of any row.
func (r *Report) Unstruck() []string {
	unstruck := slices.Clone(r.Rows[0].Unstruck)
	for i := range r.Rows {
		unstruck = slices.DeleteFunc(unstruck, func(fault string) bool { return !slices.Contains(r.Rows[i].Unstruck, fault) })
	}
	return unstruck
}

func isOwn(c Candidate) bool { return c.own }

// isAskedFor reports a row that the user chose, in the scenario or by name. The others are
// only there to compare with, so one that cannot run or is cut short does not fail the report.
func (r *Report) isAskedFor(c Candidate) bool { return c.own || len(r.options.Compare) > 0 }

// choose returns the named rows, or else the default ones with the scenario's own.
func (r *Report) choose() (all []Candidate, err error) {
	names := r.options.Compare
	if len(names) == 0 {
		names = DefaultRows()
	}
	for _, name := range names {
		c, err := r.bench.parse(name)
		if err != nil {
			return nil, fmt.Errorf("cannot compare %q: %w", name, err)
		}
		if slices.ContainsFunc(all, func(other Candidate) bool { return other.name == c.name }) {
			return nil, fmt.Errorf("%s is named twice; name each row once", c.name)
		}
		all = append(all, c)
	}
	if len(r.options.Compare) == 0 && !slices.ContainsFunc(all, isOwn) {
		all = slices.Insert(all, 0, r.bench.own)
	}
	return all, nil
}

// place places all rows before any runs, so that a mistake in the last does not wait for the others.
func (r *Report) place(ctx context.Context, candidates []Candidate) (placed []Candidate, err error) {
	for _, c := range candidates {
		err := r.bench.place(ctx, &c)
		switch {
		case err == nil:
			placed = append(placed, c)
		case r.isAskedFor(c) || ctx.Err() != nil:
			return nil, c.rejected(r.World(), err)
		default:
			r.Assumptions = append(r.Assumptions, fmt.Sprintf("%s is left out: %v.", c.name, err))
		}
	}
	return placed, nil
}

// fitSeeds goes by the events of one run, and not by the time that it took, so that a report
// is the same on every machine. Each counter meets each outage, which makes a catalogue slow.
func (r *Report) fitSeeds(ctx context.Context, candidates []Candidate) error {
	const eventsInAll, fewestSeeds = 20_000_000, 3
	c := candidates[0]
	pilot, err := sim.Run(ctx, c.Enter(r.World()), c.run, sim.Options{Seed: r.FirstSeed, MaxEvents: min(cmp.Or(r.options.Sweep.MaxEvents, eventsInAll), eventsInAll)})
	if err != nil {
		return c.rejected(r.World(), err)
	}
	if seeds := max(eventsInAll/(int64(len(candidates))*max(pilot.Events, 1)), fewestSeeds); seeds < r.Seeds {
		r.Assumptions = append(r.Assumptions, fmt.Sprintf("So many counters are slow to run, so there are %d seeds in place of %d; --seeds sets more.", seeds, r.Seeds))
		r.Seeds, r.options.Sweep.Seeds = seeds, seeds
	}
	return nil
}

// World returns the scenario that all rows met, without what was left out.
func (r *Report) World() *scenario.Scenario { return r.bench.World }

func (r *Report) expects(limits scenario.Expect) bool {
	return limits.MaxAvoidable != nil || limits.MaxP99 != nil || limits.MaxLost != nil || limits.MaxAnswerP99 != nil || r.World().Expect.Violation != "" ||
		slices.ContainsFunc(r.World().Script, func(step scenario.Step) bool { return step.Expect != scenario.AnyOutcome })
}

func (r *Report) verdict() sim.Verdict {
	switch {
	case slices.ContainsFunc(r.Rows, func(row Row) bool { return len(row.Unmet) > 0 }):
		return sim.Fail
	case slices.ContainsFunc(r.Rows, func(row Row) bool { return row.CutShort > 0 && r.isAskedFor(row.candidate) }):
		return sim.Inconclusive
	}
	return sim.Pass
}

// placements says where each leader is, since its figures turn on that.
func (r *Report) placements(candidates []Candidate) (sentences []string) {
	for _, c := range candidates {
		switch {
		case c.entry.Name == "leader" && len(c.keepers) > 0:
			sentences = append(sentences, fmt.Sprintf("The primary of %s is %s, with no failover.", c.name, r.World().Replicas[c.keepers[0]].Name))
		case len(c.keepers) > 0:
			sentences = append(sentences, fmt.Sprintf("The first leader of %s is %s.", c.name, r.World().Replicas[c.keepers[0]].Name))
		}
	}
	return sentences
}
