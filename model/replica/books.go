package replica

import (
	"fmt"
	"slices"
	"sort"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// books is the counter as this replica knows it, with an index of its own dealings. It holds that
//
//   - storage has been told of every cell that has risen since the start;
//   - balance, accounts and mark are what the state's cells add up to.
type books struct {
	state   *model.EscrowState
	storage Storage
	// balance is the state's, or 0 once halted. The host reads it after every step.
	balance  int64
	accounts []node.Account // in order of peer
	revision uint64         // rises with each change of the accounts
	// mark is the sum of the own row, which every change of it raises, and firstMark what
	// the storage held at the start. A peer that has heard a higher one shows up an old disk.
	mark, firstMark uint64
}

// totals is the books' part of a link. It holds that sent and received equal the books' totals
// with the peer's identity.
type totals struct {
	sent, received int64
	confirmed      int64    // the part of sent that the peer says it has
	lastGrant      wire.Seq // when sent last rose
}

// open fills the books with the cells that were stored.
func (b *books) open(self model.ID, c *cluster, stored []model.Cell) error {
	state, err := c.budgets.NewState(self, stored)
	if err != nil && len(stored) > 0 {
		return fmt.Errorf("%w: %w", ErrForeign, err)
	} else if err != nil {
		return err
	}
	b.state = state
	b.balance = state.Balance()
	c.cells = state.AppendCells(c.cells[:0])
	for _, cell := range c.cells {
		switch {
		case cell.Owner == self:
			b.index(cell)
			b.mark += uint64(cell.Total)
		case cell.Column == model.Column(self):
			b.index(cell)
		case int(cell.Owner) >= len(c.Budgets):
			b.account(cell.Owner) // a later identity, to which its link must turn
		}
	}
	b.firstMark = b.mark
	return nil
}

// index takes a cell of the own row or a grant to self, and returns the account that it changed, if any.
func (b *books) index(cell model.Cell) (account *node.Account) {
	switch to, isGrant := cell.Receiver(); {
	case !isGrant:
		return nil
	case cell.Owner == b.state.Self():
		account = b.account(to)
		account.Sent = cell.Total
	default:
		account = b.account(cell.Owner)
		account.Received = cell.Total
	}
	b.revision++
	return account
}

func (b *books) account(peer model.ID) *node.Account {
	i := sort.Search(len(b.accounts), func(i int) bool { return b.accounts[i].Peer >= node.Identity(peer) })
	if i == len(b.accounts) || b.accounts[i].Peer != node.Identity(peer) {
		b.accounts = slices.Insert(b.accounts, i, node.Account{Peer: node.Identity(peer)})
	}
	return &b.accounts[i]
}

// enter stores a cell of the own row, or a grant to self. Nothing else changes the balance.
func (b *books) enter(cell model.Cell) *node.Account {
	b.storage.Put(cell)
	b.balance = b.state.Balance()
	return b.index(cell)
}

// totalsWith returns what was sent to an identity, and received from it.
func (b *books) totalsWith(peer model.ID) (sent, received int64) {
	self := b.state.Self()
	return b.state.Cell(self, model.Column(peer)).Total, b.state.Cell(peer, model.Column(self)).Total
}
