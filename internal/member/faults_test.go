package member

import (
	"slices"
	"time"
)

// fault befalls a machine, if it can.
type fault func(*machine)

var allFaults = []fault{
	(*machine).kill, (*machine).lightFuse, (*machine).cutPower, (*machine).closeCleanly, (*machine).crashLoop, (*machine).moveAndReturn,
	(*machine).jumpClock,
	(*machine).cutLinks, (*machine).loseOneKind, (*machine).replayOldPackets,
	(*machine).wipe, (*machine).restore, (*machine).restoreUndeclared, (*machine).restoreInPlace,
	(*machine).restoreAmongTheIgnorant, (*machine).copyElsewhere, (*machine).mistype, (*machine).declareInVain,
	(*machine).drain, (*machine).forceOut, (*machine).removeIfSafe, (*machine).secede, (*machine).addAnother,
}

// drawFaults returns some kinds, so that those of a seed come often enough to meet each other.
func (w *world) drawFaults() []fault {
	kinds := slices.DeleteFunc(slices.Clone(allFaults), func(fault) bool { return w.chance(58) })
	return append(kinds, (*machine).backUp)
}

func (c *machine) kill() {
	c.crash()
	c.restartSoon()
}

func (c *machine) lightFuse() { c.fuse = 1 + c.Below(6) }

// cutPower comes soon after a crash that was aimed at a write, and perhaps after a restart.
func (c *machine) cutPower() {
	c.fuse = 1
	c.after(c.upTo(300*ms), func() {
		if c.synced != nil {
			c.tally["unsynced writes dropped"]++
		}
		c.kill()
		c.loseCache()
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

// moveAndReturn runs the member on another machine for a while, so that the stamps which it comes back to are behind.
func (c *machine) moveAndReturn() {
	home := c.stamps
	c.kill()
	c.stamps = newStamps()
	c.after(c.upTo(time.Second), func() {
		c.kill()
		if !c.doubted {
			c.stamps = home
		}
	})
}

// crashLoop makes more runs than a hello lists.
func (c *machine) crashLoop() {
	for i := range time.Duration(recentRuns + 2) {
		c.after(5*i*ms, func() {
			c.crash()
			c.start()
		})
	}
}

func (c *machine) closeCleanly() {
	if c.member != nil {
		c.round(c.member.Close)
		c.require(len(c.open) == len(c.inbox), "a close leaves a request unanswered") // those came as it answered others
		c.kill()
	}
}
