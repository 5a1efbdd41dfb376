package tune

import (
	"cmp"
	"context"
	"slices"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// The percentages of the effort at which each stage ends, and those that two later ones may take.
// The rest is for the what-if runs and the server.
const (
	climbEnds, raceEnds        = 48, 65
	checkTakes, foresightTakes = 12, 8
)

// search is the state of one. All that it decides follows from counts of events, and from
// heats that have ended, so neither the machine nor the number of jobs bears on it.
type search struct {
	Options
	bench  *compare.Bench
	limits scenario.Expect
	// world is what the search runs: the bench's, or about one part in reduced of it.
	world   *scenario.Scenario
	reduced int64
	thinned bool
	// meanOrder is in units.
	meanOrder int64

	own      *candidate
	families []*family
	seen     map[string]*candidate
	tried    []*candidate // in the order in which they first ran
	// pick won the race, and plain is the best candidate whose settings were not varied.
	pick, plain *candidate
	// tied is the pick, and the finalists that could not be told from it.
	tied []*candidate

	// All candidates first run under the same few seeds. nextSeed is the first that is unused.
	firstSeed, nextSeed uint64
	fewSeeds            int64
	spent               int64
	assumptions         []string
}

// family is a design and policy, with the candidates that differ from it in settings.
type family struct {
	start   *candidate
	members []*candidate
	// fixed is the name by which the user asked for it, whose settings stay.
	fixed string
}

type candidate struct {
	compare.Candidate
	// varies is the one from which it differs in a setting, if it was found so.
	varies *candidate
	// row is of its last heat, and cost the events of a run there. Until it has run, cost is a guess.
	row  *compare.Row
	cost int64
}

func (s *search) hasOrders() bool {
	return slices.Max(s.bench.Demand) > 0 || slices.ContainsFunc(s.bench.World.Streams, func(stream scenario.Stream) bool { return !stream.Deposit })
}

func (s *search) percent(share int64) int64 { return s.Effort / 100 * share }

// heat prepares some candidates to run. No run may take more than a share of the effort, in percent.
func (s *search) heat(field []*candidate, world *scenario.Scenario, first uint64, seeds, share int64) compare.Heat {
	h := compare.Heat{World: world, Limits: s.limits, Sweep: sim.SweepOptions{
		Offset: 1, // spares the second run with which a sweep checks its first seed
		First:  first, Seeds: seeds, Jobs: s.Sweep.Jobs, MaxEvents: min(cmp.Or(s.Sweep.MaxEvents, sim.DefaultMaxEvents), max(s.percent(share), 1)),
		Each: func(r *sim.Result) {
			s.spent += compare.Cost(world, r.Design, r.Events)
			if s.Progress != nil {
				s.Progress(s.spent)
			}
		},
	}}
	for _, c := range field {
		h.Candidates = append(h.Candidates, c.Candidate)
	}
	return h
}

// runShare is the most that one run of the search may take of the effort, in percent.
const runShare = 15

// measure gives each candidate a new row.
func (s *search) measure(ctx context.Context, field []*candidate, first uint64, seeds int64) error {
	rows, err := s.heat(field, s.world, first, seeds, runShare).Run(ctx)
	for i := range rows {
		c := field[i]
		if c.row == nil {
			s.tried = append(s.tried, c)
		}
		c.cost = compare.Cost(s.world, c.Entry().Name, rows[i].Events/seeds)
		c.row = &rows[i]
	}
	return err
}

func costOf(field []*candidate) (events int64) {
	for _, c := range field {
		events += c.cost
	}
	return events
}

// runStarts runs each family as it comes, and with budgets by demand, without which some stand no chance.
func (s *search) runStarts(ctx context.Context) error {
	const runsPlanned, mostSeeds = 300, 8
	s.fewSeeds = min(max(s.Effort/runsPlanned/s.own.cost, 1), mostSeeds)
	s.firstSeed = s.nextSeed
	s.nextSeed += uint64(s.fewSeeds)
	var starts []*candidate
	for _, f := range s.families {
		f.start.cost = s.own.cost
		if !slices.Contains(starts, f.start) {
			starts = append(starts, f.start)
		}
	}
	if err := s.measure(ctx, starts, s.firstSeed, s.fewSeeds); err != nil {
		return err
	}
	s.plain = best(starts)
	if s.plain == nil {
		return noPick(starts)
	}
	var field []*candidate
	for _, f := range s.families {
		if slices.Contains(s.moves(f, f.start), move{compare.SplitSetting, compare.ByDemand}) {
			field = append(field, s.vary(ctx, f, f.start, move{compare.SplitSetting, compare.ByDemand})...)
		}
	}
	return s.measure(ctx, field, s.firstSeed, s.fewSeeds)
}

// climb varies one setting at a time of each family's best. Each round has fewer families.
func (s *search) climb(ctx context.Context) error {
	const rounds, fewestFamilies = 4, 2
	families := s.families
	unaffordable := 0
	for round := range int64(rounds) {
		families = rankFamilies(families)
		families = s.worthVarying(families)
		families = families[:min(len(families), max(len(s.families)>>round, fewestFamilies))]
		allowance := s.percent(climbEnds) - s.spent
		if round < rounds-1 {
			allowance = allowance * 3 / 5
		}
		var field []*candidate
		field, unaffordable = s.neighbours(ctx, families, allowance)
		if err := s.try(ctx, field); err != nil {
			return err
		}
	}
	if unaffordable > 0 {
		s.assume("The effort ran out with %s of the leading candidates untried; --effort sets more.", figures.Count(int64(unaffordable), "variation"))
	}
	return nil
}

// try gives variations half of the few seeds, and the rest only to those that do better than what
// they vary. The others lose their rows, and so have no part in any ranking.
func (s *search) try(ctx context.Context, variations []*candidate) error {
	const fewestToGoBy = 3
	first := s.fewSeeds / 2
	if first < fewestToGoBy {
		first = s.fewSeeds
	}
	if err := s.measure(ctx, variations, s.firstSeed, first); err != nil {
		return err
	}
	for _, c := range variations {
		if first < s.fewSeeds && !c.row.ShowsPromise(c.varies.row) {
			c.row = nil
		}
	}
	return s.heat(nil, s.world, s.firstSeed, s.fewSeeds, runShare).Extend(ctx, rowsOf(variations))
}

// worthVarying leaves out the families that the best candidate clearly beats, unless the user named them.
// A lone leader's loss turns on its place, so others are tried first. One that is quick stays too,
// however much it refuses, since other first budgets may end that.
func (s *search) worthVarying(ranked []*family) []*family {
	if len(s.Compare) > 0 || len(ranked) == 0 {
		return ranked
	}
	leader := best(ranked[0].members).row
	return slices.DeleteFunc(ranked, func(f *family) bool {
		isUnplaced := len(f.members) == 1 && len(f.start.Keepers()) == 1
		champion := best(f.members).row
		return !isUnplaced && !champion.LooksQuicker(leader) && compare.Careful.Outruns(leader, champion)
	})
}

// neighbours lets the families take turns to add a move, the best family first, while the events last.
func (s *search) neighbours(ctx context.Context, families []*family, events int64) (field []*candidate, unaffordable int) {
	champions := make([]*candidate, len(families))
	moves := make([][]move, len(families))
	turns := 0
	for i, f := range families {
		champions[i] = best(f.members)
		moves[i] = s.moves(f, champions[i])
		turns = max(turns, len(moves[i]))
	}
	for turn := range turns {
		for i, f := range families {
			switch cost := champions[i].cost * s.fewSeeds; {
			case turn >= len(moves[i]):
			case cost > events:
				unaffordable++
			default:
				added := s.vary(ctx, f, champions[i], moves[i][turn])
				field = append(field, added...)
				events -= cost * int64(len(added))
			}
		}
	}
	return field, unaffordable
}

// vary returns the candidate that a move leads to, or none if it is known or its design rejects it.
func (s *search) vary(ctx context.Context, f *family, from *candidate, m move) []*candidate {
	e, err := s.bench.Vary(ctx, from.Candidate, m.setting, m.value)
	if err != nil || s.seen[e.String()] != nil { // if ctx has ended, the next heat says so
		return nil
	}
	c := s.admit(e)
	f.members = append(f.members, c)
	c.cost = from.cost
	c.varies = from
	return []*candidate{c}
}

func (s *search) assume(format string, args ...any) {
	s.assumptions = append(s.assumptions, figures.Grouped.Sprintf(format, args...))
}
