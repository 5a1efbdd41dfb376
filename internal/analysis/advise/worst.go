package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// OutageOptions are the choices for [WorstOutage].
type OutageOptions struct {
	Lasts time.Duration
	// Effort is about how many events to simulate in all.
	Effort int64
	// Progress, if set, is told how much of the effort is spent. Its calls do not overlap.
	Progress func(events int64)
}

// Outages is what one more outage would lose. The header's At is the start of the worst.
type Outages struct {
	Header
	Lasts time.Duration `json:"lasts_ns"`
	// Ordered is the units that clients asked for, Ideal those that the ideal counter sold, and Baseline those lost with no outage added.
	Ordered  int64 `json:"ordered"`
	Ideal    int64 `json:"ideal"`
	Baseline int64 `json:"baseline_lost"`
	Runs     int   `json:"runs"`
	// Outages has the worst time that was found for each place, the worst first.
	Outages []Outage `json:"outages"`
	// Notes says what was not tried, and what else bears on the figures.
	Notes    []string `json:"notes"`
	SeedText uint64   `json:"seed_text,string"`
	// LastStep is where the scenario's own script has its last, or nil if it has none.
	LastStep *scenario.Position `json:"-"`
	// Command is for the caller to set: the command line that runs the scenario.
	Command string `json:"-"`
}

// Outage is one place at one time.
type Outage struct {
	Kind     Kind          `json:"kind"`
	Replicas []string      `json:"replicas"`
	At       time.Duration `json:"at_ns"`
	// Lost is the units that the ideal counter sold in that run and the design did not.
	Lost int64 `json:"lost"`
	// Script has the steps that give that run, if they are added at the end of the scenario's.
	// They restate what they would end of its outages.
	Script []string `json:"script"`
}

// WorstOutage searches places and times for the outage that loses most, under one seed. The design may be any, and At is not used.
func WorstOutage(ctx context.Context, s Subject, options OutageOptions) (*Outages, error) {
	sc := s.Scenario
	if longest := min(sc.Duration, 365*quantity.Day); options.Lasts <= 0 || options.Lasts > longest {
		return nil, fmt.Errorf("an outage of %s does not fit the run; give a length above 0s and up to %s, or give the scenario a longer duration",
			quantity.FormatDuration(options.Lasts), quantity.FormatDuration(longest))
	}
	// A search of fewer runs would show nothing.
	const fewestRuns = 4
	s.Options.MaxEvents = min(cmp.Or(s.Options.MaxEvents, sim.DefaultMaxEvents), options.Effort)
	seen, watched := newClues(sc, options.Lasts), s.Options
	watched.Observe = seen.observe
	watched.MaxEvents = min(watched.MaxEvents, max(options.Effort/fewestRuns, 1))
	baseline, err := sim.Run(ctx, sc, s.Design, watched)
	if err != nil {
		return nil, err
	}
	if baseline.Limit != "" {
		return nil, tooLongError{baseline.Limit}
	}
	seen.finish()
	h := &hunt{Subject: s, OutageOptions: options, clues: seen, cost: compare.Cost(sc, baseline.Design, baseline.Events)}
	h.spent = h.cost
	h.notes = []string{}
	if err := h.run(ctx); err != nil {
		return nil, err
	}
	return h.result(baseline)
}

// tooLongError is an [ErrCutShort] of a whole run.
type tooLongError struct{ limit string }

func (e tooLongError) Is(target error) bool { return target == ErrCutShort }

func (e tooLongError) Error() string {
	return fmt.Sprintf("a run was cut short (%s), which leaves no search; raise --effort or --max-events, or shorten the scenario", e.limit)
}

func (h *hunt) result(baseline *sim.Result) (*Outages, error) {
	sc := h.Scenario
	o := &Outages{Lasts: h.Lasts, Ordered: baseline.Ordered.Units, Ideal: baseline.Ideal.Units, Baseline: baseline.Lost.Units, Runs: h.runs, SeedText: h.Options.Seed}
	fewestTimes := h.runs
	for _, p := range worstFirst(h.places) {
		worst := p.trials[0]
		outage := Outage{Kind: p.kind, At: worst.at, Lost: worst.lost}
		for _, replica := range p.replicas {
			outage.Replicas = append(outage.Replicas, sc.Replicas[replica].Name)
		}
		for _, step := range p.steps(sc, worst.at, h.Lasts) {
			outage.Script = append(outage.Script, sc.SpellStep(step))
		}
		o.Outages = append(o.Outages, outage)
		fewestTimes = min(fewestTimes, len(p.trials))
	}
	if len(o.Outages) == 0 {
		return nil, tooLongError{"each with an outage"}
	}
	if untried := len(h.places) - len(o.Outages); untried > 0 {
		h.note("%d of %d places were not tried: first links, then groups, then the replicas with the least demand and budget. --effort sets more.", untried, len(h.places))
	}
	if h.Lasts < sc.Duration {
		h.note("Times are sampled: each place was tried at %s or more, and the worst at %d.",
			figures.Count(int64(fewestTimes), "time"), len(worstFirst(h.places)[0].trials))
	}
	if h.cutShort > 0 {
		h.note("Left out for reaching a limit: %s.", figures.Count(int64(h.cutShort), "run"))
	}
	if h.failed > 0 {
		h.note("The design broke an invariant in %s, and what it oversold there counts as sold. escrowsim sweep hunts for that.", figures.Count(int64(h.failed), "run"))
	}
	if slices.ContainsFunc(sc.Script, func(step scenario.Step) bool { return step.When != scenario.Now }) {
		h.note("The script has a crash that waits for a moment. It and an added crash of the same replica can end each other.")
	}
	if len(sc.Script) > 0 {
		o.LastStep = &sc.Script[len(sc.Script)-1].Source
	}
	h.At = o.Outages[0].At
	o.Header = h.header()
	o.Notes = h.notes
	return o, nil
}
