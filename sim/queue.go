package sim

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// event is something that will happen at a time. Its kind says which fields count.
type event struct {
	kind     eventKind
	class    node.Class
	repeated bool // the message is on its way twice, so neither copy may recycle it
	from, to int32
	epoch    uint32 // the process that a timer or a sync is for, or that a message is from
	value    int64
	due      time.Duration // a timer's time on its process's clock
	message  any
}

type eventKind uint8

const (
	messageDue eventKind = iota
	timerDue
	syncDue
	arrivalDue
	orderDue
	stepDue
	faultDue
	recoveryDue
	retryDue
	answerDue
	settleDue
	nothingDue // a timer that has moved
	attemptDue
	patienceDue
	incidentDue
	releaseDue
)

// queue gives out events in order of time. At one time, the script goes first and
// the rest in the order of their scheduling.
//
// Most events are due within a link's latency or a round of gossip, and go into a timing wheel of
// short sorted lists. Those that are further off, or whose list has grown long,
// go into a heap. So no workload is much slower than with the heap alone.
type queue struct {
	slots     []slot // slot 0 ends every list
	free      uint32 // a list
	popped    uint32 // is freed at the next pop
	now       uint64
	scheduled uint64

	shift     uint8 // a bucket spans 2^shift ns
	heads     [buckets]uint32
	occupied  [buckets / 64]uint64 // a bit for each bucket with a list
	inUse     uint32               // a bit for each word of occupied that is not 0
	elsewhere heap
}

type slot struct {
	key
	next uint32
	event
}

const (
	buckets   = 2048
	maxList   = 8
	maxQueued = 1 << 24
)

// init makes the wheel span the time within which most events are due.
func (q *queue) init(span time.Duration) {
	q.shift = uint8(bits.Len64(uint64(span) / buckets))
	q.slots = append(slices.Grow(q.slots, 32), slot{key: key{at: math.MaxUint64}})
}

func (q *queue) overfull() bool { return len(q.slots) > maxQueued }

// add makes room for an event at a time, for the caller to fill at once.
func (q *queue) add(at time.Duration) *event {
	q.scheduled++
	i, shift := q.take(at, q.scheduled), q.shift&63
	if uint64(at)>>shift-q.now>>shift >= buckets || !q.insert(i, uint64(at)>>shift) {
		q.elsewhere.push(q.slots[i].key)
	}
	return &q.slots[i].event
}

// addFirst is add for the one event that goes before all others of its time.
func (q *queue) addFirst(at time.Duration) *event {
	i := q.take(at, 0)
	s := &q.slots[i]
	q.elsewhere.push(s.key)
	return &s.event
}

func (q *queue) take(at time.Duration, serial uint64) uint32 {
	i := q.free
	if i == 0 {
		i, q.slots = uint32(len(q.slots)), append(q.slots, slot{})
	}
	s := &q.slots[i]
	q.free, s.key = s.next, key{uint64(at), serial<<slotBits | uint64(i)}
	return i
}

// insert reports whether the slot found its place near the head of the bucket's list.
func (q *queue) insert(i uint32, bucket uint64) bool {
	slots, link := q.slots, &q.heads[bucket%buckets]
	for passed := 0; slots[*link].at <= slots[i].at; link = &slots[*link].next {
		if passed++; passed == maxList {
			return false
		}
	}
	slots[i].next, *link = *link, i
	q.occupied[bucket%buckets/64] |= 1 << (bucket % 64)
	q.inUse |= 1 << (bucket % buckets / 64)
	return true
}

// pop removes the first event, which stays valid until the next pop. The queue must not be empty.
func (q *queue) pop() (time.Duration, *event) {
	if q.popped != 0 {
		q.slots[q.popped].next, q.free = q.free, q.popped
	}
	bucket := q.firstBucket() % buckets
	q.popped = q.heads[bucket]
	s := &q.slots[q.popped]
	if len(q.elsewhere) > 0 && q.elsewhere[0].before(s.key) != 0 {
		q.popped = q.elsewhere[0].slot()
		s = &q.slots[q.popped]
		q.elsewhere.dropFirst()
	} else if q.heads[bucket] = s.next; s.next == 0 {
		if q.occupied[bucket/64] &^= 1 << (bucket % 64); q.occupied[bucket/64] == 0 {
			q.inUse &^= 1 << (bucket / 64)
		}
	}
	q.now = s.at
	return time.Duration(s.at), &s.event
}

// later yields the events that are due after now. A free slot never is.
func (q *queue) later() iter.Seq[*event] {
	return func(yield func(*event) bool) {
		for i := 1; i < len(q.slots); i++ {
			if s := &q.slots[i]; s.at > q.now && !yield(&s.event) {
				return
			}
		}
	}
}

// firstBucket returns the first bucket from now on that has a list, or any if none has.
func (q *queue) firstBucket() uint64 {
	bucket := q.now >> (q.shift & 63) % buckets
	word := bucket / 64
	if later := q.occupied[word] >> (bucket % 64); later != 0 {
		return bucket + uint64(bits.TrailingZeros64(later))
	}
	word = (word + 1 + uint64(bits.TrailingZeros32(bits.RotateLeft32(q.inUse, -int(word+1))))) % (buckets / 64)
	return word*64 + uint64(bits.TrailingZeros64(q.occupied[word]))
}
