package member

import (
	"cmp"
	"errors"
	"slices"
)

// basket is how far a sale of several lines has come. It takes them one by one, in order of counter, and parks each
// as a hold that a crash gives back. Since all baskets take the same order, no two can each hold what the other
// waits for. While one line waits for budget, those after it fetch theirs too, but keep none of it.
type basket struct {
	turns      []int // the lines, in that order
	parked     []*hold
	hasFetched bool
}

func (b *basket) parkedOf(id counterID) (units int64) {
	for _, h := range b.parked {
		if h.Counter == id.name && h.counter() == id {
			units += h.Taken
		}
	}
	return units
}

func compareCounters(a, b *Request) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Period, b.Period))
}

func (s *sales) beginBasket(sale *sale) {
	lines := sale.request.Lines
	for i := range lines {
		sale.turns = append(sale.turns, i)
	}
	slices.SortStableFunc(sale.turns, func(a, b int) int { return compareCounters(&lines[a], &lines[b]) })
	s.takeNextLine(sale)
}

func (s *sales) takeNextLine(sale *sale) {
	lines := sale.request.Lines
	if len(sale.parked) == len(lines) {
		s.completeBasket(sale)
		return
	}
	next := sale.turns[len(sale.parked)]
	if sale.orders[next] == nil {
		s.place(sale, next, &lines[next], lines[next].Amount, new(placed))
	}
	if !sale.orders[next].hasEnded && !sale.hasFetched {
		sale.hasFetched = true
		s.fetchAhead(sale)
	}
}

func (s *sales) fetchAhead(sale *sale) {
	lines := sale.request.Lines
	for turn := len(sale.parked) + 1; turn < len(lines); turn++ {
		index := sale.turns[turn]
		line := &lines[index]
		isRepeated := compareCounters(line, &lines[sale.turns[turn-1]]) == 0
		if !isRepeated && line.Period == 0 && s.counters.withinReach(counterID{name: line.Name}, 0, 0) < line.Amount {
			s.place(sale, index, line, line.Amount, new(placed))
		}
	}
}

func (s *sales) hearLine(sale *sale, o *placed) {
	isInTurn := o.line == sale.turns[len(sale.parked)]
	switch {
	case o.err == nil && isInTurn:
		sale.parked = append(sale.parked, s.holds.park(o.id, o.units))
		s.takeNextLine(sale)
	case o.err == nil:
		s.counters.giveBack(o.id, o.units)
	case isInTurn || errors.Is(o.err, ErrSoldOut):
		sale.request.Line = o.line + 1
		s.end(sale, o.err)
	}
}

func (s *sales) completeBasket(sale *sale) {
	for turn, h := range sale.parked {
		s.holds.unpark(h)
		s.keep(&sale.request.Lines[sale.turns[turn]], h.counter(), h.Taken)
	}
	sale.parked = nil
	s.end(sale, nil)
}

func (s *sales) releaseParked(sale *sale) {
	for _, h := range sale.parked {
		s.holds.unpark(h)
		s.counters.giveBack(h.counter(), h.Taken)
	}
	sale.parked = nil
}
