package member

import (
	"maps"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model"
)

// ledger holds what each identity has made durable against what its clients were told.
type ledger struct {
	*world
	accounts  map[accountKey]*account
	folders   map[int]uint64 // by identity
	drained   []int
	mayStrand bool // an identity has ended with no drain
}

type accountKey struct {
	identity int
	counter  string
}

type account struct {
	// From the disk.
	own      map[model.Column]int64
	received map[int]int64
	view     []model.Cell
	// From the clients, by kind: the units that they know to have taken effect, and those that may have.
	sure, maybe [2]int64
}

var columnOf = [2]model.Column{Spend: model.Spent, Deposit: model.Deposited}

func (l *ledger) account(identity int, counter string) *account {
	key := accountKey{identity, counter}
	if l.accounts[key] == nil {
		l.accounts[key] = &account{own: map[model.Column]int64{}, received: map[int]int64{}}
	}
	return l.accounts[key]
}

func (a *account) balance() (balance int64) {
	for _, total := range a.received {
		balance += total
	}
	for column, total := range a.own {
		if column == model.Deposited {
			total = -total
		}
		balance -= total
	}
	return balance
}

func (l *ledger) granted(from, to int, counter string) int64 {
	return l.account(from, counter).own[model.Column(to)]
}

// identity returns -1 for a folder that has not joined, or knows that it was replaced.
func (c *machine) identity() int {
	if f := c.meta(); f.Claim == 0 && f.Roster[c.slot].Folder == f.Folder {
		return c.slot + (f.Roster[c.slot].Lives-1)*Slots
	}
	return -1
}

// audit enters a write that has become durable. No identity overdraws, and none is credited
// with more than was debited for it, so no counter is oversold.
func (l *ledger) audit(c *machine, keys []string) {
	self := c.identity()
	if self >= 0 {
		folder := c.meta().Folder
		l.require(l.folders[self] == 0 || l.folders[self] == folder, "identity %d has two folders", self)
		l.folders[self] = folder
	}
	for _, key := range keys {
		if key[0] != counterPrefix {
			continue
		}
		counter := key[1:]
		a, stored := l.account(self, counter), account{own: map[model.Column]int64{}, received: map[int]int64{}}
		a.view = decode[record]([]byte(c.synced[key])).Cells
		for _, cell := range a.view {
			owner := int(cell.Owner)
			if owner == self {
				stored.own[cell.Column] = cell.Total
				l.require(cell.Total == a.own[cell.Column] || c.removed || !slices.Contains(l.drained, int(cell.Column)), "%d grants to %d, which has drained", self, cell.Column)
				continue
			}
			l.require(cell.Total <= l.account(owner, counter).own[cell.Column], "%d has heard %v of %s, which is not durable", self, cell, counter)
			if int(cell.Column) == self {
				stored.received[owner] = cell.Total
			}
		}
		for column, total := range a.own {
			l.require(stored.own[column] >= total, "%d has forgotten a change of %s", self, counter)
		}
		a.own, a.received = stored.own, stored.received
		l.require(a.balance() >= 0, "%d has oversold %s", self, counter)
		l.checkClients(self, counter)
	}
	l.checkDeliveries()
	if self >= 0 && c.meta().Drained.has(c.slot) && !slices.Contains(l.drained, self) {
		l.checkDrained(c)
	}
	l.checkRemovals(c)
}

// checkRemovals finds those that no operator has forced.
func (l *ledger) checkRemovals(at *machine) {
	for _, c := range l.machines {
		s := at.meta().Roster[c.slot]
		if s.Standing == removed && !c.removed {
			l.require(slices.Contains(l.drained, c.slot+(s.Lives-1)*Slots), "%s was removed before its drain had ended", c.name)
			l.tally["removals after a drain"]++
			c.removed = true
			l.after(l.upTo(time.Second), c.insistOnRemoval)
		}
	}
}

// Deliveries are deposits that go to any member. Each has two bits of this counter to itself.
const deliveries = "deliveries"

func (l *ledger) delivered() (total int64) {
	for id := range l.folders {
		total += l.account(id, deliveries).own[model.Deposited]
	}
	return total
}

func (l *ledger) checkDeliveries() {
	l.require(l.delivered()&0x2aaaaaaaaaaaaaaa == 0, "a key is credited twice: %b", l.delivered())
}

func (l *ledger) checkClients(identity int, counter string) {
	a := l.account(identity, counter)
	for kind, column := range columnOf {
		if counter == deliveries && column == model.Deposited {
			continue
		}
		l.require(a.own[column] >= a.sure[kind], "%d has answered for more of %s than is on its disk", identity, counter)
		l.require(a.own[column] <= a.sure[kind]+a.maybe[kind], "%d has applied a request of %s twice, or one that it refused", identity, counter)
	}
}

// checkDrained holds a member to the promise that it can be removed with no loss.
func (l *ledger) checkDrained(c *machine) {
	self, roster := c.identity(), c.meta().Roster
	l.tally["drains"]++
	for _, counter := range l.counters {
		l.require(l.account(self, counter).balance() == 0, "%d has drained, and holds some of %s", self, counter)
		for slot := range roster.where((*seat).present).all {
			peer := int(roster[slot].identity(slot))
			l.checkArrived(self, peer, counter)
			l.checkArrived(peer, self, counter)
			l.checkTold(&roster, self, peer, counter)
			l.checkTold(&roster, peer, self, counter)
		}
	}
	if l.drained = append(l.drained, self); l.chance(70) && !l.calm {
		replaced := c.replaced
		l.after(0, func() { _ = c.replaced == replaced && c.remove() })
	}
}

func (l *ledger) checkArrived(from, to int, counter string) {
	l.require(l.granted(from, to, counter) == l.account(to, counter).received[from], "a grant of %s from %d to %d has not arrived", counter, from, to)
}

// checkTold is for the grants of identities that have ended, which only a third may know of.
func (l *ledger) checkTold(r *roster, teller, to int, counter string) {
	for _, cell := range l.account(teller, counter).view {
		isTold := int(cell.Column) != to || r.isLive(cell.Owner) || cell.Total <= l.account(to, counter).received[int(cell.Owner)]
		l.require(isTold, "only %d knows of a grant of %s from %d to %d", teller, counter, cell.Owner, to)
	}
}

// left returns what some identities hold of a counter. It checks that this is all that was deposited
// and not spent, but for what other identities took with them.
func (l *ledger) left(live []int, counter string) (held int64) {
	var unspent, stranded int64
	for _, id := range slices.Sorted(maps.Keys(l.folders)) {
		a := l.account(id, counter)
		l.checkClients(id, counter)
		unspent += a.own[model.Deposited] - a.own[model.Spent]
		if slices.Contains(live, id) {
			held += a.balance()
		} else {
			stranded += a.balance()
		}
		for from := range l.folders {
			if !slices.Contains(live, id) || !slices.Contains(live, from) {
				stranded += l.granted(from, id, counter) - a.received[from]
			}
		}
	}
	l.require(held+stranded == unspent, "of %s, %d is unspent, but %d is held and %d stranded", counter, unspent, held, stranded)
	l.require(stranded == 0 || l.mayStrand, "%d of %s is stranded, and no folder was lost", stranded, counter)
	return held
}
