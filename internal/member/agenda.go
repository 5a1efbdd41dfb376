package member

import (
	"container/heap"
	"time"
)

// entry puts what embeds it on an [agenda].
type entry struct {
	at    time.Duration
	place int // in the heap, counted from 1, or 0 if it is not there
}

func (e *entry) due() *entry { return e }

// agenda is a [heap.Interface] of things that are due at a time, the earliest first.
type agenda[T interface{ due() *entry }] []T

func (a agenda[T]) Len() int           { return len(a) }
func (a agenda[T]) Less(i, j int) bool { return a[i].due().at < a[j].due().at }

func (a agenda[T]) Swap(i, j int) {
	a[i], a[j] = a[j], a[i]
	a[i].due().place = i + 1
	a[j].due().place = j + 1
}

func (a *agenda[T]) Push(x any) {
	*a = append(*a, x.(T))
	x.(T).due().place = len(*a)
}

func (a *agenda[T]) Pop() any {
	last := len(*a) - 1
	x := (*a)[last]
	x.due().place = 0
	clear((*a)[last:])
	*a = (*a)[:last]
	return x
}

func (a *agenda[T]) set(x T, at time.Duration) {
	e := x.due()
	e.at = at
	if e.place == 0 {
		heap.Push(a, x)
	} else {
		heap.Fix(a, e.place-1)
	}
}

func (a *agenda[T]) cancel(x T) {
	if place := x.due().place; place != 0 {
		heap.Remove(a, place-1)
	}
}

func (a agenda[T]) next() time.Duration {
	if len(a) == 0 {
		return Never
	}
	return a[0].due().at
}

func (a *agenda[T]) takeNext() T { return heap.Pop(a).(T) }
