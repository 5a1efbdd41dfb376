package orders

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/table"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/timestamp"
)

// Why a row is skipped.
const (
	byWhere = iota
	byNegative
	byZero
	byDuration
	byNoOrder
)

var skipReasons = [...]string{"where", "negative", "zero", "past duration", "no order"}

// scan is the state of one pass over a file of orders.
type scan struct {
	Options
	table.Mistakes
	rows    *table.Reader
	times   timestamp.Column
	places  *placer
	baskets input.Index

	timeColumns                 []int
	amountColumn, replicaColumn int
	counterColumn, basketColumn int
	filters                     []filter
	// cellsNeeded is how long a row must be to have all those columns.
	cellsNeeded int

	// keep takes the orders in the file's order, at the file's own times.
	keep             func(Order)
	kept             int
	skipped          [len(skipReasons)]int
	earliest, latest timeCell
	doubt            *input.Mistake
	firstFiltered    string
	firstNoOrder     int // its line
}

type timeCell struct {
	nanos int64
	text  string
	line  int
}

// readRows stops early at a few bad rows, since the rest are likely the same, and
// where the dates have to be read again.
func (s *scan) readRows() {
	const enoughBadRows = 5
	for badRows := 0; badRows < enoughBadRows && !s.times.Misread(); {
		cells, mistake := s.rows.Next()
		if cells != nil && s.EarlierOrders+s.kept == s.MaxOrders {
			mistake = input.Wrong(fmt.Sprintf("there are more orders than the limit of %d", s.MaxOrders), "keep fewer with where")
		}
		if s.Refuse(mistake) || s.Refuse(s.Counters.Overflow()) || cells == nil {
			return
		}
		switch mistake := s.readRow(cells); {
		case mistake == nil:
		case !s.rows.IsNoData(cells, s.timeColumns[0]):
			s.Refuse(mistake)
			badRows++
		default:
			if s.skipped[byNoOrder]++; s.firstNoOrder == 0 {
				s.firstNoOrder, _ = s.rows.Place(0)
			}
		}
	}
}

func (s *scan) readRow(cells []string) *input.Mistake {
	if mistake := s.rows.CheckWidth(cells, s.cellsNeeded); mistake != nil {
		return mistake
	}
	if keep, mistake := s.filter(cells); !keep {
		return mistake
	}
	order, mistake := s.readAmount(cells)
	if mistake != nil {
		return s.rows.InCell(s.amountColumn, mistake)
	}
	if order.Amount == 0 {
		return nil
	}
	if order.At, mistake = s.readTime(cells); mistake != nil {
		return s.rows.InCell(s.timeColumns[0], mistake)
	}
	if s.replicaColumn != table.NoColumn {
		if order.Replica, mistake = s.places.place(cells[s.replicaColumn]); mistake != nil {
			return s.rows.InCell(s.replicaColumn, mistake)
		}
	}
	if s.counterColumn != table.NoColumn {
		if order.Counter, mistake = s.Counters.Read(cells[s.counterColumn]); mistake != nil {
			return s.rows.InCell(s.counterColumn, mistake)
		}
	}
	if s.basketColumn != table.NoColumn && cells[s.basketColumn] != "" && !order.Deposit {
		order.Basket = 1 + s.baskets.Add(cells[s.basketColumn])
	}
	s.keep(order)
	s.kept++
	return nil
}

// readAmount returns an order of no amount for a row that is skipped.
func (s *scan) readAmount(cells []string) (Order, *input.Mistake) {
	if s.amountColumn == table.NoColumn {
		return Order{Amount: 1}, nil
	}
	text := cells[s.amountColumn]
	amount, mistake := s.Amounts.Read(text)
	switch {
	case mistake != nil:
	case amount > 0:
		return Order{Amount: amount}, nil
	case amount == 0:
		s.skipped[byZero]++
	case s.Negative == DepositNegative:
		return Order{Amount: -amount, Deposit: true}, nil
	case s.Negative == SkipNegative:
		s.skipped[byNegative]++
	default:
		mistake = input.Wrong(wording.Quote(text)+" is negative", "add negative: deposit to put such units back, or negative: skip")
	}
	return Order{}, mistake
}

func (s *scan) readTime(cells []string) (time.Duration, *input.Mistake) {
	text := cells[s.timeColumns[0]]
	for _, column := range s.timeColumns[1:] {
		text += " " + cells[column]
	}
	nanos, mistake := s.times.Read(text)
	if mistake != nil {
		return 0, mistake
	}
	if s.doubt == nil && s.times.InDoubt() {
		s.doubt = s.rows.InCell(s.timeColumns[0], s.times.Doubt(text))
	}
	line, _ := s.rows.Place(s.timeColumns[0])
	if s.kept == 0 || nanos < s.earliest.nanos {
		s.earliest = timeCell{nanos, text, line}
	}
	if s.kept == 0 || nanos > s.latest.nanos {
		s.latest = timeCell{nanos, text, line}
	}
	return time.Duration(nanos), nil
}
