package replica

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// The disk holds a journal. Its snapshot is the format version, the identity, the boot,
// the counter's fingerprint, and entries; each later record is the entries of one step.
//
// Only the replica's own row and the grants to it are kept. The rest of its view
// comes back by gossip.
const diskVersion = 2

// An entry is one of these numbers, and then its fields.
const (
	servedEntry    = iota // op, kind, amount
	forgottenEntry        // the highest op that was served and is no longer listed
	haltEntry             // a place in haltReasons
	oldPeerEntry          // a replica; 1 if it may still send version 1, and else 0
	cellEntry             // plus the owner; column + 2, total
)

func (b *books) storeCell(cell model.Cell) {
	b.journal.Put(cellEntry+uint64(cell.Owner), uint64(int64(cell.Column)-int64(model.Deposited)), uint64(cell.Total))
}

func (b *books) storeServed(s servedRequest) {
	b.journal.Put(servedEntry, uint64(s.op), s.kind, uint64(s.amount))
}

// setOldPeer stores whether messages of version 1 are taken from a neighbour.
func (b *books) setOldPeer(replica int, isOld bool) {
	if slices.Contains(b.oldPeers, replica) == isOld {
		return
	}
	if b.oldPeers = withMember(b.oldPeers, replica, isOld); isOld {
		b.journal.Put(oldPeerEntry, uint64(replica), 1)
	} else {
		b.journal.Put(oldPeerEntry, uint64(replica), 0)
	}
}

func withMember(set []int, member int, isIn bool) []int {
	if set = slices.DeleteFunc(set, func(other int) bool { return other == member }); isIn {
		return append(set, member)
	}
	return set
}

// storeHalt adds to the file whatever its length, so that all of it is there to be examined.
func (b *books) storeHalt(why error, out *node.Effects) {
	b.journal.Put(haltEntry, uint64(slices.Index(haltReasons, why)))
	b.journal.Append(out)
}

// store writes what this step changed, as one record.
func (b *books) store(session wire.Session, fingerprint uint64, out *node.Effects) {
	if !b.journal.NeedsSnapshot() {
		b.journal.Append(out)
		return
	}
	b.journal.Discard()
	b.journal.Put(diskVersion, uint64(session.ID), session.Boot, fingerprint)
	var room [16]model.Cell // a small row needs no allocation
	for _, cell := range b.state.AppendRow(room[:0], session.ID) {
		b.storeCell(cell)
	}
	for _, account := range b.accounts {
		if account.Received > 0 {
			b.storeCell(b.state.Cell(model.ID(account.Peer), model.Column(session.ID)))
		}
	}
	for _, replica := range b.oldPeers {
		b.journal.Put(oldPeerEntry, uint64(replica), 1)
	}
	if b.served.hasForgotten {
		b.journal.Put(forgottenEntry, uint64(b.served.forgotten))
	}
	for _, s := range b.served.requests {
		b.storeServed(s)
	}
	b.journal.Replace(out)
}
