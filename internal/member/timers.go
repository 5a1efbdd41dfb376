package member

import (
	"container/heap"
	"time"
)

// timer is a process's latest. A replica heeds no earlier one.
type timer struct {
	at    time.Duration
	id    uint64
	place int // in the heap, counted from 1, or 0 if it is not set
}

// timers is a [heap.Interface] of the processes whose timer is set, the earliest first.
type timers []*process

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].timer.at < t[j].timer.at }

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].timer.place = i + 1
	t[j].timer.place = j + 1
}

func (t *timers) Push(x any) {
	p := x.(*process)
	*t = append(*t, p)
	p.timer.place = len(*t)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	p := (*t)[last]
	p.timer.place = 0
	(*t)[last] = nil
	*t = (*t)[:last]
	return p
}

func (t *timers) set(p *process, at time.Duration, id uint64) {
	p.timer.at = at
	p.timer.id = id
	if p.timer.place == 0 {
		heap.Push(t, p)
	} else {
		heap.Fix(t, p.timer.place-1)
	}
}

func (t *timers) cancel(p *process) {
	if p.timer.place != 0 {
		heap.Remove(t, p.timer.place-1)
	}
}

func (t timers) next() time.Duration {
	if len(t) == 0 {
		return Never
	}
	return t[0].timer.at
}
