package member

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// shares says how much of a quota's limit this member deposits in a period. It divides the limit
// among the members that it counts for that period, and the shares never add up to more, since
//
//   - a member takes a share only if all that it counts have told it that they count it too;
//   - of two members that join at once, some third tells the later of the earlier;
//   - counting more members only makes a share smaller.
//
// Times are those of [meta.Clock]. A member is first counted for a period that has yet to begin, and last for
// the one that it may be in, so the share of a period that has begun does not shrink.
type shares struct{ folder *folder }

// term is the periods for which a slot is counted, by their starts.
type term struct {
	// It is counted from From, and before Until unless that is 0, but always before Newest.
	From, Until time.Duration
	// Newest is where the periods of its newest identity begin. An earlier one may have had the share of those before.
	Newest time.Duration
	// Told is the Newest that it has for this member, plus 1, or 0 if it has told none.
	Told time.Duration
	// Ahead is the most by which its clock was found to be ahead.
	Ahead time.Duration
}

func (t *term) code(c *varint.Coder) {
	varint.Numbers(c, &t.From, &t.Until, &t.Newest, &t.Told, &t.Ahead)
}

func (t *term) covers(start time.Duration) bool {
	return t.From <= start && (t.Until == 0 || start < max(t.Until, t.Newest))
}

// tick never sets the clock back, which would open a period again. While it is ahead
// of the wall it runs at half speed, so that periods go on and the wall catches up.
func (s shares) tick(elapsed, wall time.Duration) {
	s.folder.Clock = max(wall, s.folder.Clock+elapsed/2)
}

// wallAt returns what the wall clock will show when the member's reaches a time.
func (s shares) wallAt(clock, wall time.Duration) time.Duration {
	if clock == Never {
		return Never
	}
	return min(clock, wall+2*(clock-s.folder.Clock))
}

func (s shares) counted(start time.Duration) (set slots) {
	f := s.folder
	for slot := range f.Roster.where(isNamed).all {
		set = set.with(slot, f.Terms[slot].covers(start))
	}
	return set
}

// of returns a slot's share as this member reckons it.
func (s shares) of(slot int, counted slots, limit int64) int64 {
	if !counted.has(slot) {
		return 0
	}
	parts := int64(counted.count())
	rank := int64((counted & (only(slot) - 1)).count())
	return (limit - rank + parts - 1) / parts
}

func (s shares) own(start time.Duration, limit int64) int64 {
	f := s.folder
	if start < f.Terms[f.Slot].Newest || f.Drained.has(f.Slot) {
		return 0
	}
	counted := s.counted(start)
	for slot := range (counted &^ only(f.Slot)).all {
		told := f.Terms[slot].Told
		neverJoined := f.Roster[slot].Standing == removed && f.Roster[slot].Lives == 0
		if !neverJoined && (told == 0 || start < told-1) {
			return 0
		}
	}
	return s.of(f.Slot, counted, limit)
}

// follow takes in a change of the roster. All whom a member knows as it joins are counted from the beginning.
func (s shares) follow(before *roster, wasJoining bool) {
	f := s.folder
	next := f.Clock + 1
	for slot := range f.Roster.where(isNamed).all {
		was, is := &before[slot], &f.Roster[slot]
		t := &f.Terms[slot]
		if was.Name == "" && !wasJoining {
			t.From = next
			t.Newest = max(next, s.reachOfTheLost())
		}
		if is.Lives > max(was.Lives, 1) && (!wasJoining || slot == f.Slot) {
			t.Newest = max(t.Newest, next+t.Ahead)
			t.Until = 0
			t.Ahead = 0
		}
		isLeaving := is.Standing == removed || is.Standing == draining && slot == f.Slot
		if isLeaving && t.Until == 0 {
			t.Until = next + t.Ahead
		}
	}
}

// reachOfTheLost returns the time before which a folder that is gone may have shared periods out, with no part for a new member.
func (s shares) reachOfTheLost() (reach time.Duration) {
	for slot := range s.folder.Roster.where(isNamed).all {
		t := &s.folder.Terms[slot]
		reach = max(reach, t.Newest, t.Until)
	}
	return reach
}

// hearClock rounds up, so that jitter makes no writes.
func (s shares) hearClock(slot int, clock time.Duration) {
	if t := &s.folder.Terms[slot]; clock-s.folder.Clock > t.Ahead {
		t.Ahead = (clock - s.folder.Clock).Truncate(time.Second) + time.Second
		s.folder.rewrite()
	}
}

// hear takes what a member with an equal roster tells.
func (s shares) hear(slot int, h *hello) {
	if s.folder.joining() { // that roster then lacks this identity
		return
	}
	t := &s.folder.Terms[slot]
	before := *t
	if t.Told == 0 && s.folder.Roster[slot].Lives > 1 { // it cannot speak for its earlier folders, which may not have counted this one
		t.Told = max(h.Clock, s.folder.Clock) + 2
	}
	t.Told = max(t.Told, h.CountsFrom+1)
	if t.Until == 0 {
		t.Until = h.SharesUntil
	}
	if *t != before {
		s.folder.rewrite()
	}
}
