// Package queue holds what is yet to happen in a run, in order of time.
package queue

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"time"
)

// Queue gives out items in order of time. At one time, the item of [Queue.AddFirst] goes
// first, and the rest in the order in which they were added. Nothing may be added at a time
// before that of the last item given out.
//
// Most items are due within a link's latency or a round of gossip, and go into a timing wheel of
// short sorted lists. Those that are further off, or whose list has grown long,
// go into a heap. So no workload is much slower than with the heap alone.
type Queue[T any] struct {
	slots  []slot[T] // slot 0 ends every list
	free   uint32    // a list
	popped uint32    // is freed at the next Pop
	now    uint64
	added  uint64

	shift     uint8 // a bucket spans 2^shift ns
	heads     [buckets]uint32
	occupied  [buckets / 64]uint64 // a bit for each bucket with a list
	inUse     uint32               // a bit for each word of occupied that is not 0
	elsewhere Heap
}

// slot's key has the item's serial number in Order, above slotBits that number the slot.
type slot[T any] struct {
	Key
	next uint32
	item T
}

// Max is the most items that a queue is meant to hold. See [Queue.Overfull].
const Max = 1 << 24

const (
	buckets  = 2048
	maxList  = 8
	slotBits = 26
)

// Reset empties the queue and keeps its memory. The wheel is made to span the time within
// which most items are due.
func (q *Queue[T]) Reset(span time.Duration) {
	slots, elsewhere := q.slots[:0], q.elsewhere[:0]
	*q = Queue[T]{}
	q.shift = uint8(bits.Len64(uint64(span) / buckets))
	q.slots = append(slices.Grow(slots, 32), slot[T]{Key: Key{At: math.MaxUint64}})
	q.elsewhere = elsewhere
}

// Overfull reports that the queue has held more than [Max] items at once.
func (q *Queue[T]) Overfull() bool { return len(q.slots) > Max }

// Added counts the calls of [Queue.Add].
func (q *Queue[T]) Added() uint64 { return q.added }

// Add makes room for an item at a time, for the caller to fill at once.
func (q *Queue[T]) Add(at time.Duration) *T {
	q.added++
	i := q.take(at, q.added)
	shift := q.shift & 63
	bucket := uint64(at) >> shift
	if bucket-q.now>>shift < buckets {
		if link := q.placeIn(bucket, uint64(at)); link != nil {
			s := &q.slots[i]
			s.next = *link
			*link = i
			q.occupied[bucket%buckets/64] |= 1 << (bucket % 64)
			q.inUse |= 1 << (bucket % buckets / 64)
			return &s.item
		}
	}
	q.elsewhere.Push(q.slots[i].Key)
	return &q.slots[i].item
}

// AddFirst is Add for the one item that goes before all others of its time.
func (q *Queue[T]) AddFirst(at time.Duration) *T {
	i := q.take(at, 0)
	s := &q.slots[i]
	q.elsewhere.Push(s.Key)
	return &s.item
}

func (q *Queue[T]) take(at time.Duration, serial uint64) uint32 {
	i := q.free
	if i == 0 {
		i = uint32(len(q.slots))
		q.slots = append(q.slots, slot[T]{})
	}
	s := &q.slots[i]
	q.free = s.next
	s.Key = Key{uint64(at), serial<<slotBits | uint64(i)}
	return i
}

// placeIn returns the link in a bucket's list at which a time belongs, or nil if that is far from its head.
func (q *Queue[T]) placeIn(bucket, at uint64) *uint32 {
	slots := q.slots
	link := &q.heads[bucket%buckets]
	for range maxList {
		s := &slots[*link]
		if s.At > at {
			return link
		}
		link = &s.next
	}
	return nil
}

// Pop removes the first item, which stays valid until the next Pop. The queue must not be empty.
func (q *Queue[T]) Pop() (time.Duration, *T) {
	if q.popped != 0 {
		q.slots[q.popped].next = q.free
		q.free = q.popped
	}
	bucket := q.firstBucket() % buckets
	q.popped = q.heads[bucket]
	s := &q.slots[q.popped]
	if len(q.elsewhere) > 0 && q.elsewhere[0].before(s.Key) != 0 {
		q.popped = uint32(q.elsewhere[0].Order & (1<<slotBits - 1))
		s = &q.slots[q.popped]
		q.elsewhere.DropFirst()
	} else {
		q.heads[bucket] = s.next
		if s.next == 0 {
			q.vacate(bucket)
		}
	}
	q.now = s.At
	return time.Duration(s.At), &s.item
}

func (q *Queue[T]) vacate(bucket uint64) {
	word := bucket / 64
	q.occupied[word] &^= 1 << (bucket % 64)
	if q.occupied[word] == 0 {
		q.inUse &^= 1 << word
	}
}

// Later yields the items that are due after the last one given out, in an order that
// depends only on the calls so far.
func (q *Queue[T]) Later() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := 1; i < len(q.slots); i++ {
			s := &q.slots[i]
			if s.At <= q.now { // as that of every free slot is
				continue
			}
			if !yield(&s.item) {
				return
			}
		}
	}
}

// firstBucket returns the first bucket from now on that has a list, or any if none has.
func (q *Queue[T]) firstBucket() uint64 {
	bucket := q.now >> (q.shift & 63) % buckets
	word := bucket / 64
	if later := q.occupied[word] >> (bucket % 64); later != 0 {
		return bucket + uint64(bits.TrailingZeros64(later))
	}
	word = (word + 1 + uint64(bits.TrailingZeros32(bits.RotateLeft32(q.inUse, -int(word+1))))) % (buckets / 64)
	return word*64 + uint64(bits.TrailingZeros64(q.occupied[word]))
}
