package member

import (
	"errors"
	"slices"
	"time"
)

// These checks are of a cluster whose faults have ended.

// members returns the machines that were not removed.
func (w *world) members() []*machine {
	return slices.DeleteFunc(slices.Clone(w.machines), func(c *machine) bool { return c.removed })
}

// unrest returns what the cluster has yet to finish, by its members' own account.
func (w *world) unrest() string {
	switch {
	case w.clients.busy > 0:
		return "a client has not ended"
	case w.twin != nil:
		return "neither a copy nor its original has halted"
	case w.now < w.traffic.lastBatchAt+500*ms:
		return "the counters do not fall silent"
	}
	for _, c := range w.machines {
		switch m := c.member; {
		case c.removed && c.lost:
		case c.removed:
			return c.name + " was removed, and has not stopped"
		case m == nil || m.phase() != Serving && m.phase() != Drained:
			return c.name + " neither serves nor has drained"
		case len(m.holds.byKey) > 0:
			return c.name + " has an open hold"
		case m.unanswered() != 0 || m.deposits.uncopied() != 0 || m.cluster.digest != w.firstDigest():
			return c.name + " waits for a peer"
		case slices.ContainsFunc(m.counters.stocked, func(c *counter) bool { return c.Owes != 0 && !c.id.isQuota() }):
			return c.name + " has news that is not acknowledged"
		}
	}
	return ""
}

func (w *world) firstDigest() uint64 { return w.machines[0].member.cluster.digest }

func (w *world) settle() {
	for deadline := w.now + time.Minute; w.unrest() != ""; w.runFor(250 * ms) {
		w.require(w.now < deadline, "%s", w.unrest())
		w.overrule()
	}
}

// overrule does as an operator would for a process that says that it waits in vain.
func (w *world) overrule() {
	isWaiting := func(c *machine) bool {
		return c != nil && c.member != nil && c.member.phase() == Checking && w.now > c.startedAt+8*time.Second
	}
	var staying slots
	for _, c := range w.members() {
		staying |= only(c.slot)
	}
	for _, c := range w.members() {
		hasTwin := w.twin != nil && w.twin.slot == c.slot
		switch {
		case hasTwin && (isWaiting(w.twin) || isWaiting(c)):
			w.tally["copies that waited in vain"]++
			w.endTwin()
		case isWaiting(c) && c.member.awaited()&staying == 0:
			w.tally["folders that no peer could check"]++
			c.crash()
			c.alone = true
			c.start()
		}
	}
}

// clockLeads adds up how far members have seen their peers' clocks ahead. A hello that is quicker than all before may show more.
func (w *world) clockLeads() (sum time.Duration) {
	for _, c := range w.members() {
		for _, term := range c.meta().Terms {
			sum += term.Ahead
		}
	}
	return sum
}

// idle checks that a cluster at rest costs a heartbeat and no more, and lets its keys go.
func (w *world) idle() {
	const beats = 5
	timeTells := slices.ContainsFunc(w.members(), func(c *machine) bool { // a period may end, or a clock fall behind its peers'
		return len(c.member.counters.quotas) > 0 || c.member.folder.Clock > c.wall()
	})
	w.runFor(10 * time.Second)
	before := w.traffic
	leads := w.clockLeads()
	w.runFor(beats * w.config.Heartbeat)
	timeTells = timeTells || w.clockLeads() > leads
	hellos := w.traffic.hellos - before.hellos
	pairs := len(w.machines) * (len(w.machines) - 1)
	w.require(hellos <= 2*(beats+1)*pairs, "an idle cluster sends %d hellos in %d heartbeats", hellos, beats)
	w.require(w.traffic.items == before.items, "idle counters send messages")
	if w.config.KeyLifetime == longLifetime {
		w.require(w.traffic.writes == before.writes || timeTells, "an idle cluster writes")
		return
	}
	for _, c := range w.members() {
		for key := range c.data {
			w.require(key[0] != receiptPrefix && key[0] != notePrefix, "%s keeps a key too long", c.name)
		}
	}
}

// checkKeys is for keys that are still kept. Any one member's folder must be enough to stop a second credit.
func (w *world) checkKeys() {
	for _, b := range w.clients.answered {
		if w.chance(25) {
			b.retryVeryLate()
		}
	}
	for _, d := range w.clients.deliveries {
		for _, c := range w.members() {
			w.require(c.barsCredit(d.request.Key) || !d.isCredited() || d.isDoubtful() || c.books.isCopy, "%s knows nothing of the credit of %s", c.name, d.request.Key)
		}
		err := w.await(pick(w, w.sellers()...), d.request).Err
		w.require(err == nil && d.isCredited() || errors.Is(err, ErrInDoubt) && w.hasLostAFolder(), "at rest, %s gets %v", d.request.Key, err)
	}
}

func (w *world) hasLostAFolder() bool { return len(w.ledger.branches) > len(w.members()) }

// checkLeft returns what the members hold of a counter. All that was granted among them must have
// arrived, and each must know the sum.
func (w *world) checkLeft(counter string) (left int64) {
	members := w.members()
	for _, c := range members {
		w.ledger.checkClients(c.books, counter)
		left += c.books.balance(counter)
		for _, other := range members {
			w.ledger.checkArrived(&c.meta().Roster, c.books, other.books, counter)
		}
	}
	for _, c := range members {
		c.call(Request{Kind: Status, Name: counter}, func(status Result) {
			isRight := status.Err == nil && status.Value == left && status.Local == c.books.balance(counter)
			w.require(isRight, "%s takes %s for %+v, and it is %d", c.name, counter, status, left)
		})
	}
	return left
}
