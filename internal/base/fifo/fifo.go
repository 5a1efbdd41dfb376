// Package fifo is a queue that stops allocating once it has been long enough.
package fifo

// Queue is a ring buffer. The zero Queue is empty.
type Queue[T any] struct {
	ring         []T // its length is 0 or a power of two
	first, count int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return q.count }

// At returns the item that has i items before it, until the next Push.
func (q *Queue[T]) At(i int) *T { return &q.ring[(q.first+i)&(len(q.ring)-1)] }

// Push adds an item at the back.
func (q *Queue[T]) Push(item T) { *q.Add() = item }

// Add makes room at the back, for the caller to fill in whole.
func (q *Queue[T]) Add() *T {
	if q.count == len(q.ring) {
		q.grow()
	}
	q.count++
	return q.At(q.count - 1)
}

// Insert is Add for a place with i items before it. It moves those or the rest, whichever are fewer.
func (q *Queue[T]) Insert(i int) *T {
	q.Add()
	if i < q.count/2 {
		q.first = (q.first - 1) & (len(q.ring) - 1)
		for j := range i {
			*q.At(j) = *q.At(j + 1)
		}
	} else {
		for j := q.count - 1; j > i; j-- {
			*q.At(j) = *q.At(j - 1)
		}
	}
	return q.At(i)
}

// Pop removes the item at the front. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	item := q.ring[q.first]
	q.first = (q.first + 1) & (len(q.ring) - 1)
	q.count--
	if q.count == 0 {
		q.first = 0 // so that a queue that is mostly short stays in one cache line
	}
	return item
}

// Empty removes all items, and keeps the memory.
func (q *Queue[T]) Empty() { q.first, q.count = 0, 0 }

func (q *Queue[T]) grow() {
	ring := make([]T, max(2, 2*len(q.ring)))
	copy(ring[copy(ring, q.ring[q.first:]):], q.ring[:q.first])
	q.ring, q.first = ring, 0
}
