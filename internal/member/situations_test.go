package member

import "time"

// situation is a state that lasts a moment, in which a fault that comes at a random time seldom finds a member.
type situation struct {
	name  string
	cause fault // which makes it likely
	holds func(*machine, *Member) bool
}

var situations = []situation{
	{"a grant is unconfirmed", (*machine).loseOneKind, func(_ *machine, m *Member) bool {
		return anyDebt(m, func(d *debt) bool { return d.granting > 0 })
	}},
	{"news is overdue", (*machine).cutLinks, func(_ *machine, m *Member) bool {
		return anyDebt(m, func(d *debt) bool { return d.overdue > d.backlog.Len() })
	}},
	{"a drain is ending", (*machine).drain, func(_ *machine, m *Member) bool {
		return m.folder.draining() && m.counters.holding == 0 && !m.hasDrained
	}},
	{"a keyed deposit is being tried", (*machine).loseOneKind, func(_ *machine, m *Member) bool { return len(m.deposits.waiting()) > 0 }},
	{"a folder was just restored", (*machine).restoreUndeclared, func(c *machine, m *Member) bool {
		return (c.doubted || m.folder.Claim > 1) && c.now < c.startedAt+300*ms
	}},
	{"a claim is partly promised", (*machine).wipe, func(_ *machine, m *Member) bool { return m.folder.joining() && m.peers.promised != 0 }},
	{"a folder has just joined", (*machine).addAnother, func(_ *machine, m *Member) bool { return m.folder.Uncopied != 0 }},
	{"the rosters differ", (*machine).wipe, func(_ *machine, m *Member) bool {
		return m.admission.serves && m.cluster.peers&m.peers.working&^m.peers.agreed != 0
	}},
}

func anyDebt(m *Member, holds func(*debt) bool) bool {
	for slot := range m.cluster.peers.all {
		if holds(&m.counters.debts[slot]) {
			return true
		}
	}
	return false
}

// ambush lies in wait for one situation, and strikes the member that is in it, or another.
type ambush struct {
	situation
	faults      []fault
	strikesLeft int
	restsUntil  time.Duration
}

func (w *world) drawAmbush(faults []fault) ambush {
	return ambush{situation: pick(w, situations...), faults: faults, strikesLeft: pick(w, 2, 6)}
}

// lookForSituation follows each round.
func (c *machine) lookForSituation() {
	a := &c.ambush
	if a.strikesLeft == 0 || c.calm || c.now < a.restsUntil || c == c.twin || !a.holds(c, c.member) || c.chance(60) {
		return
	}
	c.tally["strikes when "+a.name]++
	a.strikesLeft--
	a.restsUntil = c.now + c.upTo(time.Second)
	for range pick(c.world, 1, 2) {
		strike := pick(c.world, a.faults...)
		victim := pick(c.world, c, pick(c.world, c.machines...))
		c.after(c.upTo(pick(c.world, 0, 2*c.latency)), func() { strike(victim) })
	}
}
