package causal

import (
	"fmt"
	"iter"
	"math"
	"slices"
)

// VectorClock counts, for each id, how many of its events have been seen. An id
// that is absent counts zero, and the zero VectorClock has seen nothing.
type VectorClock struct {
	// Neither slice is written once a clock holds it. They are separate so that
	// successive clocks share ids, and an event costs eight bytes an id that
	// the garbage collector need not scan.
	ids    []string // strictly ascending
	counts []uint64 // parallel to ids, never zero
}

// Get returns how many of id's events c has seen.
func (c VectorClock) Get(id string) uint64 {
	if i, found := slices.BinarySearch(c.ids, id); found {
		return c.counts[i]
	}
	return 0
}

// All yields the ids whose count is not zero, in ascending order of bytes, each
// with its count.
func (c VectorClock) All() iter.Seq2[string, uint64] {
	return func(yield func(string, uint64) bool) {
		for i, id := range c.ids {
			if !yield(id, c.counts[i]) {
				return
			}
		}
	}
}

// Increment returns the clock of id's next event after c. It fails with
// [ErrEmptyID] or [ErrOverflow]; only a parsed clock can be near overflow.
func (c VectorClock) Increment(id string) (VectorClock, error) {
	if id == "" {
		return c, ErrEmptyID
	}
	i, found := slices.BinarySearch(c.ids, id)
	if !found {
		return VectorClock{ids: inserted(c.ids, i, id), counts: inserted(c.counts, i, 1)}, nil
	}
	if c.counts[i] == math.MaxUint64 {
		return c, fmt.Errorf("%w: id %.40q", ErrOverflow, id)
	}
	counts := slices.Clone(c.counts)
	counts[i]++
	return VectorClock{ids: c.ids, counts: counts}, nil
}

// Merge returns the least clock that has seen all that c and other have. It
// records no event; to receive a message, use [VectorClock.Observe].
func (c VectorClock) Merge(other VectorClock) VectorClock {
	if c.covers(other) {
		return c
	}
	if other.covers(c) {
		return other
	}
	ids := union(c.ids, other.ids)
	counts := make([]uint64, len(ids))
	c.raise(ids, counts)
	other.raise(ids, counts)
	return VectorClock{ids: ids, counts: counts}
}

// Observe returns the clock of the event in which id, at c, receives a message
// stamped with received: their merge, incremented at id. The result is [After]
// both. It fails as [VectorClock.Increment] does.
func (c VectorClock) Observe(id string, received VectorClock) (VectorClock, error) {
	next, err := c.Merge(received).Increment(id)
	if err != nil {
		return c, err
	}
	return next, nil
}

// Compare says how c stands to other: [Before] means that c happened first.
func (c VectorClock) Compare(other VectorClock) Causality {
	covers, covered := c.covers(other), other.covers(c)
	switch {
	case covers && covered:
		return Equal
	case covered:
		return Before
	case covers:
		return After
	}
	return Concurrent
}

// covers reports whether c has seen all that other has.
func (c VectorClock) covers(other VectorClock) bool {
	if len(c.ids) < len(other.ids) {
		return false
	}
	at := 0
	for i, id := range other.ids {
		at = seek(c.ids, at, id)
		if at == len(c.ids) || c.counts[at] < other.counts[i] {
			return false
		}
		at++
	}
	return true
}

// raise lifts counts, which is parallel to ids, to at least c's. Every id of c
// must be in ids.
func (c VectorClock) raise(ids []string, counts []uint64) {
	at := 0
	for i, id := range c.ids {
		at = seek(ids, at, id)
		counts[at] = max(counts[at], c.counts[i])
		at++
	}
}

// Stamped is a value with the clock of the event that wrote it.
type Stamped[T any] struct {
	Value T
	Clock VectorClock
}
