package orders

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// checkWhole finds what only the end of the file shows.
func (s *scan) checkWhole() *wording.Mistake {
	switch {
	case s.times.InDoubt():
		return s.doubt
	case s.kept == 0 && s.noTime.Rows > 0:
		return wording.Wrong("no order has a time under "+wording.Quote(s.rows.Header[s.timeColumns[0]]), "name another column in columns.time")
	case s.kept == 0 && s.noCounter.Rows > 0:
		return wording.Wrong("no order names a counter under "+wording.Quote(s.rows.Header[s.counterColumn]), "name another column in columns.counter")
	case s.kept == 0:
		return cmp.Or(s.filter.NoneLeft("order"), wording.Wrong("the table holds no order", "check that this is the right file and column of amounts"))
	case uint64(s.latest.nanos-s.earliest.nanos) > uint64(s.MaxSpan):
		return wording.Wrong(fmt.Sprintf("%s is more than the limit of %s before %s on line %d",
			wording.Quote(s.earliest.text), quantity.FormatDuration(s.MaxSpan), wording.Quote(s.latest.text), s.latest.line),
			"correct one of the two rows, or skip it with except").At(s.earliest.line, 0)
	}
	return nil
}

// Finish starts the orders at a time, ends them at the duration, and gives each a replica. It may be called once.
func (r *Rows[O]) Finish(start time.Duration) *File[O] {
	s, orders := r.scan, r.orders
	for i := range orders {
		order := Order(orders[i])
		order.At = order.At - time.Duration(s.earliest.nanos) + start
		orders[i] = O(order)
	}
	orders = Sort(orders)
	if s.Duration != nil {
		kept := sort.Search(len(orders), func(i int) bool { return Order(orders[i]).At > *s.Duration })
		s.skipped[byDuration] = len(orders) - kept
		orders = orders[:kept]
	}
	if s.Columns.Replica == nil && s.Weights == nil {
		spread(orders, slices.Repeat([]int64{1}, len(s.Replicas)))
	} else if s.Columns.Replica == nil {
		spread(orders, s.Weights)
	}
	f := &File[O]{Orders: orders, Start: s.earliest.text, Origin: s.earliest.nanos, Otherwise: s.places.unmappedCounts(), Notes: s.notes()}
	f.Date = r.Date()
	f.Counters, f.Baskets = renumber(s, orders)
	s.skipped[byWhere] = s.filter.ByWhere
	s.skipped[byExcept] = s.filter.ByExcept
	s.skipped[byNoOrder] = s.noOrder.Rows
	s.skipped[byNoAmount] = s.noAmount.Rows
	s.skipped[byNoTime] = s.noTime.Rows
	s.skipped[byNoCounter] = s.noCounter.Rows
	for reason, rows := range s.skipped {
		if rows > 0 {
			f.Skipped = append(f.Skipped, Count{skipReasons[reason], rows})
		}
	}
	return f
}

func (s *scan) notes() (notes []string) {
	if rows := s.skipped[byDuration]; rows > 0 {
		notes = append(notes, fmt.Sprintf("rows past the duration of %s, which are dropped: %d", quantity.FormatDuration(*s.Duration), rows))
	}
	if s.Columns.Amount == nil {
		notes = append(notes, "columns names no amount, so each row spends 1")
	}
	if s.Columns.Replica == nil && s.Weights == nil && len(s.Replicas) > 1 {
		notes = append(notes, "columns names no replica, so the rows are spread evenly")
	}
	notes = slices.Concat(notes, s.noOrder.Note(table.NoData), s.noAmount.Note(table.NoAmount), s.Amounts.Notes(), s.blankNotes(), s.rows.Notes())
	if unused := s.places.unusedKeys(); len(unused) > 0 {
		notes = append(notes, "no row has these values of map: "+wording.List(unused))
	}
	return slices.Concat(notes, s.filter.Notes(s.basketAdvice()), s.times.Notes(), s.Counters.Notes())
}

func (s *scan) blankNotes() (notes []string) {
	blankIn := func(column int, rows table.Tally, fate, advice string) {
		if rows.Rows > 0 {
			notes = append(notes, rows.Advise(s.rows.BlankUnder(column)+", which "+fate, advice)...)
		}
	}
	blankIn(s.timeColumns[0], s.noTime, "are skipped", s.basketAdvice())
	blankIn(s.counterColumn, s.noCounter, "are skipped", "")
	blankIn(s.replicaColumn, s.blankPlace, "go to otherwise", s.basketAdvice())
	blankIn(s.basketColumn, s.noBasket, "are in no basket", "")
	return append(notes, s.basketNotes()...)
}
