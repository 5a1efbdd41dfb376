package tune

import (
	"context"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/sim"
)

// race runs the leaders under new seeds, so that luck in the first few does not decide. Each
// heat drops half of them, and gives the rest more seeds.
func (s *search) race(ctx context.Context) error {
	const starters, finalists, mostSeeds = 8, 2, 64
	field := s.qualify(s.tried, starters)
	lastSeeds := s.fewSeeds
	for heats := int64(3); heats > 0 && len(field) > 1; heats-- {
		affordable := (s.percent(raceEnds) - s.spent) / costOf(field)
		// A heat with no more seeds than the last would only trade one luck for another.
		if seeds := min(max(affordable/heats, 2*lastSeeds), affordable, mostSeeds); seeds > lastSeeds {
			if err := s.measure(ctx, field, s.nextSeed, seeds); err != nil {
				return err
			}
			s.nextSeed += uint64(seeds)
			lastSeeds = seeds
		}
		if s.best(field) == nil {
			return noPick(field)
		}
		field = s.qualify(field, max(len(field)/2, finalists))
	}
	s.pick = s.best(field)
	return nil
}

// qualify returns the leaders, and one that is well within the limit on the wait, in case more seeds put them all over it.
func (s *search) qualify(field []*candidate, count int) []*candidate {
	leaders := s.leaders(field, count)
	if s.MaxP99 == nil {
		return leaders
	}
	stricter := *s
	stricter.MaxP99 = new(*s.MaxP99 / 4 * 3)
	if fallback := stricter.best(field); !slices.Contains(leaders, fallback) {
		return append(leaders, fallback)
	}
	return leaders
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
