package orders

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// baskets numbers the orders that have several lines. Shops' exports write what the
// lines share, such as the time, only on the first, so it fills the others from that.
type baskets struct {
	// shared is the columns to fill: of the time, the replica and where.
	shared []sharedColumn
	// misfilled says that a column has proved to be per line after it was filled: read the file again.
	misfilled bool
	// numbers count from 1. firstLines has the shared cells of each basket, joined by cellBreak.
	numbers    map[string]int32
	firstLines []string
	// above is the basket of the row above.
	above        int32
	filled, none table.Tally
}

type sharedColumn struct {
	index           int
	perLine, filled bool
}

// productHeader shows a column to be per line where no basket has two values in it.
var productHeader = regexp.MustCompile(`(?i)(sku|item|product|article|variant)(\PL|id|name|code|$)|stock.?code`)

// cellBreak is a byte that decoded text never has.
const cellBreak = "\xff"

// readBasket returns the row's basket, or 0, and fills its blank cells.
func (s *scan) readBasket(cells []string) int32 {
	if s.basketColumn == table.NoColumn {
		return 0
	}
	b := &s.baskets
	name := cells[s.basketColumn]
	number, known := b.numbers[name]
	switch {
	case name == "" && b.above != 0 && s.continuesRowAbove(cells):
		number = b.above
		known = true
	case name != "" && !known:
		number = b.add(name, cells)
	}
	if known && s.fill(number, cells) {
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
		line.WriteString(cells[column.index])
		line.WriteString(cellBreak)
	}
	b.firstLines = append(b.firstLines, line.String())
	number := int32(len(b.firstLines))
	b.numbers[strings.Clone(name)] = number
	return number
}

// fill takes a later line of a basket. A value other than the first line's shows that its column
// is per line. Times are exempt, since the lines of one order may be stamped a moment apart.
func (s *scan) fill(number int32, cells []string) (changed bool) {
	b := &s.baskets
	rest := b.firstLines[number-1]
	for i := range b.shared {
		column := &b.shared[i]
		var first string
		first, rest, _ = strings.Cut(rest, cellBreak)
		switch cell := cells[column.index]; {
		case column.perLine || cell == first:
		case cell == "":
			cells[column.index] = first
			column.filled = true
			changed = true
		case !slices.Contains(s.timeColumns, column.index) && input.FoldValue(cell) != input.FoldValue(first):
			column.perLine = true
			b.misfilled = b.misfilled || column.filled
			s.perLine = append(s.perLine, column.index)
		}
	}
	return changed
}

// filledNote names the columns, so that one that is per line can be noticed.
func (s *scan) filledNote() []string {
	var headers []string
	for _, column := range s.baskets.shared {
		if column.filled {
			headers = append(headers, wording.Quote(s.rows.Header[column.index]))
		}
	}
	return s.baskets.filled.Note("rows whose empty cells under " + strings.Join(headers, ", ") + " are filled from the first line of their basket")
}

// basketAdvice is for a message about blank cells.
func (s *scan) basketAdvice() string {
	if s.Columns.Basket != nil {
		return ""
	}
	return "; if an order's cells are only on its first line, name the column of order numbers in columns.basket"
}
