package member

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// hello is all that a member has to say of itself and the cluster. Each replaces those before it.
type hello struct {
	Folder uint64
	Claim  int
	Runs   history
	Roster roster
	// Drained is as in the meta, and Side is the members that the sender works with.
	Drained, Side slots

	// Heard and Promise are what the sender has stored of the receiver.
	Heard   heard
	Promise promise
	// Backlog counts the counters whose news for the receiver is overdue.
	Backlog int
	// Pending says that a grant to the receiver is not yet confirmed, or its notes are not yet copied.
	Pending bool
	// Listens says that the sender takes counters' messages, and Asks that it wants a hello in reply.
	Listens, Asks bool
}

// Code lists the fields.
func (h *hello) Code(c *varint.Coder) {
	varint.Numbers(c, &h.Folder)
	varint.Numbers(c, &h.Claim, &h.Backlog)
	c.Require(h.Folder != 0 && 0 <= h.Claim && h.Claim <= maxLives)
	h.Runs.code(c)
	h.Roster.Code(c)
	varint.Numbers(c, &h.Drained, &h.Side)
	h.Heard.code(c)
	h.Promise.code(c)
	varint.Flag(c, &h.Pending)
	varint.Flag(c, &h.Listens)
	varint.Flag(c, &h.Asks)
}

func (m *Member) helloTo(slot int, asks bool) []byte {
	f := &m.folder
	runs := f.Runs
	// A peer that has missed many runs follows this one once it sees the marks that it has itself told.
	checked := &m.peers.each[slot].checked
	if !runs.covers(checked.Current) || !runs.covers(checked.Other) {
		runs = slices.Concat(history{checked.Current, checked.Other}, runs)
	}
	debt := &m.counters.debts[slot]
	return encode(m.head(helloKind, slot), &hello{
		Folder: f.Folder, Claim: f.Claim, Runs: runs, Roster: f.Roster, Drained: f.Drained, Side: m.peers.side(),
		Heard: f.Heard[slot], Promise: f.Promises[slot], Backlog: debt.overdue, Pending: debt.granting > 0 || f.Uncopied.has(slot),
		Listens: m.admission.listens, Asks: asks,
	})
}

func (m *Member) receiveHello(from string, slot int, h *hello) {
	f := &m.folder
	if f.Roster.contradicts(&h.Roster) {
		m.reject(from, "it is of another cluster with the same name")
		return
	}
	m.checkHeard(slot, &h.Heard)
	if f.Roster[slot].Standing == removed {
		m.hearRemoved(slot, h)
	} else if before := f.Roster; f.Roster.merge(&h.Roster) {
		m.rosterChanged(&before)
	}
	if m.round.halted != nil {
		return
	}
	isSeated := f.Roster[slot].Standing != removed
	switch {
	case isSeated && h.Claim > 0:
		m.hearJoiner(slot, h)
	case isSeated && m.follow(slot, h):
		m.hearMember(from, slot, h)
		return
	}
	if h.Asks {
		m.peers.correct(from, slot, false)
	}
}

// checkHeard halts if a peer knows of more than the folder holds. Nothing leaves a member
// before it is durable, so that cannot happen to a sound one.
func (m *Member) checkHeard(slot int, h *heard) {
	checked := &m.peers.each[slot].checked
	if h.Folder != m.folder.Folder || *h == *checked {
		return
	}
	for _, mark := range [...]Mark{h.Current, h.Other} {
		isCovered, err := m.folder.covers(mark)
		if err != nil {
			m.round.halt(err)
		} else if !isCovered {
			m.round.halt(fmt.Errorf("%w: %q has heard of writes that it lacks, so it was restored or copied", ErrRolledBack, m.peers.nameOf(slot)))
		}
	}
	*checked = *h
}

// follow stores the marks of a hello, and reports whether it is from the current run of its slot's folder.
func (m *Member) follow(slot int, h *hello) bool {
	return m.folder.updateHeard(slot, h.Folder, func(known *heard) bool {
		return known.follow(h.Runs) || h.Listens && known.count(*h.Runs.last())
	})
}

// updateHeard reports false, and calls nothing, for a folder that is not the slot's.
func (f *folder) updateHeard(slot int, folder uint64, update func(*heard) bool) bool {
	if f.Roster[slot].Folder != folder {
		return false
	}
	known := &f.Heard[slot]
	before := *known
	if known.Folder != folder {
		*known = heard{Folder: folder}
	}
	result := update(known)
	if *known != before {
		f.note()
	}
	return result
}

func (m *Member) hearJoiner(slot int, h *hello) {
	if m.folder.promise(slot, h) {
		m.peers.hear(slot)
	}
	if m.isMetBy(h) {
		m.peers.met |= only(slot)
	}
	m.hearPromise(slot, &h.Promise)
}

func (m *Member) isMetBy(h *hello) bool { return h.Heard.Current.Run == m.folder.Runs.last().Run }

func (m *Member) hearMember(from string, slot int, h *hello) {
	p := &m.peers
	p.hear(slot)
	if m.isMetBy(h) {
		p.met |= only(slot)
		p.vouching |= only(slot)
	}
	m.hearPromise(slot, &h.Promise)
	if m.folder.Addresses[slot] != from {
		m.folder.Addresses[slot] = from
		m.folder.note()
	}
	if h.Asks {
		p.toTell |= only(slot)
	}
	if h.Roster == m.folder.Roster {
		m.hearProgress(slot, h)
		m.resumeWith(slot, h.Listens)
	}
}

// hearProgress takes what holds only under an equal roster.
func (m *Member) hearProgress(slot int, h *hello) {
	p := &m.peers
	m.agreeWith(slot)
	if news := h.Drained &^ m.folder.Drained; news != 0 {
		m.folder.Drained |= news
		m.folder.change()
	}
	if h.Drained.has(m.Slot) {
		p.knowDrained |= only(slot)
	}
	p.caughtUp = p.caughtUp.with(slot, h.Backlog == 0)
	if h.Backlog == 0 && !h.Pending {
		p.cleared |= only(slot)
	}
	// A new member waits for a backlog for as long as that shrinks.
	if least := &p.each[slot].leastBacklog; h.Backlog > 0 && (*least == 0 || h.Backlog < *least) {
		*least = h.Backlog
		if m.admission.isNew && !m.folder.joining() {
			m.admission.waitsUntil = m.round.now + m.Timeout + m.cluster.rest
		}
	}
}

func (m *Member) agreeWith(slot int) {
	m.peers.agreed |= only(slot)
	m.counters.takers = m.peers.agreed
}

// resumeWith tells a peer that listens some of the news that it has missed, once for each hello that was asked of it.
func (m *Member) resumeWith(slot int, listens bool) {
	p := &m.peers
	if listens && !p.listening.has(slot) {
		m.counters.welcomeBack(slot)
	}
	p.listening = p.listening.with(slot, listens)
	if listens && p.asked.has(slot) && m.admission.listens {
		p.asked &^= only(slot)
		m.counters.wakeBacklog(slot)
	}
}
