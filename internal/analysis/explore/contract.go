package explore

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/model"
)

// owed marks a refusal as a breach if the operation had to succeed.
func (o outcome) owed(name string, owed bool) outcome {
	if owed && o.refusal != nil && o.breach == "" {
		o.breach = fmt.Sprintf("%s refused without cause (%v)", name, o.refusal)
	}
	return o
}

// raised checks a spend, a grant or a deposit of 1: it is refused only for cause, and
// else raises its one cell by 1.
func (c *cluster) raised(o outcome, name string, v *view, column model.Column) outcome {
	if o.refusal != nil {
		return o.owed(name, column == model.Deposited || v.avail() > 0)
	}
	return c.joined(o, name, v.cells, []model.Cell{v.oneMore(v.self, column)})
}

// joined checks that an operation left each cell at the higher of two totals. One
// that leaves news out is safe, so the ledger cannot find it.
func (c *cluster) joined(o outcome, name string, mine, theirs []model.Cell) outcome {
	o = o.owed(name, true)
	if o.breach != "" {
		return o
	}
	var wrong *model.Cell
	for _, cell := range o.view.cells {
		if want := max(takeTotal(&mine, cell), takeTotal(&theirs, cell)); cell.Total != want {
			wrong = &model.Cell{Owner: cell.Owner, Column: cell.Column, Total: want}
		}
	}
	if lost := slices.Concat(mine, theirs); len(lost) > 0 {
		wrong = &lost[0]
	}
	if wrong != nil {
		o.breach = fmt.Sprintf("%s left %s at %d, not %d", name, c.cellName(*wrong), o.view.state.Cell(wrong.Owner, wrong.Column).Total, wrong.Total)
	}
	return o
}

// takeTotal removes the first of some cells if it has the given cell's place, and returns its total.
func takeTotal(cells *[]model.Cell, place model.Cell) int64 {
	if len(*cells) == 0 || (*cells)[0].Owner != place.Owner || (*cells)[0].Column != place.Column {
		return 0
	}
	total := (*cells)[0].Total
	*cells = (*cells)[1:]
	return total
}

// wrongBalances says where a view's stored sums differ from those of its cells, if they do.
func (c *cluster) wrongBalances(v *view) string {
	sums := make([]int64, len(v.balances))
	total, each := &sums[0], sums[1:]
	*total = c.total
	copy(each, c.Budgets)
	for _, cell := range v.cells {
		switch cell.Column {
		case model.Spent:
			*total -= cell.Total
			each[cell.Owner] -= cell.Total
		case model.Deposited:
			*total += cell.Total
			each[cell.Owner] += cell.Total
		default:
			each[cell.Column], each[cell.Owner] = each[cell.Column]+cell.Total, each[cell.Owner]-cell.Total
		}
	}
	if slices.Equal(sums, v.balances) {
		return ""
	}
	return fmt.Sprintf("balances of %s and a total of %d, where the cells give %s and %d", wording.Join(v.balances[1:], ","), v.balances[0], wording.Join(each, ","), *total)
}
