package orders

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// baskets numbers the orders that have several lines. Shops' exports write what the lines share,
// such as the time, on only one of them, so it fills the others from that. Any line may be the
// one, since the file may have been sorted. What it learns is kept for a second pass.
type baskets struct {
	// shared is the columns to fill: of the time, the replica, where and except.
	shared []sharedColumn
	// numbers count from 1. values has what each basket has in the shared columns, each ended by cellBreak.
	numbers map[string]int32
	values  []string
	// stale says that this pass has read a row with other values than its basket proved to have.
	stale bool
	row   []string // scratch, for one basket's values
}

type sharedColumn struct {
	index int
	role  role
	// differsOn is the first line to show that a column of a filter is per line, or 0.
	differsOn int
	// filled and unfilled say what became of empty cells in this pass.
	filled, unfilled bool
}

// role decides what it means if two lines of a basket differ in a column.
type role uint8

const (
	ofFilter  role = iota // the column is per line, and no basket is filled
	ofTime                // they were stamped a moment apart, and either will do
	ofReplica             // that basket was sent from several places, and is not filled
)

// cellBreak and disagreement, which stands for a basket's value, are bytes that decoded text never has.
const cellBreak, disagreement = "\xff", "\xfe"

func (s *scan) newBaskets(shared []int) *baskets {
	b := &baskets{numbers: map[string]int32{}}
	taken := append([]int{table.NoColumn, s.counterColumn, s.basketColumn}, s.amountColumns...)
	for _, index := range shared {
		if slices.Contains(taken, index) {
			continue
		}
		taken = append(taken, index)
		column := sharedColumn{index: index}
		if slices.Contains(s.timeColumns, index) {
			column.role = ofTime
		} else if index == s.replicaColumn {
			column.role = ofReplica
		}
		b.shared = append(b.shared, column)
	}
	b.row = make([]string, len(b.shared))
	return b
}

// rewind prepares for another pass.
func (b *baskets) rewind() {
	b.stale = false
	for i := range b.shared {
		b.shared[i].filled = false
		b.shared[i].unfilled = false
	}
}

// readBasket returns the row's basket, or 0, and fills its blank cells.
func (s *scan) readBasket(cells []string) int32 {
	if s.basketColumn == table.NoColumn {
		return 0
	}
	name := cells[s.basketColumn]
	number, known := s.baskets.numbers[name]
	switch {
	case name == "" && s.basketAbove != 0 && s.continuesRowAbove(cells):
		number = s.basketAbove
		known = true
	case !table.IsNoName(name) && !known:
		number = s.baskets.add(name, cells)
	}
	if known && s.baskets.join(number, cells, s.rows.Line()) {
		s.filled.Add(s.rows.Line())
	}
	s.basketAbove = number
	return number
}

// continuesRowAbove reports a line with neither a basket nor a time that names some
// product, unlike a row of sums.
func (s *scan) continuesRowAbove(cells []string) bool {
	named := s.counterColumn != table.NoColumn && cells[s.counterColumn] != "" ||
		slices.ContainsFunc(cells, func(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) })
	return cells[s.timeColumns[0]] == "" && named && !s.rows.IsNoData(cells, s.timeColumns[0])
}

func (b *baskets) add(name string, cells []string) int32 {
	for i := range b.shared {
		b.row[i] = b.shared[i].valueIn(cells)
	}
	b.values = append(b.values, b.joinedRow())
	number := int32(len(b.values))
	b.numbers[strings.Clone(name)] = number
	return number
}

func (b *baskets) joinedRow() string { return strings.Join(b.row, cellBreak) + cellBreak }

// valueIn returns "" for a cell with no value.
func (c *sharedColumn) valueIn(cells []string) string {
	if c.role == ofTime && timestamp.IsNone(cells[c.index]) {
		return ""
	}
	return cells[c.index]
}

// join takes a line of a known basket, and reports whether it filled any cell.
func (b *baskets) join(number int32, cells []string, line int) (filled bool) {
	rest := b.values[number-1]
	learned := false
	for i := range b.shared {
		column := &b.shared[i]
		var known string
		known, rest, _ = strings.Cut(rest, cellBreak)
		b.row[i] = known
		switch cell := column.valueIn(cells); {
		case cell == known:
		case cell == "" && (known == disagreement || column.differsOn > 0):
			column.unfilled = true
		case cell == "":
			cells[column.index] = known
			column.filled = true
			filled = true
		case column.differsOn == 0:
			b.row[i] = b.reconcile(column, known, cell, line)
			learned = learned || b.row[i] != known
		}
	}
	if learned {
		b.values[number-1] = b.joinedRow()
	}
	return filled
}

// reconcile returns a basket's value once a line has shown another. It does not depend on their order.
func (b *baskets) reconcile(column *sharedColumn, known, cell string, line int) (value string) {
	switch {
	case known == "":
		b.stale = true
		return cell
	case known == disagreement:
		return known
	case column.role == ofTime || input.FoldValue(cell) == input.FoldValue(known):
		b.stale = b.stale || column.filled && cell < known && column.role == ofTime
		return min(known, cell)
	}
	b.stale = b.stale || column.filled
	if column.role == ofFilter {
		column.differsOn = line
	}
	return disagreement
}

// basketNotes names the columns, so that one that is per line can be noticed.
func (s *scan) basketNotes() (notes []string) {
	var filled []string
	for _, column := range s.baskets.shared {
		header := wording.Quote(s.rows.Header[column.index])
		if column.filled {
			filled = append(filled, header)
		}
		if column.unfilled && column.role == ofFilter {
			notes = append(notes, fmt.Sprintf("no empty cell under %s is filled, since line %d differs there from another of its basket", header, column.differsOn))
		} else if column.unfilled {
			notes = append(notes, "empty cells under "+header+" are not filled in a basket whose other lines differ there")
		}
	}
	return append(notes, s.filled.Note("rows whose empty cells under "+strings.Join(filled, ", ")+" are filled from another line of their basket")...)
}

// basketAdvice is for a message about blank cells.
func (s *scan) basketAdvice() string {
	if s.Columns.Basket != nil {
		return ""
	}
	return "; if an order's cells are only on its first line, name the column of order numbers in columns.basket"
}

// orderNumberHeader is how shops head the column of order numbers, which they put first.
var orderNumberHeader = regexp.MustCompile(`(?i)^(name|id)$|^(order|invoice|receipt|basket|cart).?(id|no\.?|number|name|ref|#)?$`)

// refuseLaterLine refuses a row with no time that seems to belong to the order above, where no
// column of baskets is named. To skip it like an unpaid order would lose most of such a file.
func (s *scan) refuseLaterLine(cells []string) *wording.Mistake {
	first := s.rows.Header[0]
	if s.Columns.Basket != nil || s.timeColumns[0] == 0 || s.timedOrder == "" || cells[0] != "" && cells[0] != s.timedOrder || !orderNumberHeader.MatchString(first) {
		return nil
	}
	return s.rows.InCell(s.timeColumns[0], wording.Wrong("the cell is empty, and the row seems to be a later line of the order "+wording.Quote(s.timedOrder),
		"add basket: "+yamltree.Quote(first)+" to columns, which fills it from the order's other lines"))
}
