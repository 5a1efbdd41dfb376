package orders

import (
	"slices"
	"strings"
	"unicode"

	"github.com/escrowsim/escrowsim/sim/scenario/internal/table"
)

// baskets numbers the orders that have several lines. Shops' exports write what the
// lines share, such as the time, only on the first, so it fills the others from that.
type baskets struct {
	// shared is the columns to fill: of the time, the replica and where.
	shared []int
	// numbers count from 1. firstLines has the shared cells of each basket, joined by cellBreak.
	numbers    map[string]int32
	firstLines []string
	// above is the basket of the row above.
	above        int32
	filled, none table.Tally
}

// cellBreak is a byte that decoded text never has.
const cellBreak = "\xff"

// readBasket returns the row's basket, or 0, and fills its blank cells.
func (s *scan) readBasket(cells []string) int32 {
	if s.basketColumn == table.NoColumn {
		return 0
	}
	b, name := &s.baskets, cells[s.basketColumn]
	number, known := b.numbers[name]
	switch {
	case name == "" && b.above != 0 && s.continuesRowAbove(cells):
		number, known = b.above, true
	case name != "" && !known:
		number = b.add(name, cells)
	}
	if known && slices.ContainsFunc(b.shared, func(column int) bool { return cells[column] == "" }) && b.fill(number, cells) {
		b.filled.Add(s.rows.Line())
	}
	b.above = number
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
	var line strings.Builder
	for _, column := range b.shared {
		line.WriteString(cells[column])
		line.WriteString(cellBreak)
	}
	b.firstLines = append(b.firstLines, line.String())
	number := int32(len(b.firstLines))
	b.numbers[strings.Clone(name)] = number
	return number
}

func (b *baskets) fill(number int32, cells []string) (changed bool) {
	rest := b.firstLines[number-1]
	for _, column := range b.shared {
		var first string
		if first, rest, _ = strings.Cut(rest, cellBreak); cells[column] == "" && first != "" {
			cells[column], changed = first, true
		}
	}
	return changed
}

// basketAdvice is for a message about blank cells.
func (s *scan) basketAdvice() string {
	if s.Columns.Basket != nil {
		return ""
	}
	return "; if an order's cells are only on its first line, name the column of order numbers in columns.basket"
}
