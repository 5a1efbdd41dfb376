// Package orders reads recorded demand from a table with one order in each row.
package orders

import (
	"os"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// Options is what the scenario says about the file, and its limits.
type Options struct {
	table.Source
	Columns   Columns
	Selection table.Selection
	Negative  Negative
	Times     timestamp.Style
	Zone      *time.Location
	Amounts   table.Amounts
	Counters  table.Counters
	// A cell of the replica column is looked up in Map or, if that is nil, in Replicas and
	// Labels; any other goes to Otherwise. With no such column, rows are spread by Weights, or evenly.
	Replicas  []string
	Labels    input.Labels
	Map       []yamltree.Named[int]
	Otherwise *int
	Weights   []int64
	// Duration, if set, drops the orders that come later.
	Duration *time.Duration
	// MaxOrders includes the EarlierOrders of other files.
	MaxOrders, EarlierOrders int
	MaxSpan                  time.Duration
}

// Columns has the header of each column to read. All but Time may be nil. Those of Amount add up.
type Columns struct {
	Time, Amount             []*yamltree.Node
	Replica, Counter, Basket *yamltree.Node
}

// Negative is what becomes of a row whose amount is below zero.
type Negative uint8

// The choices.
const (
	RefuseNegative Negative = iota
	DepositNegative
	SkipNegative
)

// Order is one row that was kept. The caller has a type of its own with these fields,
// which [Read] fills directly, since a copy of millions would take as much memory again.
type Order = struct {
	At      time.Duration
	Amount  int64
	Replica int32
	Deposit bool
	Hold    uint8
	Counter int32
	Basket  int32
}

// File is what a file holds.
type File[O ~Order] struct {
	// Orders is in order of time.
	Orders []O
	// Start is the earliest time cell, and Origin its value in nanoseconds.
	Start  string
	Origin int64
	// Date is what Start was read as, if it is a date.
	Date time.Time
	// Skipped counts rows by reason, and Otherwise by the value that fell to it.
	Skipped, Otherwise []Count
	Notes              []string
	// Counters has the names that the orders index, and Baskets is their highest basket.
	Counters []string
	Baskets  int32
}

// Count is how many rows have something in common.
type Count struct {
	Value string
	Rows  int
}

// Rows is a file that has been read, and has yet to be given its place in the run.
type Rows[O ~Order] struct {
	scan   *scan
	orders []O
}

// Len counts the orders, of which there is at least one.
func (r *Rows[O]) Len() int { return len(r.orders) }

// Date returns that of the earliest order, or zero if the times are no dates.
func (r *Rows[O]) Date() time.Time {
	date, _ := r.scan.times.Date(r.scan.earliest.nanos)
	return date
}

// LacksZone reports that the times have several offsets, and that no zone was given.
func (r *Rows[O]) LacksZone() bool { return r.scan.times.LacksZone() }

// Read returns the rows, or else nil and their first few mistakes.
func Read[O ~Order](path string, options Options) (*Rows[O], table.Mistakes) {
	var orders []O
	keep := func(order Order) { orders = append(orders, O(order)) }
	s := scanFile(path, options, nil, keep)
	for s.misreadOn > 0 {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			s.Refuse(wording.Wrong("this row changes how those above are read, and a pipe cannot be read again", "save it as a file").At(s.misreadOn, 0))
			break
		}
		if s.times.Misread() {
			options.Times = s.times.Style
		}
		s.baskets.rewind()
		orders = orders[:0]
		s = scanFile(path, options, s.baskets, keep)
	}
	if s.Failed() || s.Refuse(s.checkWhole()) {
		return nil, s.Mistakes
	}
	return &Rows[O]{s, orders}, table.Mistakes{}
}

// scanFile reads the rows once. known is what earlier passes have learned, if there were any.
func scanFile(path string, options Options, known *baskets, keep func(Order)) *scan {
	s := &scan{Options: options, places: newPlacer(&options), baskets: known, keep: keep}
	s.Refuse(s.Scan(path, s.headers(), func(rows *table.Reader) {
		s.times = timestamp.Column{Style: s.Times, Zone: s.Zone, Mark: rows.Mark(s.Amounts.Decimal)}
		s.rows = rows
		s.findColumns()
		if !s.Failed() {
			s.readRows()
		}
	}))
	return s
}
