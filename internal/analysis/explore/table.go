package explore

import "slices"

// golden is 2^64 divided by the golden ratio. Multiplying by it spreads consecutive numbers evenly.
const golden = 0x9e3779b97f4a7c15

type word interface{ uint32 | uint64 }

// set is a hash set of numbers above zero. Beside a map it takes half the
// memory, and can fetch a slot ahead of its use.
type set[W word] struct {
	slots []W
	count int
}

// home returns where the search for a key starts.
func (s *set[W]) home(key W) int { return int(uint64(key) * golden >> 32 * uint64(len(s.slots)) >> 32) }

// prefetch reads where a key would be. A search mostly waits for memory, and plain
// reads wait together, where lookups, which branch on what they read, wait in turn.
func (s *set[W]) prefetch(key W) uint64 {
	if s.count == 0 {
		return 0
	}
	return uint64(s.slots[s.home(key)])
}

// add reports whether the number is new.
func (s *set[W]) add(number W) bool { return s.put(number, ^W(0)) }

// put fills a slot, of which keyBits are the key, unless one has that key.
func (s *set[W]) put(content, keyBits W) bool {
	if s.count >= len(s.slots)-len(s.slots)/4 {
		s.grow(keyBits)
	}
	slot := s.find(content&keyBits, keyBits)
	if *slot != 0 {
		return false
	}
	*slot = content
	s.count++
	return true
}

// find returns the slot that holds a key, or the empty one where it belongs.
func (s *set[W]) find(key, keyBits W) *W {
	for i := s.home(key); ; {
		if slot := &s.slots[i]; *slot&keyBits == key || *slot == 0 {
			return slot
		}
		i++
		if i == len(s.slots) {
			i = 0
		}
	}
}

func (s *set[W]) grow(keyBits W) {
	old := s.slots
	s.slots = slices.Grow([]W(nil), max(4, len(old)+len(old)/2))
	s.slots = s.slots[:cap(s.slots)] // the allocator rounds sizes up
	for _, content := range old {
		if content != 0 {
			*s.find(content&keyBits, keyBits) = content
		}
	}
}

// table maps numbers above zero to numbers above zero.
type table struct{ pairs set[uint64] }

const lowHalf = 1<<32 - 1

// get returns 0 for a key that has no value.
func (t *table) get(key uint32) uint32 {
	if t.pairs.count == 0 {
		return 0
	}
	return uint32(*t.pairs.find(uint64(key), lowHalf) >> 32)
}

// reserve adds a key with no value, and reports whether it is new.
func (t *table) reserve(key uint32) bool { return t.pairs.put(uint64(key), lowHalf) }

// set gives a reserved key its value.
func (t *table) set(key, value uint32) { *t.pairs.find(uint64(key), lowHalf) |= uint64(value) << 32 }
