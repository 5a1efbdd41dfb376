package member

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// hello is all that a member has to say of itself and the cluster. Each replaces those before it.
// It comes after the sender's roster, and that after its length.
type hello struct {
	Folder uint64
	Claim  int
	Runs   history
	// Served and Drained are as in the meta, and Side is the members that the sender works with.
	Served        Mark
	Drained, Side slots

	// Heard and Promise are what the sender has stored of the receiver.
	Heard   heard
	Promise promise
	// Met is the receiver's last run in which the sender has found no fault.
	Met uint64
	// Clock is as in the meta. CountsFrom is the receiver's Newest, and
	// SharesUntil is the sender's own Until: see [term].
	Clock, CountsFrom, SharesUntil time.Duration
	// Backlog counts the counters whose news for the receiver is overdue.
	Backlog int
	// Pending says that a grant to the receiver is not yet confirmed, or its notes are not yet copied.
	Pending bool
	// Listens says that the sender takes counters' messages, and Asks that it wants a hello in reply.
	Listens, Asks bool
}

// Code lists the fields.
func (h *hello) Code(c *varint.Coder) {
	varint.Numbers(c, &h.Folder, &h.Met)
	varint.Numbers(c, &h.Claim, &h.Backlog)
	c.Require(h.Folder != 0 && 0 <= h.Claim && h.Claim <= maxLives)
	h.Runs.code(c)
	h.Served.Code(c)
	varint.Numbers(c, &h.Drained, &h.Side)
	varint.Numbers(c, &h.Clock, &h.CountsFrom, &h.SharesUntil)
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
	h := hello{
		Folder: f.Folder, Claim: f.Claim, Runs: runs, Served: f.Served, Drained: f.Drained, Side: m.peers.side(),
		Heard: f.Heard[slot], Promise: f.Promises[slot], Met: m.peers.each[slot].met,
		Backlog: debt.overdue, Pending: debt.granting > 0 || f.Uncopied.has(slot),
		Clock: f.Clock, CountsFrom: f.Terms[slot].Newest, SharesUntil: f.Terms[m.Slot].Until,
		Listens: m.admission.listens, Asks: asks,
	}
	m.buffer = m.round.coder.Write(appendPart(m.head(helloKind, slot), m.cluster.encoded), h.Code)
	return slices.Clone(m.buffer)
}

var errOtherCluster = errors.New("it is of another cluster with the same name")

func (m *Member) receiveHello(from string, slot int, body []byte) error {
	f := &m.folder
	encodedRoster, body := cutPart(body)
	h := new(hello)
	isReadable := m.round.coder.Read(body, h.Code)
	theirs := &f.Roster
	if !bytes.Equal(encodedRoster, m.cluster.encoded) {
		theirs = decode[roster](encodedRoster)
	}
	switch {
	case !isReadable || theirs == nil:
		return errUnreadable
	case theirs != &f.Roster && f.Roster.contradicts(theirs):
		return errOtherCluster
	}
	m.checkHeard(slot, &h.Heard)
	if f.Roster[slot].Standing == removed {
		m.hearRemoved(slot, h, theirs)
	} else if theirs != &f.Roster {
		m.mergeRoster(theirs)
	}
	switch {
	case m.round.halted != nil:
		return nil //nolint:nilerr // the packet was sound
	case f.Roster[slot].Standing == removed:
	case h.Claim > 0:
		m.hearJoiner(slot, h)
	case !h.Listens:
		m.hearRestart(from, slot, h)
	default:
		followed := m.follow(slot, h)
		if followed {
			m.hearMember(from, slot, h, bytes.Equal(encodedRoster, m.cluster.encoded))
			return nil
		}
	}
	if h.Asks {
		m.peers.correct(from, slot, false)
	}
	return nil
}

