package member

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// An empty folder may be a first start or a wiped disk, and peers would credit an old
// identity again with all that they ever granted it. So a new folder claims a life of its
// slot, and takes it only when every other member has promised it that life.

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

func (m *Member) joining() bool  { return m.meta.Claim > 0 }
func (m *Member) draining() bool { return !m.joining() && m.meta.Roster[m.Slot].Standing == draining }
func (m *Member) serving() bool  { return m.ready && m.halted == nil }

func (m *Member) promise(slot int, h *hello) {
	p := &m.meta.Promises[slot]
	if h.Claim > max(p.Lives, m.meta.Roster[slot].Lives) || h.Claim == p.Lives && h.Folder == p.Folder {
		*p = promise{h.Claim, h.Folder, h.Runs.last().Run}
	}
}

func (m *Member) hearPromise(from *peer, p *promise) {
	switch f := &m.meta; {
	case !m.joining() || p.Lives < f.Claim:
	case p.Folder != f.Folder || p.Lives > f.Claim:
		m.claim(p.Lives + 1)
	case p.Run == f.Runs.last().Run:
		from.promised = true
	}
}

func (m *Member) claim(lives int) {
	if lives <= m.meta.Claim {
		return
	}
	m.meta.Claim, m.changed = lives, true
	for slot := range m.peers {
		m.peers[slot].promised = false
	}
	m.askPeers()
}

// join also names the members that it has waited for, which may not have joined yet. It then
// keeps greeting them, and they cannot be left out by one that joins later.
func (m *Member) join() {
	f := &m.meta
	for slot := range m.others().all {
		f.Roster[slot].Name = m.nameOf(slot)
	}
	if f.Roster[m.Slot].Lives > 0 {
		m.warnReplaced(m.Slot)
	}
	f.Roster[m.Slot] = seat{Name: f.Name, Lives: f.Claim, Folder: f.Folder}
	f.Claim, m.readyBy = 0, m.now+m.Timeout
	m.rosterChanged()
}

// warnReplaced is the only sign of a start on the wrong folder, which looks just like one on a wiped disk.
func (m *Member) warnReplaced(slot int) {
	m.Logger.Warn("a new folder has replaced a member's old one, whose budget is stranded; unless that was wiped or declared restored, "+
		"the member was started on a wrong folder, or twice", "member", m.nameOf(slot), "slot", slot)
}

// checkOwnSeat halts a member for which the roster has no place.
func (m *Member) checkOwnSeat() {
	f := &m.meta
	own := &f.Roster[m.Slot]
	switch namesakes := f.Roster.where(func(s *seat) bool { return s.Name == f.Name }); {
	case own.Name != "" && own.Name != f.Name:
		m.halt(fmt.Errorf("%w: slot %d belongs to %q", ErrForeign, m.Slot, own.Name))
	case m.joining() && namesakes&^only(m.Slot) != 0:
		m.halt(fmt.Errorf("%w: the name %q belongs to another slot", ErrForeign, f.Name))
	case own.Standing == removed:
		m.halt(ErrRemoved)
	case m.joining() && own.Folder == f.Folder:
		m.halt(fmt.Errorf("%w: it is from before the member joined, so it was restored or copied", ErrRolledBack))
	case m.joining():
		m.claim(own.Lives + 1)
	case own.Folder != f.Folder:
		m.halt(fmt.Errorf("%w: a newer folder has taken its place", ErrRolledBack))
	}
}

// rosterChanged starts every counter anew, under the new links and identities. All of them
// then have news for every peer, which may be new, or may lack the row of one that is gone.
func (m *Member) rosterChanged() {
	m.changed = true
	m.meta.Epoch++
	if m.checkOwnSeat(); m.halted != nil {
		return
	}
	waiting := m.sleepAll()
	if err := m.adoptRoster(); err != nil {
		m.halt(err)
		return
	}
	m.Logger.Info("the members have changed", "peers", m.names(m.cluster.peers), "draining", m.names(m.cluster.leaving))
	for slot := range m.peers {
		p := &m.peers[slot]
		p.agreed, p.cleared, p.outbox = false, false, nil
	}
	for _, c := range m.stocked {
		c.Owes = m.cluster.peers
		m.queue(c)
	}
	m.askPeers()
	for _, r := range waiting {
		m.submit(r)
	}
}

func (m *Member) remove(name string) error {
	for slot := range Slots {
		switch s := &m.meta.Roster[slot]; {
		case m.nameOf(slot) != name:
		case slot == m.Slot:
			return fmt.Errorf("%w: a member cannot remove itself; ask another", ErrInvalid)
		default:
			if s.Standing != removed {
				s.Name, s.Standing = name, removed
				m.rosterChanged()
				m.peers[slot].tell = true
			}
			return nil
		}
	}
	return fmt.Errorf("%w: no member is called %q", ErrInvalid, name)
}

var errNoHeir = fmt.Errorf("%w: no other member can take the budget, as there is none that does not drain", ErrInvalid)

// heirs returns the peers that can take a drain's budget.
func (m *Member) heirs() slots { return m.cluster.peers &^ m.cluster.leaving }

// drain begins a drain. Each counter gives its budget away as it wakes, which the change
// of the roster makes them all do.
func (m *Member) drain() error {
	if m.draining() {
		return nil
	}
	if m.heirs() == 0 {
		return errNoHeir
	}
	m.meta.Roster[m.Slot].Standing = draining
	m.rosterChanged()
	return nil
}

// stuck returns why a drain will not end by itself, if so. It needs the counters to be saved.
func (m *Member) stuck() error {
	if m.draining() && m.holding > 0 && m.heirs() == 0 {
		return errNoHeir
	}
	return m.overflow
}

// noteDrained needs the counters to be saved. A peer whose roster shows the drain grants no
// more, so one that has nothing on its way here never will have.
func (m *Member) noteDrained() {
	m.drained = m.drained || m.ready && m.draining() && m.holding == 0 && m.awaited() == 0
}
