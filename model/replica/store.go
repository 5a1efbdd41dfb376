package replica

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// The disk holds a journal. Its snapshot is the format version, the identity, the
// boot, and entries; each later record is the entries of one step. An entry is a
// served request (0, op) or a cell (owner + 1, column + 2, total).
//
// Only the replica's own row and the grants to it are kept. The rest of its view
// comes back by gossip.
const diskVersion = 1

func (b *books) storeCell(cell model.Cell) {
	b.journal.Put(uint64(cell.Owner)+1, uint64(int64(cell.Column)-int64(model.Deposited)), uint64(cell.Total))
}

func (b *books) storeServed(op node.Op) { b.journal.Put(0, uint64(op)) }

// store writes what this step changed, as one record.
func (b *books) store(session wire.Session, out *node.Effects) {
	if !b.journal.NeedsSnapshot() {
		b.journal.Append(out)
		return
	}
	self := session.ID
	b.journal.Discard()
	b.journal.Put(diskVersion, uint64(self), session.Boot)
	var room [16]model.Cell // a small row needs no allocation
	for _, cell := range b.state.AppendRow(room[:0], self) {
		b.storeCell(cell)
	}
	for _, account := range b.accounts {
		if account.Received > 0 {
			b.storeCell(b.state.Cell(model.ID(account.Peer), model.Column(self)))
		}
	}
	for _, op := range b.served {
		b.storeServed(op)
	}
	b.journal.Replace(out)
}

// load fills the books from a disk, and returns how often the identity has started before.
func (b *books) load(disk []byte, self model.ID, budgets *model.Budgets) (boots uint64, err error) {
	saved, err := readDisk(disk, self)
	if err != nil {
		return 0, err
	}
	if b.state, err = budgets.NewState(self, saved.cells); err != nil {
		return 0, err
	}
	b.balance, b.served = b.state.Balance(), saved.served
	for _, cell := range b.state.AppendCells(nil) {
		b.index(cell)
	}
	return saved.boot, nil
}

// saved is what a disk holds.
type saved struct {
	boot   uint64
	cells  []model.Cell
	served []node.Op
}

// readDisk counts another identity's disk as empty: a backup may hold writes that
// a crash later lost, and that so never happened.
func readDisk(disk []byte, self model.ID) (saved, error) {
	records, err := journal.Read(disk)
	values := slices.Concat(records...)
	switch {
	case len(values) == 0:
		return saved{}, err
	case len(values) < 3 || values[0] != diskVersion:
		return saved{}, journal.ErrUnreadable
	case values[1] != uint64(self):
		return saved{}, nil
	}
	s := saved{boot: values[2]}
	for values = values[3:]; len(values) > 0; {
		switch {
		case values[0] == 0 && len(values) >= 2:
			s.served, values = append(s.served, node.Op(values[1])), values[2:]
		case len(values) >= 3:
			column := model.Column(int64(values[1]) + int64(model.Deposited))
			s.cells = append(s.cells, model.Cell{Owner: model.ID(values[0] - 1), Column: column, Total: int64(values[2])})
			values = values[3:]
		default:
			return saved{}, journal.ErrUnreadable
		}
	}
	slices.Sort(s.served)
	return s, nil
}
