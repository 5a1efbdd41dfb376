package member

import (
	"slices"
	"time"
)

// These faults are an operator's changes of who belongs.

func ignore(Result) {}

func (c *machine) drain() {
	if c != c.machines[0] {
		c.call(Request{Kind: Drain}, ignore)
	}
}

// followDrain is what an operator may do once a drain has ended.
func (c *machine) followDrain() {
	switch c.Below(4) {
	case 0:
		c.forceOut()
		return
	case 1:
		c.after(c.upTo(200*ms), c.wipe)
	}
	for range 4 {
		c.after(c.upTo(500*ms), c.removeIfSafe)
	}
}

func (c *machine) isKnownToFirst() bool { return c.machines[0].meta().Roster[c.slot].Name != "" }

// forceOut removes a member that may not have drained, and may still run.
func (c *machine) forceOut() {
	if !c.mayGo() || !c.isKnownToFirst() {
		return
	}
	c.tally["removals"]++
	c.removed = true
	if c.chance(50) {
		c.lost = true
		c.crash()
	} else if c.chance(30) {
		c.after(c.upTo(200*ms), func() { c.declare(c.disk) }) // a new folder races with the removal
	}
	if at := pick(c.world, c.machines...); !at.removed {
		at.call(Request{Kind: ForceRemove, Name: c.name}, ignore)
	}
	c.after(c.upTo(time.Second), c.insistOnRemoval)
}

func (c *machine) insistOnRemoval() {
	c.machines[0].call(Request{Kind: ForceRemove, Name: c.name}, func(r Result) {
		if r.Err != nil {
			c.after(100*ms, c.insistOnRemoval)
		}
	})
}

// removeIfSafe leaves it to another member to say whether that is so. The ledger checks.
func (c *machine) removeIfSafe() {
	if at := pick(c.world, c.machines...); c.mayGo() && !at.seceded {
		at.call(Request{Kind: Remove, Name: c.name}, ignore)
	}
}

func (w *world) hasSecession() bool {
	return slices.ContainsFunc(w.machines, func(c *machine) bool { return c.seceded })
}

// secede has a member that is cut off and the first remove each other. The first must win, by its
// slot. Any other that meets the seceder before it has joined the first's side may be stopped too.
func (c *machine) secede() {
	isStranger := func(other *machine) bool { return !other.isKnownToFirst() || c.meta().Roster[other.slot].Name == "" }
	if !c.mayGo() || c.books == nil || c.hasSecession() || slices.ContainsFunc(c.machines, isStranger) || c.chance(50) {
		return
	}
	c.removed = true
	c.seceded = true
	c.isolateFor(c.upTo(2 * time.Second))
	c.machines[0].call(Request{Kind: ForceRemove, Name: c.name}, func(r Result) {
		if r.Err != nil {
			c.insistOnRemoval()
			return
		}
		if c.member == nil || !c.member.admission.serves {
			return // one that has yet to be sure of its folder may remove only some, and so win the rest to its side
		}
		c.tally["sides that removed each other"]++
		for _, other := range c.machines {
			c.call(Request{Kind: ForceRemove, Name: other.name}, ignore)
		}
	})
}

func (c *machine) haltedAsRemoved() {
	original := c.machineAt(c.name)
	isBystander := c.hasSecession() && c != c.machines[0]
	c.require(original.removed || isBystander, "%s takes itself for removed", c.address)
	c.tally["removed members halted"]++
	c.lost = true
	switch {
	case c == c.twin:
		c.endTwin()
	case !c.removed:
		c.removed = true
		c.insistOnRemoval()
	}
}

func (c *machine) addAnother() {
	if len(c.machines) < 6 && !c.hasSecession() {
		c.tally["additions"]++
		added := c.addMachine()
		added.isAdded = true
		added.start()
	}
}
