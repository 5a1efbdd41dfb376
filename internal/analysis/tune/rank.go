package tune

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
)

// hasty ranks under the search's few seeds, where the careful ranking would find no way up.
var hasty = compare.Ranking{Sure: 0.005}

func rowsOf(field []*candidate) (rows []*compare.Row) {
	for _, c := range field {
		if c.row != nil {
			rows = append(rows, c.row)
		}
	}
	return rows
}

// candidatesOf returns those of a field whose rows these are, in their order.
func candidatesOf(rows []*compare.Row, field []*candidate) (chosen []*candidate) {
	for _, row := range rows {
		chosen = append(chosen, field[slices.IndexFunc(field, func(c *candidate) bool { return c.row == row })])
	}
	return chosen
}

// best returns nil if none is safe. Their rows must be of the same seeds.
func best(field []*candidate) *candidate {
	tied := hasty.Tied(rowsOf(field))
	if len(tied) == 0 {
		return nil
	}
	return candidatesOf(tied[:1], field)[0]
}

func lost(c *candidate) float64 { return c.row.Shares.Lost.Share }

// leaders returns the best few. The one that lost least is always among them, since more seeds may show its lead to be real.
func leaders(field []*candidate, count int) (chosen []*candidate) {
	for next := best(field); next != nil && len(chosen) < count; next = best(field) {
		if len(chosen) == 1 {
			next = least(candidatesOf(compare.Eligible(rowsOf(field)), field), lost)
		}
		chosen = append(chosen, next)
		field = without(field, func(c *candidate) bool { return c == next })
	}
	return chosen
}

// rankFamilies orders them by their best members, and leaves out those with no safe one.
func rankFamilies(families []*family) (ranked []*family) {
	var champions []*candidate
	of := map[*candidate]*family{}
	for _, f := range families {
		if c := best(f.members); c != nil && of[c] == nil {
			champions = append(champions, c)
			of[c] = f
		}
	}
	for _, c := range leaders(champions, len(champions)) {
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
