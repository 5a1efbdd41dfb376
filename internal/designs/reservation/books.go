package reservation

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/model/node"
)

// books is what a replica keeps on disk.
type books struct {
	self     node.Identity
	balance  int64
	accounts []account // in order of peer
	served   []node.Op // that may come again
	stores   uint64    // by this process
}

// account is the dealings with one identity. One reservation is open at a time in
// each direction, so only the last decision need be kept.
type account struct {
	node.Account
	offered, open     int64 // the serial of the last offer, and its amount until it is settled
	decided, accepted int64 // the serial of the peer's last offer, and the amount taken: 0 if cancelled
}

func (a *account) fields() [6]*int64 {
	return [...]*int64{&a.Sent, &a.Received, &a.offered, &a.open, &a.decided, &a.accepted}
}

func (b *books) account(peer node.Identity) *account {
	i, found := slices.BinarySearchFunc(b.accounts, peer, func(a account, peer node.Identity) int { return int(a.Peer - peer) })
	if !found {
		b.accounts = slices.Insert(b.accounts, i, account{Account: node.Account{Peer: peer}})
	}
	return &b.accounts[i]
}

func (b *books) Balance() int64 { return b.balance }

func (b *books) Revision() uint64 { return b.stores }

func (b *books) AppendAccounts(accounts []node.Account) []node.Account {
	for i := range b.accounts {
		accounts = append(accounts, b.accounts[i].Account)
	}
	return accounts
}

// store writes the books whole; the last record that is intact counts.
func (b *books) store(w *journal.Writer, out *node.Effects) {
	b.stores++
	w.Put(uint64(b.self), uint64(b.balance), uint64(len(b.accounts)))
	for i := range b.accounts {
		w.Put(uint64(b.accounts[i].Peer))
		for _, field := range b.accounts[i].fields() {
			w.Put(uint64(*field))
		}
	}
	for _, op := range b.served {
		w.Put(uint64(op))
	}
	if w.NeedsSnapshot() {
		w.Replace(out)
	} else {
		w.Append(out)
	}
}

// load reports whether the disk holds the books of this identity.
func (b *books) load(disk []byte, self node.Identity) bool {
	records, _ := journal.Read(disk)
	if len(records) == 0 {
		return false
	}
	values := records[len(records)-1]
	next := func() (value int64) {
		value = int64(values[0])
		values = values[1:]
		return value
	}
	b.self = node.Identity(next())
	b.balance = next()
	for range next() {
		for _, field := range b.account(node.Identity(next())).fields() {
			*field = next()
		}
	}
	for len(values) > 0 {
		b.served = append(b.served, node.Op(next()))
	}
	return b.self == self
}
