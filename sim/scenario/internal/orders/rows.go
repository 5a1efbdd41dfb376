package orders

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Why a row is skipped.
const (
	byWhere = iota
	byNegative
	byZero
	byDuration
	byNoOrder
	byNoAmount
)

var skipReasons = [...]string{"where", "negative", "zero", "past duration", "no order", "no amount"}

// scan is the state of one pass over a file of orders.
type scan struct {
	Options
	table.Mistakes
	rows    *table.Reader
	times   timestamp.Column
	places  *placer
	baskets baskets

	timeColumns, amountColumns                 []int
	replicaColumn, counterColumn, basketColumn int
	filters                                    []filter
	// cellsNeeded is how long a row must be to have all those columns.
	cellsNeeded int

	// keep takes the orders in the file's order, at the file's own times.
	keep              func(Order)
	kept              int
	skipped           [len(skipReasons)]int
	earliest, latest  timeCell
	doubt             *wording.Mistake
	firstFiltered     string
	noOrder, noAmount table.Tally
	// blankPlace counts the rows that fell to otherwise with no value.
	blankPlace table.Tally
}

type timeCell struct {
	nanos int64
	text  string
	line  int
}

// readRows stops early at a few bad rows, since the rest are likely the same, and
// where the file has to be read again.
func (s *scan) readRows() {
	const enoughBadRows = 5
	for badRows := 0; badRows < enoughBadRows && !s.misread(); {
		cells, mistake := s.rows.Next()
		if cells != nil && s.EarlierOrders+s.kept == s.MaxOrders {
			mistake = wording.Wrong(fmt.Sprintf("there are more orders than the limit of %d", s.MaxOrders), "keep fewer with where")
		}
		if len(s.baskets.firstLines) > s.MaxOrders {
			mistake = wording.Wrong(fmt.Sprintf("there are more baskets than the limit of %d", s.MaxOrders), "use a part of the file")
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
			s.noOrder.Add(s.rows.Line())
		}
	}
}

// misread reports that a row has shown those above to mean something else.
func (s *scan) misread() bool { return s.times.Misread() || s.baskets.misfilled }

func (s *scan) readRow(cells []string) *wording.Mistake {
	if mistake := s.rows.CheckWidth(cells, s.cellsNeeded); mistake != nil {
		return mistake
	}
	basket := s.readBasket(cells)
	if keep, mistake := s.filter(cells); !keep {
		return mistake
	}
	order, mistake := s.readAmount(cells)
	if order.Amount == 0 {
		return mistake
	}
	if order.At, mistake = s.readTime(cells); mistake != nil {
		return s.inSharedCell(cells, s.timeColumns[0], mistake)
	}
	if s.replicaColumn != table.NoColumn {
		if order.Replica, mistake = s.places.place(cells[s.replicaColumn]); mistake != nil {
			return s.inSharedCell(cells, s.replicaColumn, mistake)
		}
		if cells[s.replicaColumn] == "" && s.places.isBlankUnmapped() {
			s.blankPlace.Add(s.rows.Line())
		}
	}
	if s.counterColumn != table.NoColumn {
		if order.Counter, mistake = s.Counters.Read(cells[s.counterColumn]); mistake != nil {
			return s.rows.InCell(s.counterColumn, mistake)
		}
	}
	if s.basketColumn != table.NoColumn && !order.Deposit {
		order.Basket = basket
		if basket == 0 {
			s.baskets.none.Add(s.rows.Line())
		}
	}
	s.keep(order)
	s.kept++
	return nil
}

// inSharedCell places a mistake at a cell that the lines of a basket share.
func (s *scan) inSharedCell(cells []string, column int, mistake *wording.Mistake) *wording.Mistake {
	if cells[column] == "" {
		mistake = wording.Wrong("the cell is empty", "fill it, or remove the row"+s.basketAdvice())
		if column == s.replicaColumn {
			mistake.Remedy = "give such rows a replica with otherwise" + s.basketAdvice()
		}
	}
	return s.rows.InCell(column, mistake)
}

// readAmount returns an order of no amount for a row that is skipped, or has a mistake.
func (s *scan) readAmount(cells []string) (Order, *wording.Mistake) {
	if s.amountColumns == nil {
		return Order{Amount: 1}, nil
	}
	amount, given, mistake := s.Amounts.Sum(s.rows, cells, s.amountColumns)
	switch {
	case mistake != nil:
	case !given && s.rows.IsNoData(cells, s.timeColumns[0]):
		s.noOrder.Add(s.rows.Line())
	case !given:
		s.noAmount.Add(s.rows.Line())
	case amount > 0:
		return Order{Amount: amount}, nil
	case amount == 0:
		s.skipped[byZero]++
	case s.Negative == DepositNegative:
		return Order{Amount: -amount, Deposit: true}, nil
	case s.Negative == SkipNegative:
		s.skipped[byNegative]++
	default:
		what := wording.Quote(cells[s.amountColumns[0]])
		if len(s.amountColumns) > 1 {
			what = "the sum that starts at " + what
		}
		mistake = s.rows.InCell(s.amountColumns[0], wording.Wrong(what+" is negative", "add negative: deposit to put such units back, or negative: skip"))
	}
	return Order{}, mistake
}

func (s *scan) readTime(cells []string) (time.Duration, *wording.Mistake) {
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
