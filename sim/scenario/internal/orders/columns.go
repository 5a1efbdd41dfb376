package orders

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/table"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/yamltree"
)

// noColumn stands for a column that the scenario does not name.
const noColumn = -1

// columnsNamed returns the columns with that header or, if none, with one that folds to it.
func columnsNamed(header []string, name string) (columns []int) {
	for _, fold := range []func(string) string{strings.TrimSpace, input.Fold, input.FoldHeader} {
		folded := fold(name)
		for i, cell := range header {
			if fold(cell) == folded {
				columns = append(columns, i)
			}
		}
		if columns != nil {
			break
		}
	}
	return columns
}

// rateHeader rates a row by the columns that it names, and then by its width, so
// that a message about a misspelled column offers the true header.
func (o *Options) rateHeader(cells []string) (rating int) {
	wanted := append([]*yamltree.Node{o.Columns.Amount, o.Columns.Replica}, o.Columns.Time...)
	for _, where := range o.Where {
		wanted = append(wanted, where.Key)
	}
	for _, name := range wanted {
		if name != nil && len(columnsNamed(cells, name.Text)) > 0 {
			rating += table.MaxRowBytes
		}
	}
	return rating + len(cells)
}

func (s *scan) findColumns() {
	for _, name := range s.Columns.Time {
		s.timeColumns = append(s.timeColumns, s.findColumn(name))
	}
	s.amountColumn, s.replicaColumn = s.findColumn(s.Columns.Amount), s.findColumn(s.Columns.Replica)
	for _, where := range s.Where {
		s.filters = append(s.filters, newFilter(s.findColumn(where.Key), where.Value))
	}
}

func (s *scan) findColumn(name *yamltree.Node) int {
	if name == nil {
		return noColumn
	}
	header := fmt.Sprintf("the header on line %d of %s", s.rows.HeaderLine, s.File)
	var mistake *input.Mistake
	switch columns := columnsNamed(s.rows.Header, name.Text); len(columns) {
	case 1:
		s.cellsNeeded = max(s.cellsNeeded, columns[0]+1)
		return columns[0]
	case 0:
		remedy := wording.Suggest(name.Text, s.rows.Header)
		if garbled := input.Garbled(strings.Join(s.rows.Header, "")); garbled != nil {
			remedy = garbled.Remedy + ", or " + remedy
		}
		mistake = input.Wrong(header+" has no column "+wording.Quote(name.Text), remedy)
	default:
		mistake = input.Wrong(fmt.Sprintf("%s has %d columns %s", header, len(columns), wording.Quote(name.Text)), "rename all but one")
	}
	s.InNames = append(s.InNames, mistake.At(name.Line, name.Column))
	return noColumn
}
