// Package compare runs designs and policies on one scenario, each under the same
// demand and outages, and sums the results. docs/choosing.md describes its figures.
package compare

import (
	"cmp"
	"context"
	"fmt"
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

	bench   *Bench
	options Options
}

// Run compares rows on a scenario. own is the design that the scenario names.
func Run(ctx context.Context, sc *scenario.Scenario, own node.Design, options Options) (*Report, error) {
	r := &Report{
		Version: Version, Scenario: sc.Name, FirstSeed: options.Sweep.First, Seeds: options.Sweep.Seeds,
		bench: NewBench(sc, own), options: options, FirstSeedText: options.Sweep.First,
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

	heat := Heat{Candidates: candidates, World: r.World(), Sweep: r.options.Sweep}
	heat.Sweep.CountBytes = true
	heat.Sweep.Each = r.progress(int64(len(candidates)) * r.Seeds)
	if r.expects(sc.Expect) {
		heat.Expect = &sc.Expect
		// Rivals are there to be compared with, so they are checked only if nothing else can be.
		heat.OnlyOwn = slices.ContainsFunc(candidates, isOwn)
	}
	if r.Rows, err = heat.Run(ctx); err != nil {
		return nil, err
	}
	r.Verdict = r.verdict()
	r.Ideal = r.Ranked()[0].Ideal
	r.Recommended = r.recommend()
	return r, nil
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
	const eventsInAll, fewestSeeds = 30_000_000, 3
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

// progress returns what to call after each of some runs.
func (r *Report) progress(total int64) func(*sim.Result) {
	var done int64
	return func(*sim.Result) {
		done++
		if r.options.Progress != nil {
			r.options.Progress(done, total)
		}
	}
}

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
