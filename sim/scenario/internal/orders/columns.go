package orders

import "github.com/escrowsim/escrowsim/sim/scenario/internal/yamltree"

// headers returns those of all the columns that the scenario names.
func (o *Options) headers() (names []string) {
	wanted := append([]*yamltree.Node{o.Columns.Amount, o.Columns.Replica, o.Columns.Counter, o.Columns.Basket}, o.Columns.Time...)
	for _, where := range o.Where {
		wanted = append(wanted, where.Key)
	}
	for _, name := range wanted {
		if name != nil {
			names = append(names, name.Text)
		}
	}
	return names
}

func (s *scan) findColumns() {
	for _, name := range s.Columns.Time {
		s.timeColumns = append(s.timeColumns, s.findColumn(name))
	}
	s.amountColumn, s.replicaColumn = s.findColumn(s.Columns.Amount), s.findColumn(s.Columns.Replica)
	s.counterColumn, s.basketColumn = s.findColumn(s.Columns.Counter), s.findColumn(s.Columns.Basket)
	for _, where := range s.Where {
		s.filters = append(s.filters, newFilter(s.findColumn(where.Key), where.Value))
	}
}

func (s *scan) findColumn(name *yamltree.Node) int {
	column := s.Column(s.rows, name, s.File)
	s.cellsNeeded = max(s.cellsNeeded, column+1)
	return column
}
