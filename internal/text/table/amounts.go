package table

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Amounts reads cells as whole units.
type Amounts struct {
	Decimal quantity.Mark
	// Scale is the units in 1; 0 stands for 1.
	Scale, Max int64
	// currency is the first that a cell named, which all must.
	currency string
	// partial counts the rows that have only some cells of a sum.
	partial Tally
}

// Sum adds up some cells of the last row of t. It may be below zero, and is not given if all are gaps.
func (a *Amounts) Sum(t *Reader, cells []string, columns []int) (sum int64, given bool, mistake *wording.Mistake) {
	gap := false
	for _, column := range columns {
		if quantity.IsGap(cells[column]) {
			gap = true
			continue
		}
		units, mistake := a.read(cells[column], t.Mark(a.Decimal))
		sum += units
		given = true
		if max(sum, -sum) > a.Max {
			mistake = wording.Wrong(fmt.Sprintf("%s takes the row's sum beyond the limit of %d", wording.Quote(cells[column]), a.Max), "count in larger units")
		}
		if mistake != nil {
			return 0, false, t.InCell(column, mistake)
		}
	}
	if gap && given {
		a.partial.Add(t.Line())
	}
	return sum, given, nil
}

// Notes tells of the sums so far that lacked a cell.
func (a *Amounts) Notes() []string {
	return a.partial.Note("rows with no value in one of the columns that add up, which counts as 0")
}

// plainNumber is a fast path for a few digits and nothing else.
func plainNumber(cell string) (whole int64, isPlain bool) {
	const mostDigits = 18
	for _, digit := range []byte(cell) {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		whole = whole*10 + int64(digit-'0')
	}
	return whole, cell != "" && len(cell) <= mostDigits
}

func (a *Amounts) read(cell string, mark quantity.Mark) (int64, *wording.Mistake) {
	if whole, isPlain := plainNumber(cell); isPlain && a.Scale <= 1 && whole <= a.Max {
		return whole, nil
	}
	number, currency, err := quantity.ParseMoney(cell, mark)
	switch {
	case err != nil:
		return 0, cmp.Or(input.Garbled(cell), input.From(err))
	case a.currency == "":
		a.currency = strings.Clone(currency)
	case currency != "" && currency != a.currency:
		return 0, wording.Wrong(fmt.Sprintf("%s is in %s, and earlier amounts are in %s", wording.Quote(cell), currency, a.currency),
			"convert them to one currency, or keep one with where")
	}
	switch units, fit := number.Times(max(a.Scale, 1)); {
	case fit == quantity.Overflow || max(units, -units) > a.Max:
		return 0, wording.Wrong(fmt.Sprintf("%s is beyond the limit of %d", wording.Quote(cell), a.Max), "count in larger units")
	case fit == quantity.Exact:
		return units, nil
	case a.Scale > 1:
		return 0, wording.Wrong(fmt.Sprintf("%s times the scale of %d is not a whole number", wording.Quote(cell), a.Scale), "raise scale, or round the column")
	}
	return 0, wording.Wrong(wording.Quote(cell)+" is not a whole number", "count in smaller units, such as cents with scale: 100")
}
