package member

import (
	"fmt"
	"math/bits"
)

var errNoHeir = fmt.Errorf("%w: no other member can take the budget, as there is none that does not drain", ErrInvalid)

// drain begins a drain. Each counter gives its budget away as it wakes, which the change
// of the roster makes them all do.
func (m *Member) drain() error {
	if m.folder.draining() {
		return nil
	}
	if m.cluster.heirs() == 0 {
		return errNoHeir
	}
	before := m.folder.Roster
	m.folder.Roster[m.Slot].Standing = draining
	m.rosterChanged(&before)
	return nil
}

// stuck returns why a drain will not end by itself, if so.
func (m *Member) stuck() error {
	if m.folder.draining() && m.counters.holding > 0 && m.cluster.heirs() == 0 {
		return errNoHeir
	}
	return m.counters.overflow
}

// advanceDrain ends a drain when nothing is left to pass in either direction: no budget, no open
// hold, no notes, and no news, which may be of a dead member's last grant. A peer whose roster shows the
// drain grants no more, so one that has nothing on its way here never will have.
func (m *Member) advanceDrain() {
	f := &m.folder
	if !m.admission.serves || !f.draining() || m.hasDrained {
		return
	}
	others := m.peers.others()
	if !f.Drained.has(m.Slot) && m.counters.holding == 0 && len(m.holds.byKey) == 0 && m.awaited() == 0 {
		f.Drained |= only(m.Slot)
		f.change()
		m.peers.toAsk |= others
	}
	m.hasDrained = f.Drained.has(m.Slot) && others&^m.peers.knowDrained == 0
}

func (m *Member) remove(name string, force bool) error {
	slot := 0
	for slot < Slots && m.peers.nameOf(slot) != name {
		slot++
	}
	if slot == Slots {
		return fmt.Errorf("%w: no member is called %q", ErrInvalid, name)
	}
	s := &m.folder.Roster[slot]
	switch {
	case slot == m.Slot:
		return fmt.Errorf("%w: a member cannot remove itself; ask another", ErrInvalid)
	case s.Standing == removed:
		return nil
	case !m.isSureOfFolder(): // an old copy could else remove all who know better
		return fmt.Errorf("%w: %s", ErrUnavailable, m.whyNotServing())
	case force || m.folder.Drained.has(slot):
	case s.Standing == draining:
		return fmt.Errorf("%w: the drain of %q has not ended", ErrLosesBudget, name)
	default:
		return fmt.Errorf("%w: %q has not drained", ErrLosesBudget, name)
	}
	before := m.folder.Roster
	s.Name = name
	s.Standing = removed
	m.rosterChanged(&before)
	m.peers.toTell |= only(slot)
	return nil
}

// hearRemoved takes a hello from a member that this one has removed. The reply stops it,
// unless it has removed this one too, while they were cut off. Neither side can then take the
// other's roster, so the larger goes on, or else the one with the lowest slot.
func (m *Member) hearRemoved(slot int, h *hello, theirs *roster) {
	if theirs[m.Slot].Standing != removed || !h.Listens || !m.admission.listens {
		return
	}
	ours := m.peers.side()
	lowest := bits.TrailingZeros64(uint64(ours ^ h.Side))
	if ours.count() > h.Side.count() || ours.count() == h.Side.count() && ours.has(lowest) {
		m.Logger.Warn("this member and another have each removed the other; this side goes on, and that member stops", "member", m.peers.nameOf(slot))
		return
	}
	m.folder.Roster[m.Slot].Standing = removed
	m.round.halt(fmt.Errorf("%w: it and %q have each removed the other, and the side of %q goes on", ErrRemoved, m.peers.nameOf(slot), m.peers.nameOf(slot)))
}
