package orders

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// headers returns those of all the columns that the scenario names.
func (o *Options) headers() []string {
	c := o.Columns
	wanted := slices.Concat(c.Time, c.Amount, []*yamltree.Node{c.Replica, c.Counter, c.Basket})
	for _, where := range o.Where {
		wanted = append(wanted, where.Key)
	}
	return table.Headers(wanted...)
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
	shared := append(slices.Clone(s.timeColumns), s.replicaColumn)
	for _, where := range s.Where {
		column := s.findColumn(where.Key)
		s.filters = append(s.filters, newFilter(column, where.Value))
		if column != table.NoColumn && !productHeader.MatchString(s.rows.Header[column]) {
			shared = append(shared, column)
		}
	}
	s.baskets.numbers = map[string]int32{}
	perLine := slices.Concat([]int{table.NoColumn, s.counterColumn}, s.amountColumns, s.perLine)
	for _, column := range shared {
		if !slices.Contains(perLine, column) {
			s.baskets.shared = append(s.baskets.shared, sharedColumn{index: column})
		}
	}
}

func (s *scan) findColumn(name *yamltree.Node) int {
	column := s.Column(s.rows, name, s.File)
	s.cellsNeeded = max(s.cellsNeeded, column+1)
	return column
}
