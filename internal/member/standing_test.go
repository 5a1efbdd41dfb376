package member

import "slices"

// These checks are of members that leave: a drain leaves nothing behind, and only force removes one that has not drained.

// auditStanding follows each write.
func (l *ledger) auditStanding(c *machine) {
	f := c.meta()
	if f.Drained.has(c.slot) && identityIn(f) >= 0 && !c.books.hasDrained {
		c.books.hasDrained = true
		c.checkCleared()
		l.checkDrained(c)
	}
	if c.seceded || c.member.Halted() {
		return
	}
	for _, other := range l.machines {
		s := &f.Roster[other.slot]
		isRemoved := s.Standing == removed
		if other.removed || !isRemoved && !f.Drained.has(other.slot) {
			continue
		}
		if !slices.ContainsFunc(l.branches[other.slot+(s.Lives-1)*Slots], func(b *books) bool { return b.hasDrained }) {
			l.fail("%s takes %s for drained or removed before its drain has ended", c.address, other.name)
		}
		if isRemoved {
			l.noteRemoval(other)
		}
	}
}

// noteRemoval is for a removal that no operator has forced.
func (l *ledger) noteRemoval(c *machine) {
	l.tally["removals after a drain"]++
	c.removed = true
	l.after(l.upTo(500*ms), c.insistOnRemoval)
}

// checkDrained holds a member to the promise that it can be removed with no loss.
func (l *ledger) checkDrained(c *machine) {
	own, roster := c.books, &c.meta().Roster
	l.tally["drains"]++
	l.require(len(c.keysWithin(string(holdPrefix), string(holdPrefix+1))) == 0, "%s has drained, and has an open hold", c.name)
	for _, counter := range l.allCounters() {
		l.require(own.balance(counter) == 0, "%d has drained, and holds some of %s", own.identity, counter)
		for slot := range (roster.where((*seat).present) &^ only(c.slot)).all {
			peer := l.original(int(roster[slot].identity(slot)))
			if !own.isCopy && !l.isForked(own.identity) && !l.isForked(peer.identity) {
				l.checkArrived(roster, own, peer, counter)
				l.checkArrived(roster, peer, own, counter)
			}
		}
	}
	if !l.calm && c != l.twin {
		l.after(0, c.followDrain)
	}
}

// checkArrived covers the teller's own grants, and those of identities that have ended, which only it may know of.
func (l *ledger) checkArrived(r *roster, teller, to *books, counter string) {
	for _, cell := range teller.account(counter).view {
		from := int(cell.Owner)
		isTellers := from == teller.identity || !r.isLive(cell.Owner)
		if int(cell.Column) == to.identity && isTellers && cell.Total > to.grant(counter, from, to.identity) {
			l.fail("%d knows of a grant of %s from %d to %d, which has not arrived", teller.identity, counter, from, to.identity)
		}
	}
}

func (w *world) allCounters() []string {
	return slices.Concat(w.counters, shelves, []string{deliveries})
}
