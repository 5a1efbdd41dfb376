package orders

import (
	"cmp"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Why a row is skipped.
const (
	byWhere = iota
	byExcept
	byNegative
	byZero
	byDuration
	byNoOrder
	byNoAmount
	byNoTime
	byNoCounter
)

var skipReasons = [...]string{"where", "except", "negative", "zero", "past duration", "no order", "no amount", "no time", "no counter"}

// scan is the state of one pass over a file of orders.
type scan struct {
	Options
	table.Mistakes
	rows    *table.Reader
	times   timestamp.Column
	places  *placer
	baskets *baskets
	filter  *table.Filter

	timeColumns, amountColumns                 []int
	replicaColumn, counterColumn, basketColumn int
	// cellsNeeded is how long a row must be to have all those columns.
	cellsNeeded int

	// keep takes the orders in the file's order, at the file's own times.
	keep             func(Order)
	kept             int
	skipped          [len(skipReasons)]int
	earliest, latest timeCell
	doubt            *wording.Mistake
	// misreadOn is the first line that showed those above to mean something else, or 0.
	misreadOn int
	// basketAbove is that of the row above, and timedOrder the first cell of the last row with a time.
	basketAbove int32
	timedOrder  string

	noOrder, noAmount, noTime, noCounter table.Tally
	// These count the rows that fell to otherwise with no value, that have no basket, and that theirs filled.
	blankPlace, noBasket, filled table.Tally
}

type timeCell struct {
	nanos int64
	text  string
	line  int
}

// readRows stops at a few bad rows, and where the file has to be read again. With baskets it then
// goes on to learn their values, which may mend those rows.
func (s *scan) readRows() {
	for s.basketColumn != table.NoColumn || s.wantsOrders() {
		cells, mistake := s.rows.Next()
		if s.Refuse(cmp.Or(mistake, s.overflow(cells))) || cells == nil {
			return
		}
		if s.wantsOrders() {
			s.takeRow(cells)
		} else if s.rows.CheckWidth(cells, s.cellsNeeded) == nil {
			s.readBasket(cells)
		}
		if s.misreadOn == 0 && (s.times.Misread() || s.baskets.stale) {
			s.misreadOn = s.rows.Line()
		}
	}
}

func (s *scan) wantsOrders() bool { return s.misreadOn == 0 && !s.HasEnough() }

// overflow refuses to go on to the next row, if there is one, beyond a limit.
func (s *scan) overflow(next []string) *wording.Mistake {
	switch {
	case next != nil && s.EarlierOrders+s.kept == s.MaxOrders:
		return wording.Wrong(fmt.Sprintf("there are more orders than the limit of %d", s.MaxOrders), "keep fewer with where")
	case len(s.baskets.values) > s.MaxOrders:
		return wording.Wrong(fmt.Sprintf("there are more baskets than the limit of %d", s.MaxOrders), "use a part of the file")
	}
	return s.Counters.Overflow()
}

func (s *scan) takeRow(cells []string) {
	mistake := s.readRow(cells)
	if mistake != nil && s.rows.IsNoData(cells, s.timeColumns[0]) {
		s.noOrder.Add(s.rows.Line())
	} else {
		s.Refuse(mistake)
	}
}

func (s *scan) readRow(cells []string) *wording.Mistake {
	if mistake := s.rows.CheckWidth(cells, s.cellsNeeded); mistake != nil {
		return mistake
	}
	basket := s.readBasket(cells)
	if keep, mistake := s.selects(cells); !keep {
		return mistake
	}
	order, mistake := s.readAmount(cells)
	if order.Amount == 0 {
		return mistake
	}
	if order.At, mistake = s.readTime(cells); mistake != nil {
		return s.rows.InCell(s.timeColumns[0], mistake)
	}
	if s.replicaColumn != table.NoColumn {
		if order.Replica, mistake = s.places.place(cells[s.replicaColumn]); mistake != nil {
			return s.inReplicaCell(cells, mistake)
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
			s.noBasket.Add(s.rows.Line())
		}
	}
	s.keep(order)
	s.kept++
	return nil
}

// selects skips what the filter does, an order that has no time yet, and a line that is for no counter, such as a fee.
func (s *scan) selects(cells []string) (keep bool, mistake *wording.Mistake) {
	hasTime := !timestamp.IsNone(cells[s.timeColumns[0]])
	if hasTime {
		s.timedOrder = cells[0]
	}
	if keep, mistake := s.filter.Keeps(cells, s.timeColumns[0]); !keep {
		return false, mistake
	}
	hasCounter := s.counterColumn == table.NoColumn || !table.IsNoName(cells[s.counterColumn])
	switch {
	case hasTime && hasCounter:
		return true, nil
	case s.rows.IsNoData(cells, s.timeColumns[0]):
		s.noOrder.Add(s.rows.Line())
	case !hasCounter:
		s.noCounter.Add(s.rows.Line())
	default:
		s.noTime.Add(s.rows.Line())
		return false, s.refuseLaterLine(cells)
	}
	return false, nil
}

func (s *scan) inReplicaCell(cells []string, mistake *wording.Mistake) *wording.Mistake {
	if cells[s.replicaColumn] == "" {
		mistake = wording.Wrong("the cell is empty", "give such rows a replica with otherwise"+s.basketAdvice())
	}
	return s.rows.InCell(s.replicaColumn, mistake)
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
