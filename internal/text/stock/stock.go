// Package stock reads the first values of counters from a table with one in each row.
package stock

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// Options is what the scenario says about the file, and its limits.
type Options struct {
	table.Source
	Columns  Columns
	Amounts  table.Amounts
	Counters table.Counters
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
	// The rows that were kept, that have no amount, that name no counter, and that are no stock.
	Kept, NoAmount, NoCounter, NoStock int
	Notes                              []string
}

type scan struct {
	Options
	table.Mistakes
	rows    *table.Reader
	counter int
	amounts []int

	units                                 []int64
	repeats, noAmount, noCounter, noStock table.Tally
}

// Read returns the file, or else nil and its first few mistakes.
func Read(path string, options Options) (*File, table.Mistakes) {
	s := scan{Options: options}
	s.Refuse(s.Scan(path, append(table.Headers(s.Columns.Amount...), s.Columns.Counter.Text), s.readRows))
	if !s.Failed() && len(s.units) == 0 {
		s.Refuse(wording.Wrong("the table holds no stock", "check that this is the right file, and the right columns of counters and amounts"))
	}
	if s.Failed() {
		return nil, s.Mistakes
	}
	return &File{
		Counters: s.Counters.Index, Units: s.units, Kept: len(s.units) + s.repeats.Rows,
		NoAmount: s.noAmount.Rows, NoCounter: s.noCounter.Rows, NoStock: s.noStock.Rows,
		Notes: slices.Concat(s.repeats.Note("rows that repeat a counter, and add to its stock"), s.noAmount.Note(table.NoAmount),
			s.noCounter.Note(s.rows.BlankUnder(s.counter)+", which are skipped"), s.noStock.Note(table.NoData),
			s.Amounts.Notes(), s.Counters.Notes(), s.rows.Notes()),
	}, s.Mistakes
}

func (s *scan) readRows(rows *table.Reader) {
	s.counter = s.Column(rows, s.Columns.Counter, s.File)
	s.rows = rows
	for _, name := range s.Columns.Amount {
		s.amounts = append(s.amounts, s.Column(rows, name, s.File))
	}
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

func (s *scan) isNoStock(cells []string) bool { return s.rows.IsNoData(cells, s.counter) }

func (s *scan) readRow(cells []string) *wording.Mistake {
	if mistake := s.rows.CheckWidth(cells, max(s.counter, slices.Max(s.amounts))+1); mistake != nil {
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
