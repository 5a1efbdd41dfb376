package queue

import "math/bits"

// Key is a time, and a number that decides among equal times.
type Key struct{ At, Order uint64 }

// before returns 1 if k comes first and else 0, without a branch: which of two
// keys is earlier is a coin toss that the processor cannot predict.
func (k Key) before(other Key) int {
	_, borrow := bits.Sub64(k.Order, other.Order, 0)
	_, borrow = bits.Sub64(k.At, other.At, borrow)
	return int(borrow)
}

// Heap is a binary heap, with the first key at 0.
type Heap []Key

// Push adds a key.
func (h *Heap) Push(k Key) {
	*h = append(*h, k)
	h.raise(len(*h)-1, k)
}

// DropFirst removes the key at 0. It lets the hole sink to a leaf, and the last key
// rise from there, which is seldom far.
func (h *Heap) DropFirst() {
	keys := *h
	last := len(keys) - 1
	hole := 0
	for child := 1; child < last; child = 2*hole + 1 {
		child += keys[child+1].before(keys[child])
		keys[hole] = keys[child]
		hole = child
	}
	*h = keys[:last]
	if hole < last {
		h.raise(hole, keys[last])
	}
}

func (h *Heap) raise(hole int, k Key) {
	keys := *h
	for hole > 0 {
		parent := (hole - 1) >> 1
		if k.before(keys[parent]) == 0 {
			break
		}
		keys[hole] = keys[parent]
		hole = parent
	}
	keys[hole] = k
}
