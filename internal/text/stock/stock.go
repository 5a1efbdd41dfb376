// Package stock reads the first values of counters from a table with one in each row.
package stock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// Options is what the scenario says about the file, and its limits.
type Options struct {
	table.Source
	Columns   Columns
	Selection table.Selection
	Amounts   table.Amounts
	Counters  table.Counters
}

// Columns has the header of each column to read. Those of Amount add up.
type Columns struct {
	Counter *yamltree.Node
	Amount  []*yamltree.Node
}

// File is what a file holds.
type File struct {
	// Units has the sum of the rows of each of Counters.
	Counters input.Index
	Units    []int64
	// The rows that were kept, that the selection skips, that have no amount, that name no counter, and that are no stock.
	Kept, ByWhere, ByExcept, NoAmount, NoCounter, NoStock int
	Notes                                                 []string
}

// notStocked is what Shopify writes for a place that does not carry a product.
const notStocked = "not stocked"

type scan struct {
	Options
	table.Mistakes
	rows    *table.Reader
	counter int
	amounts []int
	filter  *table.Filter
	// cellsNeeded is how long a row must be to have all that are read.
	cellsNeeded int

	units                                 []int64
	repeats, noAmount, noCounter, noStock table.Tally
}

// Read returns the file, or else nil and its first few mistakes.
func Read(path string, options Options) (*File, table.Mistakes) {
	s := scan{Options: options}
	headers := slices.Concat(table.Headers(s.Columns.Amount...), table.Headers(s.Columns.Counter), s.Selection.Headers())
	s.Refuse(s.Scan(path, headers, s.readRows))
	if !s.Failed() && len(s.units) == 0 {
		empty := wording.Wrong("the table holds no stock", "check that this is the right file, and the right columns of counters and amounts")
		s.Refuse(cmp.Or(s.filter.NoneLeft("stock"), empty))
	}
	if s.Failed() {
		return nil, s.Mistakes
	}
	return &File{
		Counters: s.Counters.Index, Units: s.units, Kept: len(s.units) + s.repeats.Rows,
		ByWhere: s.filter.ByWhere, ByExcept: s.filter.ByExcept, NoAmount: s.noAmount.Rows, NoCounter: s.noCounter.Rows, NoStock: s.noStock.Rows,
		Notes: slices.Concat(s.repeats.Note("rows that repeat a counter, and add to its stock"), s.noAmount.Note(table.NoAmount),
			s.noCounter.Note(s.rows.BlankUnder(s.counter)+", which are skipped"), s.noStock.Note(table.NoData),
			s.filter.Notes(""), s.Amounts.Notes(), s.Counters.Notes(), s.rows.Notes()),
	}, s.Mistakes
}

func (s *scan) readRows(rows *table.Reader) {
	s.rows = rows
	s.counter = s.findColumn(s.Columns.Counter)
	for _, name := range s.Columns.Amount {
		s.amounts = append(s.amounts, s.findColumn(name))
	}
	s.filter = table.NewFilter(rows, s.Selection, s.findColumn)
	s.filter.CompareAsNames(s.counter, s.Counters.Key)
	for !s.HasEnough() {
		cells, mistake := rows.Next()
		if s.Refuse(mistake) || cells == nil {
			return
		}
		mistake = s.readRow(cells)
		if mistake != nil && s.isNoStock(cells) {
			s.noStock.Add(rows.Line())
		} else {
			s.Refuse(mistake)
		}
		if s.Refuse(s.Counters.Overflow()) {
			return
		}
	}
}

func (s *scan) findColumn(name *yamltree.Node) int {
	column := s.Column(s.rows, name, s.File)
	s.cellsNeeded = max(s.cellsNeeded, column+1)
	return column
}

func (s *scan) isNoStock(cells []string) bool { return s.rows.IsNoData(cells, s.counter) }

func (s *scan) readRow(cells []string) *wording.Mistake {
	if mistake := s.rows.CheckWidth(cells, s.cellsNeeded); mistake != nil {
		return mistake
	}
	if keep, mistake := s.filter.Keeps(cells, s.counter); !keep {
		return mistake
	}
	if table.IsNoName(cells[s.counter]) {
		if s.isNoStock(cells) {
			s.noStock.Add(s.rows.Line())
		} else {
			s.noCounter.Add(s.rows.Line())
		}
		return nil
	}
	for _, column := range s.amounts {
		if strings.EqualFold(cells[column], notStocked) {
			cells[column] = "0"
		}
	}
	units, given, mistake := s.Amounts.Sum(s.rows, cells, s.amounts)
	switch {
	case mistake != nil:
		return mistake
	case table.IsTotal(cells[s.counter]):
		s.noStock.Add(s.rows.Line())
		return nil
	case !given:
		s.noAmount.Add(s.rows.Line())
		return nil
	}
	counter, mistake := s.Counters.Read(cells[s.counter])
	switch {
	case mistake != nil:
		return s.rows.InCell(s.counter, mistake)
	case int(counter) == len(s.units):
		s.units = append(s.units, units)
		return nil
	}
	s.repeats.Add(s.rows.Line())
	s.units[counter] += units
	if max(s.units[counter], -s.units[counter]) > s.Amounts.Max {
		return s.rows.InCell(s.counter, wording.Wrong(fmt.Sprintf("the rows of %s add up to more than the limit of %d",
			wording.Quote(cells[s.counter]), s.Amounts.Max), "count in larger units"))
	}
	return nil
}
