package member

import (
	"errors"
	"maps"
	"time"
)

// These faults befall folders. The first machine keeps its folder and its place, since a cluster
// that has lost all its folders is a new one.

func (c *machine) mayGo() bool { return c != c.machines[0] && c != c.twin && !c.removed }

func (c *machine) backUp() { c.backup = c.copy() }

func (c *machine) hasBackup() bool { return c.backup != nil && c.backup.meta().Folder != 0 }

// replaceFolder also ends a twin, as the operator has looked into the matter.
func (c *machine) replaceFolder(with *disk) {
	c.kill()
	c.disk = with
	c.doubted = false
	c.replaces = false
	c.alone = false
	if !c.calm && c.chance(50) { // on a new machine
		c.skew = c.machines[0].skew
	}
	if c.twin != nil && c.twin.slot == c.slot {
		c.endTwin()
	}
}

func (c *machine) wipe() {
	if c.mayGo() {
		c.tally["wipes"]++
		c.replaceFolder(newDisk())
		c.replaces = true
	}
}

func (c *machine) restore() {
	if c.mayGo() && c.hasBackup() {
		c.tally["declared restores"]++
		c.declare(c.backup)
	}
}

func (c *machine) declare(old *disk) {
	c.replaceFolder(old.copy())
	mustForce := !c.meta().RolledBack
	err := DeclareRestored(c.disk, c.stamps, c.Uint64()|1, mustForce)
	c.require(err == nil, "a restore cannot be declared: %v", err)
}

// declareInVain does so to a copy of a sound folder, which would lose its budget.
func (c *machine) declareInVain() {
	if !c.doubted && c.books != nil && c.synced == nil {
		err := DeclareRestored(c.copy(), c.stamps, 1, false)
		c.require(errors.Is(err, ErrLosesBudget), "the sound folder of %s is declared restored: %v", c.name, err)
	}
}

// restoreInPlace keeps the machine's stamps, and reports nothing to the member.
func (c *machine) restoreInPlace() {
	if !c.mayGo() || !c.hasBackup() {
		return
	}
	c.tally["undeclared restores"]++
	if c.backup.meta().joining() {
		c.tally["backups from before a join"]++
	}
	c.replaceFolder(c.backup.copy())
	c.doubted = true
}

func (c *machine) restoreUndeclared() {
	if c.mayGo() && c.hasBackup() {
		c.restoreInPlace()
		c.mislead()
	}
}

// mislead starts an old folder where nothing may know better: on a new machine, on one that it was
// left behind on, or with the operator's word, and often behind a cut.
func (c *machine) mislead() {
	c.stamps = newStamps()
	switch c.Below(4) {
	case 0:
		c.alone = true
	case 1:
		c.fresh[c.meta().Folder] = *c.meta().Runs.last()
	}
	switch c.Below(3) {
	case 0:
		c.isolateFor(c.upTo(2 * time.Second))
	case 1:
		c.cutLinks()
	}
	c.start()
}

func (c *machine) newTwin(folder *disk) *machine {
	c.twin = &machine{world: c.world, disk: folder, stamps: newStamps(), name: c.name, address: c.name + "'", slot: c.slot}
	return c.twin
}

func (w *world) endTwin() {
	w.twin.lost = true
	w.twin.crash()
	w.twin = nil
}

// copyElsewhere starts a second process for the member, on a backup or on a copy of this moment.
func (c *machine) copyElsewhere() {
	if !c.mayGo() || c.twin != nil || c.books == nil {
		return
	}
	source := c.disk
	if c.hasBackup() && !c.backup.meta().joining() && c.chance(60) {
		source = c.backup
	}
	c.doubted = true
	twin := c.newTwin(source.copy())
	twin.doubted = true
	twin.mislead()
}

// mistype starts a second process for the member, on an empty folder.
func (c *machine) mistype() {
	if c.mayGo() && c.twin == nil && identityIn(c.meta()) >= 0 {
		twin := c.newTwin(newDisk())
		twin.mistyped = true
		twin.start()
	}
}

// halted requires a cause, and does as an operator would.
func (c *machine) halted(why error) {
	isOld := c.doubted && (errors.Is(why, ErrRolledBack) || errors.Is(why, ErrForeign) && c.meta().joining())
	switch {
	case c.scripted:
		c.stopped = why
	case errors.Is(why, ErrRemoved):
		c.haltedAsRemoved()
	case c.mistyped && errors.Is(why, ErrForeign):
		c.tally["mistyped paths refused"]++
		c.endTwin()
	case isOld && c == c.twin:
		c.tally["copies halted"]++
		c.checkHaltLasts(why)
		c.endTwin()
	case isOld:
		c.tally["old folders halted"]++
		c.checkHaltLasts(why)
		c.declare(c.disk)
	default:
		c.fail("%s halts for no fault: %v", c.address, why)
	}
}

// checkHaltLasts opens the folder where no stamp or peer could stop it again.
func (c *machine) checkHaltLasts(why error) {
	if !errors.Is(why, ErrRolledBack) {
		return
	}
	config := c.config
	config.Slot = c.slot
	_, err := Open(config, lone{&disk{data: maps.Clone(c.data)}, newStamps()}, 1, 1)
	c.require(err != nil, "%s has halted, and would start again: %v", c.address, why)
}

// restoreAmongTheIgnorant lets only one peer hear what the member does after a backup, and then
// restores that where it reaches all but this peer.
func (c *machine) restoreAmongTheIgnorant() {
	witness := pick(c.world, c.machines...)
	span := c.upTo(time.Second)
	c.backUp()
	c.cut[c.slot] = ^only(witness.slot)
	c.after(span, func() {
		if !c.mayGo() || !c.hasBackup() {
			return
		}
		c.restoreInPlace()
		c.stamps = newStamps()
		c.cut[c.slot] = only(witness.slot)
		c.cut[witness.slot] |= only(c.slot)
		c.start()
	})
	c.after(span+c.upTo(2*time.Second), c.heal)
}
