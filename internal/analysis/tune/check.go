package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Outcome is what the check made of a pick.
type Outcome string

// The outcomes.
const (
	Better      Outcome = "better"      // it lost less, or as much with a shorter wait, or only it is safe and within the limits
	Unchanged   Outcome = "unchanged"   // it is the scenario's own choice
	Unconfirmed Outcome = "unconfirmed" // the check does not show it to be better
	OverLimit   Outcome = "over_limit"  // it is beyond a limit
	Unsafe      Outcome = "unsafe"      // it failed a check
)

// conclude checks the pick, the scenario's own choice and a quick runner-up on the whole scenario, under seeds that the search did not use.
func (s *search) conclude(ctx context.Context, sc *scenario.Scenario) (*Result, error) {
	const fewestSeeds = 3
	field := slices.Compact([]*candidate{s.own, s.pick})
	seeds := s.Sweep.Seeds
	pick := len(field) - 1
	runnerUp := s.runnerUp()
	if runnerUp != nil && runnerUp != s.own {
		field = append(field, runnerUp)
	}
	cost := costOf(field) * s.reduced
	if fit := max(s.percent(checkTakes)/cost, min(s.Effort/cost, fewestSeeds), 1); s.FitSeeds && fit < seeds {
		s.assume("The check has %s in place of %d, to stay within the effort; --seeds sets more.", figures.Count(fit, "seed"), seeds)
		seeds = fit
	}
	heat := s.heat(field, s.bench.World, s.Sweep.First, seeds, 100)
	heat.Sweep.CountBytes = true
	heat.Check = true
	rows, err := heat.Run(ctx)
	if err != nil {
		return nil, err
	}
	r := &Result{
		Version: Version, Scenario: sc.Name, Tried: len(s.tried), Before: rows[0], Best: rows[pick], MaxP99: s.limits.MaxAnswerP99, advised: sc,
		Unless: []string{}, Hinges: s.bench.Hinges(rows[0].Unstruck),
	}
	r.Gain = r.Before.LostBeyond(&r.Best)
	r.Changes = s.changes(sc)
	r.Verdict, r.Outcome, r.Why = s.judge(r)
	if r.Outcome == Better {
		r.advised = s.pick.Enter(sc)
	}
	if i := slices.Index(field, runnerUp); i >= 0 && rows[i].IsQuickRival(&r.Best) {
		r.Quicker = &rows[i]
	}
	if r.Warnings, err = s.warnings(ctx, r); err != nil {
		return nil, err
	}
	for _, c := range s.tied {
		r.Tied = append(r.Tied, c.row.Name)
	}
	if err := s.question(ctx, r); err != nil {
		return nil, err
	}
	r.Assumptions, r.Events = s.assumptions, s.spent
	return r, nil
}

// question puts what is advised through the two outages beside the best of each family, and on the server.
func (s *search) question(ctx context.Context, r *Result) (err error) {
	if r.Verdict != sim.Pass {
		return nil
	}
	advised, name := &r.Before, "the scenario's own choice"
	if r.Outcome == Better {
		advised, name = &r.Best, "the pick"
	}
	r.Best.WhatIf = s.pick.row.WhatIf
	var rivals []*compare.Row
	for _, f := range rankFamilies(s.families) {
		if champion := best(f.members); champion != s.pick && champion != s.own {
			rivals = append(rivals, champion.row)
		}
	}
	rivals = slices.Insert(rivals, 0, &r.Before)
	if s.pick != s.own {
		rivals = slices.Insert(rivals, 0, &r.Best)
	}
	if err := s.bench.WhatIf(ctx, s.aside(advised), rivals); err != nil {
		return err
	}
	if s.pick == s.own {
		r.Best.WhatIf = r.Before.WhatIf
	}
	r.Unless = append(r.Unless, s.bench.Unless(advised, name, rivals)...)
	r.Server, err = s.bench.Confirm(ctx, s.aside(advised), advised, rivals)
	return err
}

