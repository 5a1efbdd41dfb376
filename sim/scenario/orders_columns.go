package scenario

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/table"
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
func (o *ordersSpec) rateHeader(cells []string) (rating int) {
	wanted := append([]*node{o.columns.amount, o.columns.replica}, o.columns.time...)
	for _, filter := range o.where {
		wanted = append(wanted, filter.key)
	}
	for _, name := range wanted {
		if name != nil && len(columnsNamed(cells, name.Text)) > 0 {
			rating += table.MaxRowBytes
		}
	}
	return rating + len(cells)
}

func (s *orderScan) findColumns() {
	for _, name := range s.spec.columns.time {
		s.timeColumns = append(s.timeColumns, s.findColumn(name))
	}
	s.amountColumn, s.replicaColumn = s.findColumn(s.spec.columns.amount), s.findColumn(s.spec.columns.replica)
	for _, entry := range s.spec.where {
		s.filters = append(s.filters, newFilter(s.findColumn(entry.key), entry.value))
	}
}

func (s *orderScan) findColumn(name *node) int {
	if name == nil {
		return noColumn
	}
	header := fmt.Sprintf("the header on line %d of %s", s.rows.HeaderLine, s.spec.file.Text)
	switch columns := columnsNamed(s.rows.Header, name.Text); len(columns) {
	case 1:
		s.cellsNeeded = max(s.cellsNeeded, columns[0]+1)
		return columns[0]
	case 0:
		remedy := wording.Suggest(name.Text, s.rows.Header)
		if garbled := input.Garbled(strings.Join(s.rows.Header, "")); garbled != nil {
			remedy = garbled.Remedy + ", or " + remedy
		}
		s.fail(name, header+" has no column "+wording.Quote(name.Text), remedy)
	default:
		s.fail(name, fmt.Sprintf("%s has %d columns %s", header, len(columns), wording.Quote(name.Text)), "rename all but one")
	}
	return noColumn
}
