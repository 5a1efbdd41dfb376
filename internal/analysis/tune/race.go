package tune

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/sim"
)

// race runs the leaders under new seeds, so that luck in the first few does not decide. Each
// heat drops half of them, and gives the rest more seeds.
func (s *search) race(ctx context.Context) error {
	const starters, finalists, mostSeeds = 8, 2, 64
	field := s.qualify(s.tried, starters)
	first, had := s.nextSeed, int64(0)
	for heats := int64(3); heats > 0 && len(field) > 1; heats-- {
		affordable := (s.percent(raceEnds) - s.spent) / costOf(field)
		// A first heat with no more seeds than the climb had would only trade one luck for another.
		if seeds := min(had+max(affordable/heats, 2*s.fewSeeds-had), 2*max(had, s.fewSeeds), had+affordable, mostSeeds); seeds > max(had, s.fewSeeds) {
			if err := s.runUpTo(ctx, field, first, had, seeds); err != nil {
				return err
			}
			s.nextSeed = first + uint64(seeds)
			had = seeds
		}
		if best(field) == nil {
			return noPick(field)
		}
		if isDecided(field) {
			break
		}
		field = s.qualify(withoutOutrun(field), max(len(field)/2, finalists))
	}
	return s.choose(ctx, field)
}

// runUpTo brings candidates that have had some of the race's seeds up to more.
func (s *search) runUpTo(ctx context.Context, field []*candidate, first uint64, had, seeds int64) error {
	if had == 0 {
		return s.measure(ctx, field, first, seeds)
	}
	return s.heat(nil, s.world, first, seeds, runShare).Extend(ctx, rowsOf(field))
}

// withoutOutrun leaves out those that the best clearly beats.
func withoutOutrun(field []*candidate) []*candidate {
	leader := best(field).row
	return without(field, func(c *candidate) bool { return compare.Careful.Outruns(leader, c.row) })
}

// isDecided reports that more seeds would change nothing: the best clearly beats each of the
// others, or they did the same in every seed.
func isDecided(field []*candidate) bool {
	leader := best(field).row
	return !slices.ContainsFunc(field, func(c *candidate) bool {
		return !compare.Careful.Outruns(leader, c.row) && !leader.IsLike(c.row)
	})
}

// choose ranks the finalists just as a report does its rows.
func (s *search) choose(ctx context.Context, finalists []*candidate) error {
	tied := compare.Careful.Tied(rowsOf(finalists))
	if len(tied) > 1 {
		if err := s.bench.WhatIf(ctx, s.aside(tied[0]), tied); err != nil {
			return err
		}
	}
	s.tied = candidatesOf(compare.Careful.Tied(tied), finalists)
	s.pick = s.tied[0]
	return nil
}

// aside prepares a look at some rows in another world, under the first seeds of the check.
func (s *search) aside(like *compare.Row) compare.Heat {
	var cost int64 // of a seed of each family, in both outages
	for _, f := range s.families {
		cost += 2 * f.start.cost
	}
	seeds := min(like.FewSeeds(), s.Sweep.Seeds, max(s.percent(100-raceEnds-checkTakes-foresightTakes)/cost, 1))
	return s.heat(nil, s.world, s.Sweep.First, seeds, runShare)
}

// qualify returns the leaders, and one that is well within the limit on the wait, in case more seeds put them all over it.
// The scenario's own choice goes on while it may be tied with the best, since it would then be kept.
func (s *search) qualify(field []*candidate, count int) []*candidate {
	chosen := leaders(field, count)
	if limit := s.limits.MaxAnswerP99; limit != nil {
		isClose := func(c *candidate) bool {
			return c.row == nil || c.row.Answer.P99 > 0.75*float64(*limit)/float64(time.Millisecond)
		}
		if fallback := best(without(field, isClose)); fallback != nil && !slices.Contains(chosen, fallback) {
			chosen = append(chosen, fallback)
		}
	}
	if !slices.Contains(chosen, s.own) && slices.Contains(field, s.own) && slices.Contains(compare.Careful.Tied(rowsOf(field)), s.own.row) {
		chosen = append(chosen, s.own)
	}
	return chosen
}

// NoPickError reports that every candidate failed a check, or was cut short.
type NoPickError struct {
	Verdict sim.Verdict
	why     string
}

func (e *NoPickError) Error() string { return "nothing is left to pick: " + e.why }

func noPick(field []*candidate) error {
	if slices.ContainsFunc(field, func(c *candidate) bool { return c.row.CutShort > 0 }) {
		return &NoPickError{sim.Inconclusive, "the runs were cut short; raise --effort or --max-events, or shorten the scenario"}
	}
	return &NoPickError{sim.Fail, fmt.Sprintf("%s %s, and no other did better; escrowsim sweep shows how", field[0].row.Label, field[0].row.Warning())}
}