func (m *Member) mergeRoster(theirs *roster) {
	before := m.folder.Roster
	if m.folder.Roster.merge(theirs) {
		m.rosterChanged(&before)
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
	if !m.peers.met.has(slot) && !m.folder.Runs.covers(h.Current) {
		m.peers.toAsk |= only(slot) // the next hello can show it the runs that it has missed
	}
}

// follow stores the marks of a run that serves, and reports whether it is the current one of its slot's folder.
func (m *Member) follow(slot int, h *hello) bool {
	return m.folder.updateHeard(slot, h.Folder, func(known *heard) bool {
		return known.follow(h.Runs) || known.count(*h.Runs.last())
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
		f.rewrite()
	}
	return result
}

func (m *Member) hearJoiner(slot int, h *hello) {
	if m.folder.promise(slot, h) {
		m.peers.hear(slot)
	}
	m.hearVerdict(slot, h)
}

// hearRestart checks a run that does not serve yet, and stores only how far its folder had come when it last
// served. If it is a copy that never serves again, the right folder can then still return.
func (m *Member) hearRestart(from string, slot int, h *hello) {
	known := &m.folder.Heard[slot]
	if m.folder.Roster[slot].Folder != h.Folder {
		return
	}
	// A hello lists few runs, so even the right folder may be in doubt at first.
	isInDoubt := known.Folder == h.Folder && !known.isContinuedBy(h.Runs)
	if known.Folder == h.Folder || m.folder.Promises[slot].Folder == h.Folder { // or it would pass for a witness
		m.folder.updateHeard(slot, h.Folder, func(known *heard) bool { return known.count(h.Served) })
	}
	if isInDoubt {
		return
	}
	m.hearVerdict(slot, h)
	m.peers.meet(from, slot, h.Runs.last().Run)
}

// hearVerdict takes what a peer says of this member's claim, and of its folder.
func (m *Member) hearVerdict(slot int, h *hello) {
	f := &m.folder
	m.hearPromise(slot, &h.Promise)
	if h.Met != f.Runs.last().Run {
		return
	}
	m.peers.met |= only(slot)
	if h.Heard.Folder == f.Folder || h.Promise.Folder == f.Folder {
		m.peers.witnesses |= only(slot)
	}
}

func (m *Member) hearMember(from string, slot int, h *hello, agrees bool) {
	p := &m.peers
	p.hear(slot)
	p.each[slot].met = h.Runs.last().Run
	m.counters.shares.hearClock(slot, h.Clock)
	m.hearVerdict(slot, h)
	if m.folder.Addresses[slot] != from {
		m.folder.Addresses[slot] = from
		m.folder.rewrite()
	}
	if h.Asks {
		p.toTell |= only(slot)
	}
	if agrees {
		m.hearProgress(slot, h)
		m.resumeWith(slot)
	}
}

// hearProgress takes what holds only under an equal roster.
func (m *Member) hearProgress(slot int, h *hello) {
	p := &m.peers
	m.agreeWith(slot)
	m.counters.shares.hear(slot, h)
	// A new folder may be taking the place of one that has drained. Only that one itself can say otherwise.
	news := h.Drained &^ m.folder.Drained &^ only(m.Slot) // a peer may have heard that of a copy
	if news != 0 {
		news &^= m.folder.beingReplaced() &^ only(slot)
	}
	if news != 0 {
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
		p.hurry(only(slot))
		if m.admission.isNew && !m.folder.joining() {
			m.admission.waitsUntil = m.round.now + m.Timeout + m.cluster.rest
		}
	}
}

func (m *Member) agreeWith(slot int) {
	m.peers.agreed |= only(slot)
	m.counters.takers = m.peers.agreed
}

// resumeWith tells a peer some of the news that it has missed, once for each hello that was asked of it.
func (m *Member) resumeWith(slot int) {
	p := &m.peers
	if !p.listening.has(slot) {
		m.counters.welcomeBack(slot)
		p.listening |= only(slot)
	}
	if !p.asked.has(slot) || !m.admission.listens {
		return
	}
	p.asked &^= only(slot)
	m.deposits.askForPage(slot)
	if m.counters.wakeBacklog(slot) > 0 {
		p.hurry(only(slot))
	}
}
