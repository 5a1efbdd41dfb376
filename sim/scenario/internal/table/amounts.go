package table

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
)

// Amounts reads cells as whole units.
type Amounts struct {
	Decimal quantity.Mark
	// Scale is the units in 1; 0 stands for 1.
	Scale, Max int64
}

// Read returns the units in a cell, which may be below zero.
func (a *Amounts) Read(cell string) (int64, *input.Mistake) {
	number, err := quantity.ParseCell(cell, a.Decimal)
	if err != nil {
		return 0, input.From(err)
	}
	switch units, fit := number.Times(max(a.Scale, 1)); {
	case fit == quantity.Overflow || max(units, -units) > a.Max:
		return 0, input.Wrong(fmt.Sprintf("%s is beyond the limit of %d", wording.Quote(cell), a.Max), "count in larger units")
	case fit == quantity.Exact:
		return units, nil
	case a.Scale > 1:
		return 0, input.Wrong(fmt.Sprintf("%s times the scale of %d is not a whole number", wording.Quote(cell), a.Scale), "raise scale, or round the column")
	}
	return 0, input.Wrong(wording.Quote(cell)+" is not a whole number", "count in smaller units, such as cents with scale: 100")
}