func (s *search) judge(r *Result) (sim.Verdict, Outcome, string) {
	before, best := &r.Before, &r.Best
	fresh := "under " + figures.Count(best.Seeds, "seed") + " that the search did not use"
	switch {
	case best.Warning() != "" && (best.CutShort == 0 || best.Oversold > 0):
		return sim.Fail, Unsafe, fmt.Sprintf("The pick %s %s. Do not use it.", best.Warning(), fresh)
	case best.CutShort > 0 || before.CutShort > 0:
		return sim.Inconclusive, Unconfirmed, "The check was cut short, so its figures are partial and the pick is not confirmed. Raise --effort, or --max-events."
	case len(best.Misses) > 0 && len(s.pick.row.Misses) == 0 && before.Warning() == "" && len(before.Misses) == 0:
		return sim.Pass, Unconfirmed, fmt.Sprintf("The pick misses a limit %s: %s. Keep the scenario's own choice, which meets them.", fresh, missesOf(best))
	case len(best.Misses) > 0 && len(s.pick.row.Misses) == 0:
		return sim.Fail, OverLimit, fmt.Sprintf("The pick met the limits in the search, but not %s: %s. Try a lower limit, to leave room for luck.", fresh, missesOf(best))
	case len(best.Misses) > 0:
		return sim.Fail, OverLimit, fmt.Sprintf("Nothing that was tried meets the limits. For the nearest, %s.", missesOf(best))
	case s.pick == s.own && len(s.tied) > 1:
		return sim.Pass, Unchanged, "The best that were tried are tied with the scenario's own choice: the gaps are too small to matter, or to tell from luck. Keep it."
	case s.pick == s.own:
		return sim.Pass, Unchanged, "Nothing that was tried beats the scenario's own choice. Keep it."
	case before.Warning() != "":
		return sim.Pass, Better, fmt.Sprintf("The scenario's own choice is not safe (%s). The pick is, and lost %s %s.", before.Warning(), lostBy(best), fresh)
	case len(before.Misses) > 0:
		return sim.Pass, Better, fmt.Sprintf("The pick meets the limits, and the scenario's own choice does not: %s. The pick lost %s in place of %s, %s.",
			missesOf(before), lostBy(best), lostBy(before), fresh)
	}
	switch tied := compare.Careful.Tied([]*compare.Row{before, best}); {
	case len(tied) > 1:
		return sim.Pass, Unconfirmed, fmt.Sprintf("The pick is tied with the scenario's own choice %s: it lost %s against %s.%s Keep the scenario as it is, or look again with more --seeds.",
			fresh, lostBy(best), lostBy(before), certainty(r.Gain, best.Seeds))
	case tied[0] == best && compare.Careful.LosesMore(before, best):
		return sim.Pass, Better, fmt.Sprintf("The pick lost %s in place of %s, %s.%s", lostBy(best), lostBy(before), fresh, certainty(r.Gain, best.Seeds))
	case tied[0] == best:
		return sim.Pass, Better, fmt.Sprintf("The pick answers sooner. It lost %s in place of %s, %s.%s", lostBy(best), lostBy(before), fresh, certainty(r.Gain, best.Seeds))
	}
	why := fmt.Sprintf("The win is not confirmed %s: the pick lost %s, and the scenario's own choice %s.%s", fresh, lostBy(best), lostBy(before), certainty(r.Gain, best.Seeds))
	if s.own.row == nil {
		why += " The search left that choice out."
	}
	return sim.Pass, Unconfirmed, why + " Keep the scenario as it is, or look again with more --seeds."
}

func missesOf(row *compare.Row) string { return strings.Join(row.Misses, "; ") }

func lostBy(row *compare.Row) string { return figures.Percent(row.Shares.Lost.Share) }

func certainty(gain compare.Share, seeds int64) string {
	switch {
	case seeds == 1:
		return " One seed cannot tell a gap from luck."
	case gain.Interval == nil || max(-gain.Interval[0], gain.Interval[1]) < 0.0001: // which would print as nothing
		return ""
	case gain.Interval[0] <= 0 && gain.Interval[1] >= 0:
		return fmt.Sprintf(" These seeds do not show which loses less: the pick gains %s to %s of what could be sold, with 95%% confidence.",
			figures.Percent(gain.Interval[0]), figures.Percent(gain.Interval[1]))
	case figures.Percent(gain.Interval[0]) == figures.Percent(gain.Interval[1]):
		return ""
	}
	return fmt.Sprintf(" The pick gains %s to %s of what could be sold, with 95%% confidence.", figures.Percent(gain.Interval[0]), figures.Percent(gain.Interval[1]))
}

func (s *search) warnings(ctx context.Context, r *Result) ([]string, error) {
	warnings := []string{}
	foreseen, err := s.foresight(ctx, &r.Best)
	if foreseen != "" {
		warnings = append(warnings, foreseen)
	}
	if s.pick.Weights() != nil {
		warnings = append(warnings, "The pick's first budgets were fitted to this demand, so it does this well only if you know yours in advance.")
	}
	for _, unmet := range r.Best.Unmet[:len(r.Best.Unmet)-len(r.Best.Misses)] { // those of the script
		warnings = append(warnings, "The pick misses an expectation of the scenario: "+unmet+".")
	}
	return warnings, err
}
