package model

// Cell is one total in an identity's row. Hosts store and send cells instead of
// whole states. A Spent cell of zero says only that its owner exists.
type Cell struct {
	Owner  ID
	Column Column
	Total  int64
}

// Column says which of its owner's totals a [Cell] holds: Spent, Deposited, or,
// from 0 up, what was granted to the identity with that number.
type Column int

// The columns that are not grants.
const (
	Spent     Column = -1
	Deposited Column = -2
)

// Receiver returns the identity that the cell grants to, if it is a grant.
func (c Cell) Receiver() (ID, bool) { return ID(c.Column), c.Column >= 0 }

// Cell returns one cell of this view.
func (s *EscrowState) Cell(owner ID, column Column) Cell {
	if r := s.row(owner); r != nil {
		return Cell{owner, column, r.total(column)}
	}
	return Cell{Owner: owner, Column: column}
}

// AppendRow appends the cells of one identity, in order of column.
func (s *EscrowState) AppendRow(cells []Cell, owner ID) []Cell {
	if r := s.row(owner); r != nil {
		return s.appendRow(cells, r)
	}
	return cells
}

// AppendCells appends all cells, in order of owner and column. Two views are
// equal exactly if these are.
func (s *EscrowState) AppendCells(cells []Cell) []Cell {
	for _, r := range s.rows.list {
		cells = s.appendRow(cells, r)
	}
	return cells
}

func (s *EscrowState) appendRow(cells []Cell, r *row) []Cell {
	if r.deposited > 0 {
		cells = append(cells, Cell{r.owner, Deposited, r.deposited})
	}
	if r.spent > 0 || !s.budgets.initial(r.owner) {
		cells = append(cells, Cell{r.owner, Spent, r.spent})
	}
	for _, g := range r.grants {
		cells = append(cells, Cell{r.owner, Column(g.to), g.total})
	}
	return cells
}

func (r *row) total(column Column) int64 {
	switch column {
	case Spent:
		return r.spent
	case Deposited:
		return r.deposited
	}
	return r.grantedTo(ID(column))
}
