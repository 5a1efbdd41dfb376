// Package stock reads the first values of counters from a table with one in each row.
package stock

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/table"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/yamltree"
)

// Options is what the scenario says about the file, and its limits.
type Options struct {
	// File is the file's name in messages.
	File     string
	Columns  Columns
	Encoding input.Encoding
	Amounts  table.Amounts
	Counters table.Counters
	MaxBytes int64
}

// Columns has the header of each column to read.
type Columns struct{ Counter, Amount *yamltree.Node }

// File is what a file holds.
type File struct {
	// Units has the sum of the rows of each of Counters.
	Counters          input.Index
	Units             []int64
	RowsKept, Skipped int
	Notes             []string
}

type scan struct {
	Options
	File
	rows            *table.Reader
	counter, amount int
}

// Read returns the file, or else nil and its first mistakes.
func Read(path string, options Options) (*File, table.Mistakes) {
	var mistakes table.Mistakes
	file, mistake := input.Open(path, options.MaxBytes)
	if mistakes.Refuse(mistake) {
		return nil, mistakes
	}
	defer func() { _ = file.Close() }()
	rows, mistake := table.New(options.Encoding.Decode(file), table.Naming(options.Columns.Counter.Text, options.Columns.Amount.Text))
	if mistakes.Refuse(mistake) {
		return nil, mistakes
	}
	s := scan{Options: options, rows: rows}
	s.counter, s.amount = mistakes.Column(rows, s.Columns.Counter, options.File), mistakes.Column(rows, s.Columns.Amount, options.File)
	s.Amounts.Decimal = rows.Mark(s.Amounts.Decimal)
	if mistakes.Failed() || mistakes.Refuse(s.readRows()) {
		return nil, mistakes
	}
	s.File.Counters, s.Notes = s.Options.Counters.Index, s.Options.Counters.Notes()
	if repeats := s.RowsKept - len(s.Units); repeats > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("rows that repeat a counter, and add to its stock: %d", repeats))
	}
	return &s.File, mistakes
}

func (s *scan) readRows() *input.Mistake {
	for {
		cells, mistake := s.rows.Next()
		switch {
		case mistake != nil:
			return mistake
		case cells == nil && s.RowsKept == 0:
			return input.Wrong("the table holds no stock", "check that this is the right file")
		case cells == nil:
			return nil
		}
		if mistake := s.readRow(cells); mistake != nil {
			return mistake
		}
	}
}

func (s *scan) readRow(cells []string) *input.Mistake {
	if mistake := s.rows.CheckWidth(cells, max(s.counter, s.amount)+1); mistake != nil {
		return mistake
	}
	units, mistake := s.Amounts.Read(cells[s.amount])
	if mistake != nil {
		return s.rows.InCell(s.amount, mistake)
	}
	counter, mistake := s.Options.Counters.Read(cells[s.counter])
	if mistake == nil {
		mistake = s.Options.Counters.Overflow()
	}
	if mistake != nil {
		return s.rows.InCell(s.counter, mistake)
	}
	if int(counter) == len(s.Units) {
		s.Units = append(s.Units, 0)
	}
	if s.Units[counter] += units; max(s.Units[counter], -s.Units[counter]) > s.Amounts.Max {
		return s.rows.InCell(s.amount, input.Wrong(fmt.Sprintf("the rows of %s add up to more than the limit of %d",
			wording.Quote(cells[s.counter]), s.Amounts.Max), "count in larger units"))
	}
	s.RowsKept++
	return nil
}
