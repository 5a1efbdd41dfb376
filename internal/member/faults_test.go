package member

import (
	"errors"
	"slices"
	"time"
)

// The first machine keeps its folder and its place, since a cluster that has lost all its
// folders is a new one. Any other may be wiped, restored, copied, drained or lost.

// faults returns some kinds, so that those of a seed come often enough to meet each other.
func (w *world) faults() (kinds []func(*machine)) {
	for _, kind := range []func(*machine){
		(*machine).kill, (*machine).lightFuse, (*machine).cutPower, (*machine).closeCleanly, (*machine).cutLinks,
		(*machine).wipe, (*machine).restore, (*machine).restoreUndeclared, (*machine).copyElsewhere,
		(*machine).drain, (*machine).lose, (*machine).addAnother,
		(*machine).restoreInPlace, (*machine).mistype, (*machine).crashLoop, (*machine).removeIfSafe,
	} {
		if w.chance(45) {
			kinds = append(kinds, kind)
		}
	}
	return append(kinds, (*machine).backUp)
}

func (c *machine) kill()      { c.crash(); c.restartSoon() }
func (c *machine) lightFuse() { c.fuse = 1 + c.Below(6) }

// cutPower comes soon after a crash that was aimed at a write, and perhaps after a restart.
func (c *machine) cutPower() {
	c.fuse = 1
	c.after(c.upTo(300*time.Millisecond), func() {
		if len(c.touched) > 0 {
			c.tally["unsynced writes dropped"]++
		}
		c.kill()
		c.disk = c.afterPowerCut()
		c.reboot()
	})
}

// reboot keeps the stamps only if the runtime folder is on a disk.
func (c *machine) reboot() {
	old := c.stamps
	c.stamps = newStamps()
	if c.chance(50) {
		c.stale = old.fresh
	}
}

// crashLoop makes more runs than a hello lists.
func (c *machine) crashLoop() {
	for i := range time.Duration(2 * recentRuns) {
		c.after(5*i*time.Millisecond, func() {
			c.crash()
			c.start()
		})
	}
}

func (c *machine) closeCleanly() {
	if c.member != nil {
		c.round(c.member.Close)
		c.require(len(c.open) == 0, "a close leaves a request unanswered")
		c.kill()
	}
}

// cutLinks cuts some from the machine, and often those to it as well.
func (c *machine) cutLinks() {
	both := c.chance(70)
	for _, other := range c.machines {
		if c.chance(70) {
			if c.cut[c.slot] |= only(other.slot); both {
				c.cut[other.slot] |= only(c.slot)
			}
		}
	}
	c.after(c.upTo(2*time.Second), func() { c.cut = [Slots]slots{} })
}

// mayGo is false while an old folder runs: the machine may be the only one that knows better.
func (c *machine) mayGo() bool {
	return c != c.machines[0] && !c.removed && c.twin == nil && !slices.ContainsFunc(c.machines, func(other *machine) bool { return other.suspect })
}

func (c *machine) replaceFolder(with *disk) {
	c.kill()
	c.disk, c.replaced, c.ledger.mayStrand = with, c.replaced+1, true
}

func (c *machine) backUp() { c.backup = c.afterPowerCut() }

func (c *machine) wipe() {
	if c.mayGo() {
		c.tally["wipes"]++
		c.replaceFolder(newDisk())
		c.replaces = true
	}
}

func (c *machine) restore() {
	if c.mayGo() && c.backup != nil {
		c.tally["declared restores"]++
		c.declare(c.backup)
	}
}

func (c *machine) declare(old *disk) {
	c.replaceFolder(old.afterPowerCut())
	c.suspect, c.copied, c.replaces = false, false, false
	c.require(DeclareRestored(c.disk, c.stamps, c.Uint64()|1, true) == nil, "a restore cannot be declared")
}

// backupIsKnownOld reports that a peer which the backup will ask has stored something later.
func (c *machine) backupIsKnownOld() bool {
	if !c.mayGo() || c.backup == nil {
		return false
	}
	old := c.backup.meta()
	return old.Claim == 0 && slices.ContainsFunc(c.machines, func(peer *machine) bool {
		known := peer.meta()
		heard := known.Heard[c.slot]
		return peer != c && !peer.removed && old.Roster[peer.slot].Name != "" &&
			(heard.Folder == old.Folder && heard.Current.Writes > old.Runs.last().Writes || known.Roster[c.slot].Lives > old.Roster[c.slot].Lives)
	})
}

