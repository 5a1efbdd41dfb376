package replica

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// file is the [Storage] of a replica that has a disk to itself. It is a journal, whose snapshot
// is the format version, the identity, the boot, the counter's fingerprint, and entries. Each
// later record is the entries of one step, so that a crash keeps all of a step or none of it.
//
// Of the cells it keeps only those that it must. Beyond what a Storage does, it keeps the
// requests that were served, and the reason for a halt.
type file struct {
	cluster *cluster
	self    model.ID
	journal journal.Writer
	served  servedTable
}

const diskVersion = 2

// An entry is one of these numbers, and then its fields.
const (
	servedEntry    = iota // op, kind, amount
	forgottenEntry        // the highest op that was served and is no longer listed
	haltEntry             // a place in haltReasons
	retiredEntry          // two numbers that are skipped; files of earlier releases may have it
	cellEntry             // plus the owner; column + 2, total
)

// Put implements [Storage].
func (f *file) Put(cell model.Cell) {
	if cell.Owner == f.self || cell.Column == model.Column(f.self) {
		f.journal.Put(cellEntry+uint64(cell.Owner), uint64(int64(cell.Column)-int64(model.Deposited)), uint64(cell.Total))
	}
}

// addServed lists a request that has taken effect in this step.
func (f *file) addServed(request *node.Request) {
	s := servedFrom(request)
	f.served.add(s)
	f.putServed(s)
}

func (f *file) putServed(s servedRequest) {
	f.journal.Put(servedEntry, uint64(s.op), s.kind, uint64(s.amount))
}

// writeHalt adds to the file whatever its length, so that all of it is there to be examined.
func (f *file) writeHalt(why error, out *node.Effects) {
	f.journal.Put(haltEntry, uint64(slices.Index(haltReasons, why)))
	f.journal.Append(out)
}

// write ends a step: it has what the step has put written as one record, or the file replaced.
func (f *file) write(b *books, session wire.Session, out *node.Effects) {
	if !f.journal.NeedsSnapshot() {
		f.journal.Append(out)
		return
	}
	f.journal.Discard()
	f.journal.Put(diskVersion, uint64(session.ID), session.Boot, f.cluster.fingerprint)
	var room [16]model.Cell // a small row needs no allocation
	for _, cell := range b.state.AppendRow(room[:0], f.self) {
		f.Put(cell)
	}
	for _, account := range b.accounts {
		if account.Received > 0 {
			f.Put(b.state.Cell(model.ID(account.Peer), model.Column(f.self)))
		}
	}
	if f.served.hasForgotten {
		f.journal.Put(forgottenEntry, uint64(f.served.forgotten))
	}
	for _, s := range f.served.requests {
		f.putServed(s)
	}
	f.journal.Replace(out)
}
