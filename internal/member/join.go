package member

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// An empty folder may be a first start or a wiped disk, and peers would credit an old
// identity again with all that they ever granted it. So a new folder claims a life of its
// slot, and takes it only when every other member has promised it that life.
//
// It may also be a mistyped path. So it claims a life after the first only if it was told to,
// and no peer stores anything of a claim that it refuses.

// promise is the highest life that a member has let a folder claim. The first to ask gets it.
type promise struct {
	Lives int
	// Run is the last that asked. An answer to an earlier one may be from before the folder joined.
	Folder, Run uint64
}

func (p *promise) code(c *varint.Coder) {
	varint.Numbers(c, &p.Lives)
	varint.Numbers(c, &p.Folder, &p.Run)
	c.Require(0 <= p.Lives && p.Lives <= maxLives)
}

// promise reports whether a hello's claim is granted.
func (f *folder) promise(slot int, h *hello) bool {
	given := &f.Promises[slot]
	isHigher := h.Claim > max(given.Lives, f.Roster[slot].Lives)
	isRepeated := h.Claim == given.Lives && h.Folder == given.Folder
	if !isHigher && !isRepeated {
		return false
	}
	if asked := (promise{h.Claim, h.Folder, h.Runs.last().Run}); *given != asked {
		*given = asked
		f.Drained &^= only(slot)
		f.change()
	}
	return true
}

// beingReplaced returns the slots for which a folder has been promised a life that it has not taken.
func (f *folder) beingReplaced() (set slots) {
	for slot := range f.Roster.where(isNamed).all {
		set = set.with(slot, f.Promises[slot].Lives > f.Roster[slot].Lives)
	}
	return set
}

func (m *Member) hearPromise(slot int, p *promise) {
	switch f := &m.folder; {
	case !f.joining() || p.Lives < f.Claim:
	case p.Folder != f.Folder || p.Lives > f.Claim:
		m.claim(p.Lives + 1)
	case p.Run == f.Runs.last().Run:
		m.peers.promised |= only(slot)
	}
}

func (m *Member) claim(lives int) {
	if max(lives, m.folder.Claim) > 1 && !m.admission.mayReplace {
		m.round.halt(fmt.Errorf("%w: it is new, and the cluster knows %q by another folder. Correct the path, or mount the volume; "+
			"if that folder is lost for good, start once with --replace (Config.Replace), which gives up its budget", ErrForeign, m.folder.Name))
		return
	}
	if lives <= m.folder.Claim {
		return
	}
	m.folder.Claim = lives
	m.folder.change()
	m.peers.promised = 0
	m.peers.hurry(m.peers.others())
	m.peers.toAsk |= m.peers.others()
}

// joinIfPromised also names the members that it has waited for, which may not have joined yet. It then
// keeps greeting them, and they cannot be left out by one that joins later.
func (m *Member) joinIfPromised() {
	f := &m.folder
	if !f.joining() || m.awaited() != 0 {
		return
	}
	before := f.Roster
	f.Uncopied = m.peers.others()
	for slot := range f.Uncopied.all {
		f.Roster[slot].Name = m.peers.nameOf(slot)
	}
	f.Roster[m.Slot] = seat{Name: f.Name, Lives: f.Claim, Folder: f.Folder}
	f.Claim = 0
	f.Declared = false
	m.peers.trustsRoster = true
	m.admission.waitsUntil = m.round.now + m.Timeout
	m.rosterChanged(&before)
}

// checkOwnSeat halts a member for which the roster has no place.
func (m *Member) checkOwnSeat() {
	f := &m.folder
	own := &f.Roster[m.Slot]
	switch namesakes := f.Roster.where(func(s *seat) bool { return s.Name == f.Name }); {
	case own.Name != "" && own.Name != f.Name:
		m.round.halt(fmt.Errorf("%w: slot %d belongs to %q", ErrForeign, m.Slot, own.Name))
	case f.joining() && namesakes&^only(m.Slot) != 0:
		m.round.halt(fmt.Errorf("%w: the name %q belongs to another slot", ErrForeign, f.Name))
	case own.Standing == removed:
		m.round.halt(ErrRemoved)
	case f.joining() && own.Folder == f.Folder:
		m.round.halt(fmt.Errorf("%w: it is from before the member joined, so it was restored or copied", ErrRolledBack))
	case f.joining():
		m.claim(own.Lives + 1)
	case own.Folder != f.Folder:
		m.round.halt(fmt.Errorf("%w: a newer folder has taken its place", ErrRolledBack))
	}
}

// rosterChanged starts every counter anew, under the new links and identities. All of them
// then have news for every peer, which may be new, or may lack the row of one that is gone.
func (m *Member) rosterChanged(before *roster) {
	f := &m.folder
	f.Epoch++
	f.change()
	m.checkOwnSeat()
	if m.round.halted != nil {
		return
	}
	for slot := range Slots {
		if lives := before[slot].Lives; 0 < lives && lives < f.Roster[slot].Lives {
			m.Logger.Warn("a new folder has replaced a member's old one, whose budget is stranded", "member", m.peers.nameOf(slot), "slot", slot)
			f.Drained &^= only(slot)
		}
	}
	waiting := m.counters.sleepAll()
	wereLeaving := m.cluster.leaving
	if err := m.cluster.adopt(m.Config, &f.Roster); err != nil {
		m.round.halt(err)
		return
	}
	m.Logger.Info("the members have changed", "peers", m.peers.names(m.cluster.peers), "draining", m.peers.names(m.cluster.leaving))
	f.Uncopied |= m.cluster.peers & m.cluster.leaving &^ wereLeaving // or what only they know would go with them
	m.peers.startOver()
	m.outbox.clear()
	m.counters.shares.follow(before, !m.admission.listens && m.admission.isNew)
	wasStranded := m.counters.stranded
	m.counters.startOver()
	if m.counters.stranded != wasStranded {
		m.counters.logStranded()
	}
	m.deposits.startOver()
	for _, o := range waiting {
		if f.draining() {
			m.counters.endOrder(o, ErrDraining)
		} else {
			m.counters.submit(o)
		}
	}
}
