package explore

import (
	"math/bits"
	"runtime"
	"slices"
)

// store holds the states that have been reached. A state is its head, the number
// of the first replica's machine, and its tail, those of the others in one word.
// States with one head are kept and visited together, so most steps touch only
// tables that are already in the cache.
type store[W word] struct {
	// bits is how many each machine has in a tail.
	bits  uint8
	heads []head[W]
	// layers holds the states at each distance from the first.
	layers [][]batch[W]
	// opened holds the heads that have states for the next layer.
	opened []uint32
	states int64
	stored memory
}

type key[W word] struct {
	head uint32
	tail W
}

type head[W word] struct {
	seen set[W]
	// fresh holds the tails that are not yet in a layer.
	fresh []W
}

// batch is states of one layer that have one head.
type batch[W word] struct {
	head  uint32
	tails []W
}

func width[W word]() int { return bits.Len64(uint64(^W(0))) }

func newStore[W word](first state) *store[W] {
	s := &store[W]{bits: uint8(min(width[W]()/max(len(first)-1, 1), 31))}
	var k key[W]
	for _, m := range first {
		k = s.with(k, m.replica, 0, m.number)
	}
	k.tail = max(k.tail, 1) // a lone replica has none, and 0 is an empty slot
	s.add([][]key[W]{{k}}, int(k.head)+1)
	return s
}

// with returns a state's key after one replica's machine is replaced.
func (s *store[W]) with(k key[W], replica uint8, old, next uint32) key[W] {
	if replica == 0 {
		return key[W]{next, k.tail}
	}
	return key[W]{k.head, k.tail ^ W(old^next)<<(s.bits*(replica-1))}
}

// share is the heads that one core adds to, and what it added.
type share struct {
	index, mask uint32
	states      int64
	opened      []uint32
	prefetched  uint64 // keeps the compiler from dropping the reads
}

// add puts those of some states that are new into the next layer.
func (s *store[W]) add(lists [][]key[W], heads int) {
	s.heads = append(s.heads, make([]head[W], heads-len(s.heads))...)
	// Each share reads all the lists, so many would not pay.
	shares := make([]share, 1<<min(bits.Len(uint(min(runtime.GOMAXPROCS(0), len(lists))))-1, 3))
	inChunks(len(shares), 1, func(i int) {
		mine := share{index: uint32(i), mask: uint32(len(shares) - 1)}
		for _, list := range lists {
			s.addShare(&mine, list)
		}
		shares[i] = mine
	})
	for _, added := range shares {
		s.states += added.states
		s.opened = append(s.opened, added.opened...)
		s.stored += memory(added.states)*memory(bytesPerTailByte*width[W]()/8) + memory(len(added.opened))*bytesPerBatch
	}
}

func (s *store[W]) addShare(mine *share, list []key[W]) {
	var room [256]key[W]
	for keys := range slices.Chunk(list, len(room)) {
		own := room[:0]
		for _, k := range keys {
			// Neighbouring heads lie in one cache line, so they go to one core.
			if k.head>>2&mine.mask == mine.index {
				own = append(own, k)
			}
		}
		for _, k := range own {
			mine.prefetched += s.heads[k.head].seen.prefetch(k.tail)
		}
		for _, k := range own {
			if h := &s.heads[k.head]; h.seen.add(k.tail) {
				if h.fresh == nil {
					mine.opened = append(mine.opened, k.head)
				}
				h.fresh = append(h.fresh, k.tail)
				mine.states++
			}
		}
	}
}

func (s *store[W]) closeLayer() []batch[W] {
	slices.Sort(s.opened)
	layer := make([]batch[W], len(s.opened))
	for i, number := range s.opened {
		h := &s.heads[number]
		layer[i] = batch[W]{number, slices.Clone(h.fresh)}
		h.fresh = nil
	}
	s.layers = append(s.layers, layer)
	s.opened = s.opened[:0]
	return layer
}
