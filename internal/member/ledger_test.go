package member

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model"
)

// ledger audits every write that becomes durable. No identity overdraws, and none is credited
// with more than was debited for it, so no counter is oversold unless a copy has served.
type ledger struct {
	*world
	branches map[int][]*books // by identity, the original first
	// credited holds the amounts of the deliveries that were credited, and doubtful those of them
	// that a member which was cut off for good, or was copied, may credit again.
	credited, doubtful int64
	keys               []creditedKey
}

type creditedKey struct {
	key string
	at  time.Duration
	by  *books
}

func (l *ledger) newBooks(c *machine, f *meta) {
	self := identityIn(f)
	earlier := l.branches[self]
	l.require(earlier == nil || earlier[0].folder == f.Folder, "identity %d has two folders", self)
	c.books = &books{identity: self, folder: f.Folder, accounts: map[string]*account{}, openedAt: l.now, isCopy: earlier != nil}
	l.branches[self] = append(earlier, c.books)
}

// openBooks takes a copy that starts for the first time as it finds it.
func (l *ledger) openBooks(c *machine) {
	if c.books != nil || identityIn(c.meta()) < 0 {
		return
	}
	l.newBooks(c, c.meta())
	c.books.hasDrained = c.meta().Drained.has(c.slot)
	err := scanRecords(c.disk, func(counter string, r *record) error {
		a := c.books.account(counter)
		a.view = r.Cells
		for kind, column := range columnOf {
			a.sure[kind] = totalIn(a.view, c.books.identity, column)
		}
		return nil
	})
	l.require(err == nil, "a backup cannot be read: %v", err)
}

// noteFork is for a copy that begins to serve. It may disown the tries of its identity.
func (l *ledger) noteFork(b *books) {
	b.hasServed = true
	for _, branch := range l.branches[b.identity] {
		l.doubtful |= branch.credited
	}
}

// isForked reports that a copy of an identity's folder has served.
func (l *ledger) isForked(identity int) bool {
	return slices.ContainsFunc(l.branches[identity], func(b *books) bool { return b.hasServed })
}

// original returns nil for an identity that never ran.
func (l *ledger) original(identity int) *books {
	if all := l.branches[identity]; all != nil {
		return all[0]
	}
	return nil
}

// audit enters a write, while the machine's meta is still the one before it.
func (l *ledger) audit(c *machine, written *meta, keys []string) {
	if c.books == nil && identityIn(written) >= 0 {
		l.newBooks(c, written)
		for _, key := range c.keysWithin(counterKeys, counterKeysEnd) {
			l.require(slices.Contains(keys, key), "%s joins with a counter of an earlier folder", c.address)
		}
		if c.books.isCopy { // it has joined a second time
			l.noteFork(c.books)
		}
	}
	for _, key := range keys {
		if c.books == nil {
			l.fail("%s stores a counter before it has joined", c.address)
		}
		switch key[0] {
		case quotaPrefix:
			l.auditQuota(c, key)
		case counterPrefix:
			l.auditCounter(c, key[1:], decode[record](c.data[key]).Cells)
		}
	}
	if slices.ContainsFunc(keys, func(key string) bool { return key[0] != counterPrefix || isShelf(key[1:]) }) {
		l.auditShelves(c)
	}
}

func (l *ledger) auditCounter(c *machine, counter string, view []model.Cell) {
	self, a := c.books.identity, c.books.account(counter)
	for _, cell := range a.view {
		if totalIn(view, int(cell.Owner), cell.Column) < cell.Total {
			l.fail("%d has forgotten %v of %s", self, cell, counter)
		}
	}
	for _, cell := range view {
		rise := cell.Total - totalIn(a.view, int(cell.Owner), cell.Column)
		switch {
		case rise == 0:
		case int(cell.Owner) != self:
			l.checkHeardCell(self, counter, cell)
		case cell.Column == model.Deposited && counter == deliveries:
			l.checkCredit(c, rise)
		case cell.Column == model.Deposited:
			a.deposits = append(a.deposits, deposited{l.now, cell.Total})
		case cell.Column != model.Spent:
			l.checkGrant(c, cell.Column)
		}
	}
	a.view = view
	if balanceIn(view, self) < 0 {
		l.fail("%d has oversold %s", self, counter)
	}
	l.checkClients(c.books, counter)
}

func (l *ledger) checkHeardCell(self int, counter string, cell model.Cell) {
	for _, b := range l.branches[int(cell.Owner)] {
		if totalIn(b.account(counter).view, b.identity, cell.Column) >= cell.Total {
			return
		}
	}
	l.fail("%d has heard %v of %s, which is not durable", self, cell, counter)
}

// checkGrant goes by what the granter knew before the round.
func (l *ledger) checkGrant(c *machine, column model.Column) {
	self, to := c.books.identity, int(column)
	seat := &c.meta().Roster[to%Slots]
	newest := int(seat.identity(to % Slots))
	switch receiver := l.original(to); {
	case receiver == nil:
		l.fail("%d grants to %d, which never ran", self, to)
	case to < newest || seat.Standing == removed:
		l.fail("%d grants to %d, which it knows to have ended", self, to)
	case to == newest && seat.Standing == draining:
		l.fail("%d grants to %d, which it knows to drain", self, to)
	case receiver.hasDrained && !c.removed && !c.books.isCopy && !l.isForked(self) && l.isSeated(c):
		l.fail("%d grants to %d, which has drained", self, to)
	}
}

// isSeated reports that no newer folder has joined in a machine's slot.
func (l *ledger) isSeated(c *machine) bool { return l.branches[c.books.identity+Slots] == nil }

// Deliveries are deposits that go to any member. Each has two bits of this counter to itself, so a double credit shows.
const (
	deliveries = "deliveries"
	upperBits  = 0x2aaaaaaaaaaaaaaa
)

func (l *ledger) checkCredit(c *machine, amounts int64) {
	if c.seceded || l.isForked(c.books.identity) {
		l.doubtful |= amounts
	}
	again := amounts & (l.credited&^l.doubtful | upperBits)
	l.require(again == 0, "%s credits a key twice: %b", c.address, again)
	l.credited |= amounts
	c.books.credited |= amounts
}

func (l *ledger) checkClients(b *books, counter string) {
	a := b.account(counter)
	for kind, column := range columnOf {
		stored := totalIn(a.view, b.identity, column)
		switch {
		case counter == deliveries && column == model.Deposited, isShelf(counter):
		case stored < a.sure[kind]:
			l.fail("%d has answered for more of %s than is on its disk", b.identity, counter)
		case stored > a.sure[kind]+a.maybe[kind]:
			l.fail("%d has applied a request of %s twice, or one that it refused", b.identity, counter)
		}
	}
}