func (c *machine) restoreUndeclared() {
	if c.backupIsKnownOld() {
		c.replaceFolder(c.backup.afterPowerCut())
		c.stamps = newStamps()
		c.suspect = true
	}
}

// restoreInPlace needs no peer to know better.
func (c *machine) restoreInPlace() {
	if !c.mayGo() || c.backup == nil {
		return
	}
	old := c.backup.meta()
	stamp, _, _ := c.ReadStamp(old.Folder)
	if old.Folder == 0 || stamp.Writes <= old.Runs.last().Writes || old.Runs.last().Boot == 0 {
		return
	}
	c.tally["restores in place"]++
	c.replaceFolder(c.backup.afterPowerCut())
	c.suspect = true
	c.start()
	c.require(!c.suspect, "%s has opened a folder that is behind its stamp", c.name)
}

// mistype starts a second process for the member, on an empty folder.
func (c *machine) mistype() {
	if c.mayGo() && c.identity() >= 0 {
		c.twin = &machine{world: c.world, disk: newDisk(), stamps: newStamps(), name: c.name, address: c.name + "'", slot: c.slot, mistyped: true}
		c.twin.start()
	}
}

func (c *machine) copyElsewhere() {
	if c.backupIsKnownOld() {
		c.copied = true
		c.twin = &machine{world: c.world, disk: c.backup.afterPowerCut(), stamps: newStamps(), name: c.name, address: c.name + "'", slot: c.slot, suspect: true}
		c.twin.start()
	}
}

// halted does as an operator would.
func (c *machine) halted(why error) {
	switch {
	case c.scripted:
		c.stopped = why
	case c.mistyped && errors.Is(why, ErrForeign):
		c.tally["mistyped paths refused"]++
		c.twin = nil
	case c == c.twin && errors.Is(why, ErrRolledBack):
		c.tally["copies halted"]++
		c.twin = nil
	case errors.Is(why, ErrRolledBack) && (c.suspect || c.copied):
		c.tally["old folders halted"]++
		if c.twin != nil {
			c.twin.crash()
			c.twin = nil
		}
		c.declare(c.disk)
	case errors.Is(why, ErrRemoved) && c.removed:
		c.tally["removed members halted"]++
		c.lost = true
	default:
		c.require(false, "%s halts for no fault: %v", c.address, why)
	}
}

func (c *machine) drain() {
	if c != c.machines[0] {
		c.call(Request{Kind: Drain}, func(*Request) {})
	}
}

// lose removes a member that has not drained, and may still run.
func (c *machine) lose() {
	if c.remove() {
		c.ledger.mayStrand = true
	}
}

func (c *machine) remove() bool {
	if !c.mayGo() || c.machines[0].meta().Roster[c.slot].Name == "" {
		return false
	}
	c.tally["removals"]++
	if c.removed, c.lost = true, c.chance(50); c.lost {
		c.crash()
	}
	if at := pick(c.world, c.machines...); !at.removed {
		at.call(Request{Kind: ForceRemove, Name: c.name}, func(*Request) {})
	}
	c.after(c.upTo(time.Second), c.insistOnRemoval)
	return true
}

// removeIfSafe leaves it to another member to say whether that is so. The ledger checks.
func (c *machine) removeIfSafe() {
	if c.mayGo() {
		pick(c.world, c.machines...).call(Request{Kind: Remove, Name: c.name}, func(*Request) {})
	}
}

func (c *machine) insistOnRemoval() {
	c.machines[0].call(Request{Kind: ForceRemove, Name: c.name}, func(r *Request) {
		if r.Err != nil {
			c.after(100*time.Millisecond, c.insistOnRemoval)
		}
	})
}

func (c *machine) addAnother() {
	if len(c.machines) < 6 {
		c.tally["additions"]++
		c.addMachine().start()
	}
}
