package member

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model"
)

// Slots is the number of replicas that every counter has room for. It is part of the formats.
const Slots = 64

// maxLives keeps every identity, and the one after it, within [model.MaxID].
const maxLives = int(model.MaxID)/Slots - 1

// slots is a set of them.
type slots uint64

func (s slots) has(slot int) bool { return s&only(slot) != 0 }
func (s slots) count() int        { return bits.OnesCount64(uint64(s)) }
func only(slot int) slots         { return 1 << slot }

func (s slots) with(slot int, isIn bool) slots {
	if isIn {
		return s | only(slot)
	}
	return s &^ only(slot)
}

func (s slots) all(yield func(int) bool) {
	for s != 0 && yield(bits.TrailingZeros64(uint64(s))) {
		s &= s - 1
	}
}

// standing only rises within one life, and removed is for good.
type standing uint8

const (
	active standing = iota
	draining
	removed
)

// seat is what is known of a slot. It is vacant if it has no name, and has no lives until its member joins.
type seat struct {
	Name string
	// Lives counts the slot's identities, and Folder is the random number of the last one's folder.
	Lives    int
	Folder   uint64
	Standing standing
}

func isNamed(s *seat) bool { return s.Name != "" }

func (s *seat) present() bool { return s.Lives > 0 && s.Standing != removed }

// identity returns the slot's newest. That of a removed slot is one that never ran, so that
// replicas take the real one for dead, and do not count on what it held.
func (s *seat) identity(slot int) model.ID {
	if s.Standing == removed {
		return identity.Of[model.ID](slot, s.Lives, Slots)
	}
	return identity.Of[model.ID](slot, max(s.Lives-1, 0), Slots)
}

// roster is who belongs to the cluster. Rosters merge, in any order, to the same result.
type roster [Slots]seat

// isLive reports that an identity is the newest of a slot that was not removed.
func (r *roster) isLive(id model.ID) bool {
	slot := identity.Replica(id, Slots)
	return r[slot].identity(slot) == id
}

// contradicts reports that one identity has two folders, as it has in two clusters of one name.
func (r *roster) contradicts(other *roster) bool {
	for slot := range r {
		if r[slot].Lives == other[slot].Lives && r[slot].Folder != other[slot].Folder {
			return true
		}
	}
	return false
}

func (r *roster) merge(other *roster) (changed bool) {
	for slot := range other.where(isNamed).all {
		theirs := other[slot]
		s := r[slot]
		switch {
		case theirs.Lives == s.Lives:
			s.Name = max(s.Name, theirs.Name)
			s.Standing = max(s.Standing, theirs.Standing)
		case theirs.Lives > s.Lives:
			s = theirs
		}
		if theirs.Standing == removed || r[slot].Standing == removed {
			s.Standing = removed
		}
		changed = changed || s != r[slot]
		r[slot] = s
	}
	return changed
}

func (r *roster) where(holds func(*seat) bool) (set slots) {
	for slot := range r {
		if holds(&r[slot]) {
			set |= only(slot)
		}
	}
	return set
}

func (r *roster) names(set slots) string {
	var names []string
	for slot := range set.all {
		names = append(names, r[slot].Name)
	}
	return strings.Join(names, ", ")
}

// Code lists the fields.
func (r *roster) Code(c *varint.Coder) { r.code(c) }

func (r *roster) code(c *varint.Coder) (taken slots) {
	taken = r.where(isNamed)
	varint.Numbers(c, &taken)
	for slot := range taken.all {
		s := &r[slot]
		codeText(c, &s.Name)
		varint.Numbers(c, &s.Lives)
		varint.Numbers(c, &s.Folder)
		varint.Numbers(c, &s.Standing)
		c.Require(s.Name != "" && 0 <= s.Lives && s.Lives <= maxLives && s.Standing <= removed)
	}
	return taken
}

func hash(data []byte) uint64 {
	sum := sha256.Sum256(data)
	return binary.LittleEndian.Uint64(sum[:])
}
