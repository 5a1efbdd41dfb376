package escrowd

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// books is what a member's view of the counter says of itself, in the simulator's terms.
type books struct {
	self     node.Identity
	replicas int

	balance int64
	traded  uint64 // the sum of the grants from and to it, which only rise
}

// simulated returns the simulator's number for a member's identity.
func simulated(id model.ID, replicas int) node.Identity {
	return identity.Of[node.Identity](identity.Replica(id, member.Slots), identity.Life(id, member.Slots), replicas)
}

func (b *books) id() model.ID {
	return identity.Of[model.ID](identity.Replica(b.self, b.replicas), identity.Life(b.self, b.replicas), member.Slots)
}

func (b *books) read(cells []model.Cell) {
	id := b.id()
	b.balance = member.BalanceOf(id, cells)
	b.traded = 0
	for _, cell := range cells {
		if to, isGrant := cell.Receiver(); isGrant && (to == id || cell.Owner == id) {
			b.traded += uint64(cell.Total)
		}
	}
}

// Balance implements [node.Node].
func (s *server) Balance() int64 {
	if s.halted != nil {
		return 0
	}
	return s.books.balance
}

// Revision implements [node.Accountant].
func (s *server) Revision() uint64 { return s.books.traded }

// AppendAccounts implements [node.Accountant].
func (s *server) AppendAccounts(accounts []node.Account) []node.Account {
	if s.member == nil {
		return accounts
	}
	start := len(accounts)
	with := func(peer model.ID) *node.Account {
		id := simulated(peer, len(s.names))
		i, isThere := slices.BinarySearchFunc(accounts[start:], id, func(a node.Account, id node.Identity) int { return cmp.Compare(a.Peer, id) })
		if !isThere {
			accounts = slices.Insert(accounts, start+i, node.Account{Peer: id})
		}
		return &accounts[start+i]
	}
	self := s.books.id()
	for _, cell := range s.member.Cells(counter) {
		switch to, isGrant := cell.Receiver(); {
		case isGrant && cell.Owner == self:
			with(to).Sent = cell.Total
		case isGrant && to == self:
			with(cell.Owner).Received = cell.Total
		}
	}
	return accounts
}

// AppendView implements [node.Viewer].
func (s *server) AppendView(view []node.Holding) []node.Holding {
	if s.member == nil {
		return view
	}
	cells := s.member.Cells(counter)
	ids := slices.Collect(s.member.Identities)
	for _, cell := range cells {
		ids = append(ids, cell.Owner)
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		view = append(view, node.Holding{Identity: simulated(id, len(s.names)), Balance: member.BalanceOf(id, cells)})
	}
	return view
}
