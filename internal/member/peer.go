package member

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
)

// helloEvery is the time between hellos to a peer from which an answer is needed.
const helloEvery = 200 * time.Millisecond

// peer is what this run knows of the member in another slot.
type peer struct {
	heardAt time.Duration // by the wall clock
	// met says that it has stored this run, and found no fault with the folder.
	met bool
	// promised says that it has stored this run's claim.
	promised bool
	// agreed says that it has shown the same roster, and cleared that it then had no grant on its way here.
	agreed, cleared bool

	granting int // counters with a grant that it has not confirmed
	// backlog holds sleeping counters that have something to tell it. Some are woken
	// whenever it answers a hello, so an outage costs no more traffic than those hellos.
	backlog fifo.Queue[*counter]
	mayWake bool

	// What goes to it at the end of the round: a hello, one that asks for a reply, and messages.
	tell, ask bool
	outbox    [][]byte
}

// correction is a hello for a process that may not be the one that its slot's name leads to.
type correction struct {
	address string
	slot    int
	asks    bool
}

func (m *Member) correct(address string, slot int, asks bool) {
	if c := (correction{address, slot, asks}); !slices.Contains(m.corrections, c) {
		m.corrections = append(m.corrections, c)
	}
}

func (m *Member) nameOf(slot int) string { return cmp.Or(m.meta.Roster[slot].Name, m.Listed[slot]) }

// addressOf returns where a peer's packets go. After a restart, the transport may not know the name of one that is not listed.
func (m *Member) addressOf(slot int) string {
	if m.Listed[slot] == m.nameOf(slot) {
		return m.Listed[slot]
	}
	return cmp.Or(m.meta.Addresses[slot], m.nameOf(slot))
}

// others returns the peers that count. One that is only listed matters just to a member that joins.
func (m *Member) others() slots {
	set := m.cluster.named
	for slot := 0; m.joining() && slot < Slots; slot++ {
		if m.Listed[slot] != "" && m.meta.Roster[slot].Name == "" {
			set |= only(slot)
		}
	}
	return set &^ only(m.Slot)
}

// awaited returns the peers without whose answer the member cannot join, be sure of its folder, or end its drain.
func (m *Member) awaited() (set slots) {
	for slot := range m.others().all {
		p := &m.peers[slot]
		if m.joining() && !p.promised || !m.isNew && !p.met || m.ready && m.draining() && (!p.cleared || p.granting > 0) {
			set |= only(slot)
		}
	}
	return set
}

// unanswered returns the peers that need a hello. While it joins those are all, as one that has
// promised may hear that another was removed.
func (m *Member) unanswered() slots {
	set := m.awaited()
	for slot := range m.others().all {
		if p := &m.peers[slot]; m.joining() || !p.agreed || p.backlog.Len() > 0 {
			set |= only(slot)
		}
	}
	return set
}

func (m *Member) askPeers() {
	m.helloAt = Never
	for slot := range m.unanswered().all {
		m.peers[slot].ask, m.peers[slot].mayWake = true, true
	}
}

// advance takes the steps that the round has made possible.
func (m *Member) advance() {
	if m.joining() && m.awaited() == 0 {
		m.join()
	}
	switch {
	case m.ready || m.joining():
	case m.isNew: // its first spend would else be refused on a roster that lacks those who joined with it
		m.ready = m.unanswered() == 0 || m.now >= m.readyBy
	case m.awaited() == 0:
		m.ready = true
	case m.now >= m.readyBy:
		m.Logger.Warn("serving without word from every peer; if this folder is a restored one, that may oversell", "silent", m.names(m.awaited()))
		m.ready = true
	}
	if m.helloAt == Never && m.unanswered() != 0 {
		m.helloAt = m.now + helloEvery
	}
}

func (m *Member) names(set slots) (names []string) {
	for slot := range set.all {
		names = append(names, m.nameOf(slot))
	}
	return names
}

// checkHeard halts if a peer knows of more than the folder holds. Nothing leaves a member
// before it is durable, so that cannot happen to a sound one.
func (m *Member) checkHeard(slot int, h *heard) {
	if runs := m.meta.Runs; h.Folder == m.meta.Folder && (!runs.covers(h.Current) || !runs.covers(h.Previous)) {
		m.halt(fmt.Errorf("%w: %q has heard of writes that it lacks, so it was restored or copied", ErrRolledBack, m.nameOf(slot)))
	}
}

func (m *Member) receiveHello(from string, slot int, h *hello) {
	switch {
	case h == nil:
		m.reject(from, "it cannot be read")
		return
	case m.meta.Roster.contradicts(&h.Roster):
		m.reject(from, "it is of another cluster with the same name")
		return
	}
	m.checkHeard(slot, &h.Heard)
	if before := m.meta.Roster; before[slot].Standing != removed && m.meta.Roster.merge(&h.Roster) {
		for other := range m.others().all {
			if lives := before[other].Lives; 0 < lives && lives < m.meta.Roster[other].Lives {
				m.warnReplaced(other)
			}
		}
		m.rosterChanged()
	}
	if m.halted != nil {
		return
	}
	m.changed = true
	p, s := &m.peers[slot], &m.meta.Roster[slot]
	isMember := s.Standing != removed && h.Claim == 0 && s.Folder == h.Folder && m.meta.Heard[slot].follow(h.Folder, h.Runs)
	isJoiner := s.Standing != removed && h.Claim > 0
	if isJoiner {
		m.promise(slot, h)
	}
	if isMember || isJoiner {
		p.heardAt = m.wall
		p.met = p.met || h.Heard.Current.Run == m.meta.Runs.last().Run
		m.hearPromise(p, &h.Promise)
	}
	if !isMember {
		if h.Asks {
			m.correct(from, slot, false)
		}
		return
	}
	m.meta.Addresses[slot] = from
	if p.tell = p.tell || h.Asks; h.Roster == m.meta.Roster {
		p.agreed, p.cleared = true, p.cleared || !h.Granting
		if h.Ready {
			m.wakeBacklog(slot)
		}
	}
}
