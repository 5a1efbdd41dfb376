package replica

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// load fills the books from a disk, and returns how often the identity has started before.
func (b *books) load(disk []byte, self model.ID, c *cluster) (boots uint64, err error) {
	var file saved
	if b.preloaded != nil {
		file = saved{boot: b.preloaded.Boots, cells: b.preloaded.Cells}
	} else if file, err = readDisk(disk, self, c); err != nil {
		return 0, err
	}
	if b.state, err = c.budgets.NewState(self, file.cells); err != nil && len(file.cells) > 0 {
		return 0, fmt.Errorf("%w: %w", ErrForeign, err)
	} else if err != nil {
		return 0, err
	}
	b.balance, b.served, b.oldPeers = b.state.Balance(), file.served, file.oldPeers
	for _, cell := range b.state.AppendCells(nil) {
		switch {
		case cell.Owner == self:
			b.index(cell)
			b.mark += uint64(cell.Total)
		case cell.Column == model.Column(self):
			b.index(cell)
		case b.preloaded != nil && int(cell.Owner) >= len(c.Budgets):
			b.account(cell.Owner) // which turns its link to it
		}
	}
	b.firstMark = b.mark
	return file.boot, nil
}

// saved is what a disk holds.
type saved struct {
	boot     uint64
	cells    []model.Cell
	served   servedTable
	oldPeers []int
}

// readDisk counts the file of an earlier identity of the same replica as empty: that is
// what a declared restore leaves. Only its snapshot need be sound, to show whose it is.
func readDisk(disk []byte, self model.ID, c *cluster) (saved, error) {
	records, damage := journal.Read(disk)
	if len(records) == 0 {
		return saved{}, damage
	}
	head := records[0]
	if len(head) < 3 || head[0] != 1 && (head[0] != diskVersion || len(head) < 4) || head[1] > uint64(model.MaxID) {
		return saved{}, errUnknownEntry
	}
	version, owner := head[0], model.ID(head[1])
	switch {
	case version > 1 && head[3] != c.fingerprint:
		return saved{}, fmt.Errorf("%w: it was written under other budgets, or for a counter of another name", ErrForeign)
	case owner < self && c.replicaOf(owner) == c.replicaOf(self):
		return saved{}, nil
	case owner != self:
		return saved{}, fmt.Errorf("%w: it is that of identity %d, and this is identity %d", ErrForeign, owner, self)
	case damage != nil:
		return saved{}, damage
	}
	s, values := saved{boot: head[2]}, slices.Concat(records...)
	if version == 1 {
		values = fromVersion1(values[3:])
		for _, link := range c.Links[c.replicaOf(self)] {
			s.oldPeers = append(s.oldPeers, link.Peer)
		}
	} else {
		values = values[4:]
	}
	err := s.readEntries(values)
	return s, err
}

var errUnknownEntry = fmt.Errorf("%w: it holds what no replica writes", ErrDamaged)

func (s *saved) readEntries(values []uint64) error {
	for len(values) > 0 {
		switch tag := values[0]; {
		case tag == servedEntry && len(values) >= 4:
			s.served.add(servedRequest{node.Op(values[1]), values[2], int64(values[3])})
			values = values[4:]
		case tag == forgottenEntry && len(values) >= 2:
			s.served.forgotten, s.served.hasForgotten, values = node.Op(values[1]), true, values[2:]
		case tag == haltEntry && len(values) >= 2 && values[1] < uint64(len(haltReasons)):
			return haltReasons[values[1]]
		case tag == oldPeerEntry && len(values) >= 3:
			s.oldPeers, values = withMember(s.oldPeers, int(values[1]), values[2] == 1), values[3:]
		case tag >= cellEntry && len(values) >= 3:
			column := model.Column(int64(values[1]) + int64(model.Deposited))
			s.cells = append(s.cells, model.Cell{Owner: model.ID(tag - cellEntry), Column: column, Total: int64(values[2])})
			values = values[3:]
		default:
			return errUnknownEntry
		}
	}
	return nil
}

// fromVersion1 respells entries that are a served request (0, op) or a cell (owner + 1, column + 2, total).
func fromVersion1(old []uint64) (values []uint64) {
	for len(old) >= 2 {
		if old[0] == 0 {
			values, old = append(values, servedEntry, old[1], 0, anyAmount), old[2:]
			continue
		}
		fields := old[1:min(3, len(old))]
		values, old = append(append(values, cellEntry+old[0]-1), fields...), old[1+len(fields):]
	}
	return append(values, old...) // a stray number, for the reader to refuse
}
