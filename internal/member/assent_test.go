package member

import (
	"slices"
)

// A member joins, credits a key or ends its drain only with the assent of every other. A step without it
// does harm only if a further fault follows, so these checks are of the step itself.

// assent is what the sender of a hello had stored in favour of its receiver.
type assent struct {
	promise promise
	// isClear says that it had nothing left to pass on.
	isClear, knowsDrained bool
}

func (c *machine) assentTo(slot int) assent {
	f, d := c.meta(), &c.member.counters.debts[slot]
	return assent{promise: f.Promises[slot], isClear: d.overdue == 0 && d.granting == 0 && !f.Uncopied.has(slot), knowsDrained: f.Drained.has(slot)}
}

// assents are those that one run has received.
type assents struct {
	promisedLives [Slots]int
	// clearUnder holds the digest of the roster under which each peer was last clear.
	clearUnder  [Slots]uint64
	knowDrained slots
	isDrained   bool
	// beganDrained says that an earlier run ended the drain, perhaps in a write that it did not live to sync.
	beganDrained bool
}

func (c *machine) noteAssent(e *envelope) {
	a, slot, f := &c.assents, e.from.slot, &c.member.folder
	if e.promise.Folder == f.Folder && e.promise.Run == f.Runs.last().Run {
		a.promisedLives[slot] = max(a.promisedLives[slot], e.promise.Lives)
	}
	if e.digest != c.member.cluster.digest {
		return
	}
	if e.isClear {
		a.clearUnder[slot] = e.digest
	}
	if e.knowsDrained {
		a.knowDrained |= only(slot)
	}
}

// checkPromises is for a member that has just joined.
func (c *machine) checkPromises() {
	roster := &c.meta().Roster
	for slot, name := range &c.member.Listed {
		if name != "" && slot != c.slot && roster[slot].Standing != removed && c.assents.promisedLives[slot] != roster[c.slot].Lives {
			c.fail("%s has joined with no promise from %s to this run", c.address, name)
		}
	}
}

// checkCleared is for a member that has just stored the end of its drain.
func (c *machine) checkCleared() {
	for slot := range c.member.cluster.named.all {
		isClear := c.assents.clearUnder[slot] == c.member.cluster.digest
		c.require(isClear || c.assents.beganDrained, "%s ends its drain, and slot %d has not shown that it has nothing left for it", c.address, slot)
	}
}

// checkDrainIsKnown follows each round.
func (c *machine) checkDrainIsKnown() {
	if c.member.phase() == Drained && !c.assents.isDrained {
		c.assents.isDrained = true
		c.require(c.member.cluster.named&^c.assents.knowDrained == 0, "%s says that it has drained before all have stored that", c.address)
	}
}

// storedNote returns nil if the folder has none.
func (f *disk) storedNote(key string) *note { return decode[note](f.onShelf(notePrefix, key)) }

// barsCredit reports that the folder alone would stop another member from crediting a key.
func (f *disk) barsCredit(key string) bool {
	n := f.storedNote(key)
	return n != nil && (n.Credited || slices.ContainsFunc(n.Tries, try.isOpen))
}

// hasOriginal reports that the machine has the one and only folder of an identity.
func (c *machine) hasOriginal(identity int) bool {
	return c.books != nil && c.books.identity == identity && len(c.ledger.branches[identity]) == 1
}

// checkTried is for a keyed deposit that has just been credited.
func (c *machine) checkTried(key string) {
	f, self := c.meta(), c.member.cluster.self
	if !c.hasOriginal(int(self)) {
		return
	}
	for _, peer := range c.machines {
		s := &f.Roster[peer.slot]
		if peer == c || s.Name == "" || s.Standing == removed {
			continue
		}
		c.require(s.Lives > 0, "%s credits %s before %s has joined", c.address, key, peer.name)
		if peer.hasOriginal(int(s.identity(peer.slot))) {
			n := peer.storedNote(key)
			c.require(n != nil && (n.Credited || n.tryOf(self).isOpen()), "%s credits %s, and %s has not stored its try", c.address, key, peer.name)
		}
	}
	c.ledger.keys = append(c.ledger.keys, creditedKey{key, c.now, c.books})
}

// checkCopied is for a member that is about to store that it has copied the notes of some peers.
func (c *machine) checkCopied(from slots) {
	for _, peer := range c.machines {
		isSame := peer.hasOriginal(int(c.member.folder.Roster[peer.slot].identity(peer.slot)))
		if !from.has(peer.slot) || !isSame || c.config.KeyLifetime < longLifetime {
			continue
		}
		for _, k := range c.ledger.keys {
			wasThere := k.by == peer.books && k.at < c.ledger.original(c.books.identity).openedAt // a copy may get a page that its original asked for
			c.require(!wasThere || c.barsCredit(k.key), "%s has copied the notes of %s, and lacks that of %s", c.address, peer.name, k.key)
		}
	}
}
