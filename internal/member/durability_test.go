package member

import "slices"

// These checks hold each round to its order: the write, the stamp, and only then packets and answers.

// differsInSubstance compares what a restored folder must not lose unnoticed.
func differsInSubstance(a, b *meta) bool {
	return a.Folder != b.Folder || a.Claim != b.Claim || a.Wakes != b.Wakes || a.Tries != b.Tries || a.Epoch != b.Epoch ||
		a.Drained != b.Drained || a.Uncopied != b.Uncopied || a.Promises != b.Promises || a.Roster != b.Roster
}

// differs leaves out only the age of the keys, which a crash may set back.
func differs(a, b *meta) bool {
	return differsInSubstance(a, b) || a.Heard != b.Heard || a.Addresses != b.Addresses ||
		a.Keys.Generation != b.Keys.Generation || a.RolledBack != b.RolledBack || !slices.Equal(a.Runs, b.Runs)
}

func (c *machine) checkStoredMeta() {
	c.require(!differs(c.meta(), metaIn(c.durableData())), "%s reads another meta than it wrote", c.address)
}

// checkWrite comes before the changes are written.
func (c *machine) checkWrite(written *meta) {
	c.require(c.member.counters.ended.Len() == 0 || c.member.Halted(), "%s writes before it has acted on an order that has ended", c.address)
	if c.hasSpoken {
		c.fail("%s writes after it has spoken", c.address)
	}
	if c.member.Halted() {
		c.require(!c.putsData(), "%s stores part of the round in which it halted", c.address)
		return
	}
	before := c.meta()
	c.checkOnlyRises(before, written)
	if written.Runs.last().Writes <= before.Runs.last().Writes && (c.putsData() || differsInSubstance(before, written)) {
		c.fail("%s has changed, and its mark has not", c.address)
	}
}

// checkOnlyRises is for what a member must never take back.
func (c *machine) checkOnlyRises(before, now *meta) {
	if now.Wakes < before.Wakes || now.Tries < before.Tries || now.Epoch < before.Epoch {
		c.fail("%s has set back one of its counts", c.address)
	}
	for _, peer := range c.machines {
		was, is := &before.Roster[peer.slot], &now.Roster[peer.slot]
		keepsStanding := is.Lives == was.Lives || was.Standing == removed
		if is.Lives < was.Lives || keepsStanding && is.Standing < was.Standing {
			c.fail("%s had %s as %v, and now as %v", c.address, peer.name, *was, *is)
		}
		given, kept := &before.Promises[peer.slot], &now.Promises[peer.slot]
		if kept.Lives < given.Lives || kept.Lives == given.Lives && kept.Folder != given.Folder {
			c.fail("%s breaks its promise to %s", c.address, peer.name)
		}
	}
}

// putsData reports that a counter or a key is about to be written.
func (f *disk) putsData() bool {
	return slices.ContainsFunc(f.changes, func(c change) bool {
		return c.end == "" && c.key[0] != metaPrefix && c.key[0] != runPrefix
	})
}

func (c *machine) checkStampWrite(mark Mark) {
	if mark != *c.meta().Runs.last() {
		c.fail("%s stamps a mark that is not durable", c.address)
	}
	if !c.proof.isStamped && !c.member.admission.listens {
		c.fail("%s stamps a folder that may be old", c.address)
	}
}

// checkNothingIsPending comes before anything leaves.
func (c *machine) checkNothingIsPending() {
	m := c.member
	if len(c.changes) > 0 || c.synced != nil || m.folder.needsWrite {
		c.fail("%s speaks while a write is pending", c.address)
	}
	if c.hasSpoken {
		return
	}
	c.hasSpoken = true
	if differs(&m.folder.meta, c.meta()) || len(m.keys.receipts.fresh)+len(m.deposits.notes.fresh) > 0 {
		c.fail("%s speaks of a state that it has not stored", c.address)
	}
	if m.admission.listens && c.fresh[m.folder.Folder] != *m.folder.Runs.last() {
		c.fail("%s speaks before its stamp is written", c.address)
	}
}
