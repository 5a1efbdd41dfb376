package orders

import (
	"regexp"
	"slices"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// productHeader shows that a column says what was ordered, and so is not shared by the lines of a basket.
var productHeader = regexp.MustCompile(`(?i)(sku|item|product|article|variant)(\PL|id|name|code|$)|stock.?code`)

// headers returns those of all the columns that the scenario names.
func (o *Options) headers() []string {
	c := o.Columns
	return append(table.Headers(slices.Concat(c.Time, c.Amount, []*yamltree.Node{c.Replica, c.Counter, c.Basket})...), o.Selection.Headers()...)
}

func (s *scan) findColumns() {
	for _, name := range s.Columns.Time {
		s.timeColumns = append(s.timeColumns, s.findColumn(name))
	}
	for _, name := range s.Columns.Amount {
		s.amountColumns = append(s.amountColumns, s.findColumn(name))
	}
	s.replicaColumn = s.findColumn(s.Columns.Replica)
	s.counterColumn = s.findColumn(s.Columns.Counter)
	s.basketColumn = s.findColumn(s.Columns.Basket)
	s.filter = table.NewFilter(s.rows, s.Selection, s.findColumn)
	if s.Failed() {
		return
	}
	shared := append(slices.Clone(s.timeColumns), s.replicaColumn)
	for _, column := range s.filter.Columns() {
		switch {
		case column == s.counterColumn:
			s.filter.CompareAsNames(column, s.Counters.Key)
		case !productHeader.MatchString(s.rows.Header[column]):
			shared = append(shared, column)
		case s.counterColumn != table.NoColumn:
		case s.Counters.Fold == nil: // the filter picks the one counter
			s.filter.CompareAsNames(column, s.Counters.Key)
		default:
			s.filter.CompareAsNames(column, input.FoldValue)
		}
	}
	if s.baskets == nil {
		s.baskets = s.newBaskets(shared)
	}
}

func (s *scan) findColumn(name *yamltree.Node) int {
	column := s.Column(s.rows, name, s.File)
	s.cellsNeeded = max(s.cellsNeeded, column+1)
	return column
}
