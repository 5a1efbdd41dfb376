package ledger

import "sort"

// Lows remembers how little budget has existed since each open order arrived.
//
// It keeps only the lows that no later one matches, so both their steps and their units
// rise, and the first from some step on is the least since then. Each is added and
// dropped once.
type Lows struct {
	kept   []low
	trimAt int // the length beyond which it is long
}

type low struct{ step, units int64 }

// Add enters the budget that exists after a step.
func (l *Lows) Add(step, units int64) {
	for len(l.kept) > 0 && l.kept[len(l.kept)-1].units >= units {
		l.kept = l.kept[:len(l.kept)-1]
	}
	l.kept = append(l.kept, low{step, units})
}

// Long reports that it is worth finding out which lows are still needed.
func (l *Lows) Long() bool { return len(l.kept) > l.trimAt }

// ForgetBefore drops the lows before a step. cost is how many places were searched to find that.
func (l *Lows) ForgetBefore(step int64, cost int) {
	l.kept = append(l.kept[:0], l.kept[l.firstFrom(step):]...)
	l.trimAt = 2*len(l.kept) + cost + 64 // enough additions to pay for the next search
}

// Since returns the least of what exists now and all that was added from a step on.
func (l *Lows) Since(step, existing int64) int64 {
	if i := l.firstFrom(step); i < len(l.kept) {
		return min(existing, l.kept[i].units)
	}
	return existing
}

func (l *Lows) firstFrom(step int64) int {
	return sort.Search(len(l.kept), func(i int) bool { return l.kept[i].step >= step })
}
