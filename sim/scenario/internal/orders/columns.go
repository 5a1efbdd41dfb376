package orders

import "github.com/escrowsim/escrowsim/sim/scenario/internal/yamltree"

// noColumn stands for a column that the scenario does not name.
const noColumn = -1

// headers returns those of all the columns that the scenario names.
func (o *Options) headers() (names []string) {
	wanted := append([]*yamltree.Node{o.Columns.Amount, o.Columns.Replica}, o.Columns.Time...)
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
	for _, where := range s.Where {
		s.filters = append(s.filters, newFilter(s.findColumn(where.Key), where.Value))
	}
}

func (s *scan) findColumn(name *yamltree.Node) int {
	if name == nil {
		return noColumn
	}
	column, mistake := s.rows.Column(name.Text, s.File)
	if mistake != nil {
		s.InNames = append(s.InNames, mistake.At(name.Line, name.Column))
		return noColumn
	}
	s.cellsNeeded = max(s.cellsNeeded, column+1)
	return column
}
