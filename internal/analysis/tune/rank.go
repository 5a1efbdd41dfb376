package tune

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
)

// Gaps between lost shares.
const (
	// negligible decides nothing.
	negligible = 0.0001
	// slight does not outweigh a shorter wait.
	slight = 0.001
	// large is never put down to luck, or few seeds would make all candidates equal.
	large = 0.005
)

// losesMore reports that a row lost more than another by over a margin, and beyond noise.
func losesMore(row, other *compare.Row, margin float64) bool {
	if row.Shares.Lost.Share-other.Shares.Lost.Share <= margin {
		return false
	}
	gap := row.LostBeyond(other)
	return gap.Share > large || row.Seeds > 1 && (gap.Interval == nil || gap.Interval[0] > 0)
}

// wait is what a report breaks ties by, in milliseconds.
func wait(row *compare.Row) float64 { return row.Answer.P50 + row.Answer.P99 }

// waitsLonger reports a gap that clients could notice: over a tenth, and over a millisecond.
func waitsLonger(row, other *compare.Row) bool {
	return wait(row)-wait(other) > max(wait(other)/10, 1)
}

func (s *search) meetsLimit(row *compare.Row) bool {
	return s.MaxP99 == nil || time.Duration(math.Round(row.Answer.P99*float64(time.Millisecond))) <= *s.MaxP99
}

// eligible returns the safe candidates within the limit on the wait or, if there are none, those nearest to it.
func (s *search) eligible(field []*candidate) []*candidate {
	safe := without(field, func(c *candidate) bool { return c.row == nil || c.row.Warning() != "" })
	if within := without(safe, func(c *candidate) bool { return !s.meetsLimit(c.row) }); len(within) > 0 || len(safe) == 0 {
		return within
	}
	nearest := least(safe, func(c *candidate) float64 { return c.row.Answer.P99 })
	return without(safe, func(c *candidate) bool { return c.row.Answer.P99 > nearest.row.Answer.P99 })
}

// best takes those that lost about the least, of these the quickest, and of these the simplest.
// Their rows must be of the same seeds. It returns nil if none is safe.
func (s *search) best(field []*candidate) *candidate {
	field = s.eligible(field)
	if len(field) == 0 {
		return nil
	}
	field = losingLeast(field, slight)
	quickest := least(field, func(c *candidate) float64 { return wait(c.row) })
	field = losingLeast(without(field, func(c *candidate) bool { return waitsLonger(c.row, quickest.row) }), negligible)
	return slices.MinFunc(field, func(a, b *candidate) int {
		return cmp.Or(a.complexity-b.complexity, cmp.Compare(lost(a), lost(b)), cmp.Compare(wait(a.row), wait(b.row)))
	})
}

func losingLeast(field []*candidate, margin float64) []*candidate {
	first := least(field, lost)
	return without(field, func(c *candidate) bool { return losesMore(c.row, first.row, margin) })
}

func lost(c *candidate) float64 { return c.row.Shares.Lost.Share }

// leaders returns the best few. The one that lost least is always among them, since more seeds may show its lead to be real.
func (s *search) leaders(field []*candidate, count int) (chosen []*candidate) {
	for next := s.best(field); next != nil && len(chosen) < count; next = s.best(field) {
		if len(chosen) == 1 {
			next = least(s.eligible(field), lost)
		}
		chosen = append(chosen, next)
		field = without(field, func(c *candidate) bool { return c == next })
	}
	return chosen
}

// rankFamilies orders them by their best members, and leaves out those with no safe one.
func (s *search) rankFamilies(families []*family) (ranked []*family) {
	var champions []*candidate
	of := map[*candidate]*family{}
	for _, f := range families {
		if c := s.best(f.members); c != nil && of[c] == nil {
			champions = append(champions, c)
			of[c] = f
		}
	}
	for _, c := range s.leaders(champions, len(champions)) {
		ranked = append(ranked, of[c])
	}
	return ranked
}

func without(field []*candidate, drop func(*candidate) bool) []*candidate {
	return slices.DeleteFunc(slices.Clone(field), drop)
}

// least returns the first of those with the lowest figure.
func least[T cmp.Ordered](field []*candidate, figure func(*candidate) T) *candidate {
	return slices.MinFunc(field, func(a, b *candidate) int { return cmp.Compare(figure(a), figure(b)) })
}
