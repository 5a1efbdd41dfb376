package sim

import "sort"

// lows remembers how little budget has existed since each open order arrived.
//
// It keeps only the lows that no later one matches, so both their steps and their units
// rise, and the first from some step on is the least since then. Each is added and
// dropped once. While any spend could be served it keeps none.
type lows struct {
	largest int64 // of all spends so far
	kept    []low
	trimAt  int // the length at which those from before every open order are dropped
}

type low struct{ step, units int64 }

func (w *world) noteLow(units int64) {
	l := &w.stats.lows
	for len(l.kept) > 0 && l.kept[len(l.kept)-1].units >= units {
		l.kept = l.kept[:len(l.kept)-1]
	}
	if l.kept = append(l.kept, low{w.step, units}); len(l.kept) > l.trimAt {
		oldest, searched := w.oldestOpen()
		l.kept = l.kept[:copy(l.kept, l.kept[l.firstFrom(oldest):])]
		l.trimAt = 2*len(l.kept) + searched + 64 // enough additions to pay for the next search
	}
}

func (l *lows) firstFrom(step int64) int {
	return sort.Search(len(l.kept), func(i int) bool { return l.kept[i].step >= step })
}

// leastSince returns the least that has existed from a step on, if that was too little for some spend.
func (w *world) leastSince(step int64) int64 {
	l, least := &w.stats.lows, w.ledger.existing()
	if i := l.firstFrom(step); i < len(l.kept) {
		return min(least, l.kept[i].units)
	}
	return least
}

// oldestOpen returns the step in which the oldest open order arrived, and how many places it looked in.
func (w *world) oldestOpen() (step int64, searched int) {
	step = w.step
	for i := range w.hosts {
		h := &w.hosts[i]
		for j := range h.pending.Len() {
			step = min(step, h.pending.At(j).arrivedIn)
		}
		for j := range h.unanswered {
			step = min(step, h.unanswered[j].arrivedIn)
		}
		searched += 1 + h.pending.Len() + len(h.unanswered)
	}
	for _, o := range w.clients.orders {
		if o.open {
			step = min(step, o.first.arrivedIn)
		}
	}
	return step, searched + len(w.clients.orders)
}
