// Package compare runs designs and policies on one scenario, each under the same
// demand and outages, and sums the results. docs/report.md describes its figures.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/designs/leader"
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
	// Progress, if set, is told how many runs are done. Its calls do not overlap.
	Progress func(done, total int64)
	// Command is the command line that gives the same report.
	Command string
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
	Command     string   `json:"-"`

	world   *scenario.Scenario
	options Options
}

// Run compares rows on a scenario. own is the design that the scenario names.
func Run(ctx context.Context, sc *scenario.Scenario, own node.Design, options Options) (*Report, error) {
	chosen := ownContender(sc, own)
	contenders, err := chooseContenders(chosen, options.Compare)
	if err != nil {
		return nil, err
	}
	r := &Report{
		Version: Version, Scenario: sc.Name, FirstSeed: options.Sweep.First, Seeds: options.Sweep.Seeds,
		Command: options.Command, options: options,
	}
	var leftOut []string
	r.world, leftOut = level(sc)
	r.Assumptions = slices.Concat([]string{"Under each seed, every row met the same requests and the same outages."}, leftOut, r.primaries(contenders))
	for _, c := range contenders { // so that a mistake in the last row does not wait for the others
		if _, err := sim.Run(ctx, c.enter(r.world), c.run, sim.Options{MaxEvents: 1}); err != nil {
			return nil, c.rejected(r.world, err)
		}
	}

	// Rivals are there to be compared with, so they are checked only if nothing else can be.
	hasOwn, expects := slices.ContainsFunc(contenders, chosen.isSame), r.expects(sc.Expect)
	runs := r.progress(int64(len(contenders)) * r.Seeds)
	for _, c := range contenders {
		world, checked := r.world, expects && (!hasOwn || c.isSame(chosen))
		if !checked {
			world = withoutExpectations(world)
		}
		row, sums, err := r.sweep(ctx, c, world, r.Seeds, runs)
		if err != nil {
			return nil, err
		}
		if checked {
			row.check(sc.Expect, sums.firstUnmet)
		}
		r.Rows = append(r.Rows, row)
	}
	r.Verdict = r.verdict()
	return r, nil
}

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

func (r *Report) sweep(ctx context.Context, c contender, world *scenario.Scenario, seeds int64, ran func()) (Row, *sums, error) {
	s, options := new(sums), r.options.Sweep
	options.Seeds, options.Progress = seeds, nil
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
	return limits.MaxAvoidable != nil || limits.MaxP99 != nil || r.world.Expect.Violation != "" ||
		slices.ContainsFunc(r.world.Script, func(step scenario.Step) bool { return step.Expect != scenario.AnyOutcome })
}

func (r *Report) verdict() sim.Verdict {
	switch {
	case slices.ContainsFunc(r.Rows, func(row Row) bool { return len(row.Unmet) > 0 }):
		return sim.Fail
	case slices.ContainsFunc(r.Rows, func(row Row) bool { return row.CutShort > 0 }):
		return sim.Inconclusive
	}
	return sim.Pass
}

// primaries says where each leader is, since its figures turn on that.
func (r *Report) primaries(contenders []contender) (sentences []string) {
	for _, c := range contenders {
		if c.entry.Name == "leader" {
			primary := cmp.Or(c.design.Settings[leader.PrimarySetting], r.world.Replicas[0].Name)
			sentences = append(sentences, fmt.Sprintf("The primary of %s is %s, with no failover.", c.name, primary))
		}
	}
	return sentences
}
