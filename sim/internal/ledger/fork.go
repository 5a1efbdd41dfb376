package ledger

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
)

// An identity forks when it is restored under its own name, and goes on from an old disk. Its page
// then stands for both branches: it is ignored, and is charged with what the new one does. What
// that overdraws is excused, as if it had been among the first budgets. So the sums stay exact,
// and no other replica gains any room.

// Charge takes units from a page that is ignored, or gives them if they are below zero.
func (l *Ledger) Charge(p *Page, units int64) {
	paid := min(units, max(p.balance, 0))
	l.Excuse(units - paid)
	l.held -= paid
	l.islands.add(p.replica, -paid)
	p.balance -= paid
}

// Excuse allows for units that have come into being.
func (l *Ledger) Excuse(units int64) {
	l.changed = true
	l.budgets += units
	l.excused += units
}

// MergeAccounts is [Ledger.EnterAccounts] for a page that is ignored. Each total is the higher of
// the two branches', as it is to its peer, and the page is charged with the difference.
func (l *Ledger) MergeAccounts(p *Page, fresh Accounts) *Moved {
	merged := slices.Clone(p.accounts)
	for _, is := range fresh {
		i, found := slices.BinarySearchFunc(merged, is.Peer, func(a node.Account, peer node.Identity) int { return cmp.Compare(a.Peer, peer) })
		if !found {
			merged = slices.Insert(merged, i, node.Account{Peer: is.Peer})
		}
		merged[i].Sent = max(merged[i].Sent, is.Sent)
		merged[i].Received = max(merged[i].Received, is.Received)
	}
	before := l.inTransit
	moved := l.EnterAccounts(p, merged)
	l.Charge(p, l.inTransit-before)
	return moved
}
