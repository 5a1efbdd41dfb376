package member

import (
	"time"

	"github.com/escrowsim/escrowsim/model"
)

// books are the accounts of one identity on one disk. A copy of the folder has books of its own, which
// begin where the backup was made, so that all which it does is checked but for selling the same units again.
type books struct {
	identity int
	folder   uint64
	accounts map[string]*account // by counter
	carts    []*cart
	// parked holds the lines of undecided baskets, by key, as of the last write.
	parked   map[string]*holdRecord
	openedAt time.Duration
	// toldClock is the furthest that the first member has stored its clock to be.
	toldClock time.Duration
	credited  int64 // the amounts of the deliveries
	isCopy    bool
	// hasServed is set only for a copy.
	hasServed, hasDrained bool
}

// account is what an identity has made durable of a counter, and what its clients were told.
type account struct {
	view []model.Cell
	// deposits holds each total of its own deposits, and when it was reached.
	deposits []deposited
	// By kind: the units that clients know to have taken effect, and those that may have.
	sure, maybe [2]int64
}

type deposited struct {
	at    time.Duration
	total int64
}

var columnOf = [2]model.Column{Spend: model.Spent, Deposit: model.Deposited}

func (b *books) account(counter string) *account {
	a := b.accounts[counter]
	if a == nil {
		a = new(account)
		b.accounts[counter] = a
	}
	return a
}

func totalIn(view []model.Cell, owner int, column model.Column) int64 {
	for _, cell := range view {
		if int(cell.Owner) == owner && cell.Column == column {
			return cell.Total
		}
	}
	return 0
}

func balanceIn(view []model.Cell, identity int) (balance int64) {
	for _, cell := range view {
		isOwn := int(cell.Owner) == identity
		switch {
		case isOwn && cell.Column == model.Deposited, !isOwn && int(cell.Column) == identity:
			balance += cell.Total
		case isOwn:
			balance -= cell.Total
		}
	}
	return balance
}

func (b *books) balance(counter string) int64 { return balanceIn(b.account(counter).view, b.identity) }

// grant returns what these books know one identity to have granted another.
func (b *books) grant(counter string, from, to int) int64 {
	return totalIn(b.account(counter).view, from, model.Column(to))
}

func (a *account) depositedBy(when time.Duration) (total int64) {
	for _, d := range a.deposits {
		if d.at <= when {
			total = d.total
		}
	}
	return total
}

// identityIn returns -1 for a folder that has not joined, or knows that it was replaced.
func identityIn(f *meta) int {
	own := &f.Roster[f.Slot]
	if f.joining() || own.Folder != f.Folder {
		return -1
	}
	return f.Slot + (own.Lives-1)*Slots
}
