package replica

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// Load implements [Storage]. It counts the file of an earlier identity of the same replica as
// empty: that is what a declared restore leaves. Only its snapshot need be sound, to show whose it is.
func (f *file) Load(start *node.Input) (Saved, error) {
	f.self = model.ID(start.Identity)
	records, damage := journal.Read(start.Disk)
	if len(records) == 0 {
		return Saved{}, damage
	}
	head, err := readHead(records[0])
	switch c := f.cluster; {
	case err != nil:
		return Saved{}, err
	case head.version > 1 && head.fingerprint != c.fingerprint:
		return Saved{}, fmt.Errorf("%w: it was written under other budgets, or for a counter of another name", ErrForeign)
	case head.owner < f.self && c.replicaOf(head.owner) == c.replicaOf(f.self):
		return Saved{}, nil
	case head.owner != f.self:
		return Saved{}, fmt.Errorf("%w: it is that of identity %d, and this is identity %d", ErrForeign, head.owner, f.self)
	case damage != nil:
		return Saved{}, damage
	}
	entries := slices.Concat(records...)[head.length:]
	if head.version == 1 {
		entries = fromVersion1(entries)
	}
	cells, err := f.readEntries(entries)
	return Saved{Boots: head.boot, Cells: cells}, err
}

var errUnknownEntry = fmt.Errorf("%w: it holds what no replica writes", ErrDamaged)

// fileHead is the numbers with which a snapshot starts.
type fileHead struct {
	length        int
	version, boot uint64
	owner         model.ID
	fingerprint   uint64 // version 1 has none
}

func readHead(snapshot []uint64) (fileHead, error) {
	if len(snapshot) < 3 || snapshot[1] > uint64(model.MaxID) {
		return fileHead{}, errUnknownEntry
	}
	head := fileHead{length: 3, version: snapshot[0], owner: model.ID(snapshot[1]), boot: snapshot[2]}
	if head.version == 1 {
		return head, nil
	}
	if head.version != diskVersion || len(snapshot) < 4 {
		return fileHead{}, errUnknownEntry
	}
	head.length = 4
	head.fingerprint = snapshot[3]
	return head, nil
}

// readEntries fills the table of served requests, and returns the cells.
func (f *file) readEntries(values []uint64) (cells []model.Cell, err error) {
	for len(values) > 0 {
		switch tag := values[0]; {
		case tag == servedEntry && len(values) >= 4:
			f.served.add(servedRequest{node.Op(values[1]), values[2], int64(values[3])})
			values = values[4:]
		case tag == forgottenEntry && len(values) >= 2:
			f.served.forgotten = node.Op(values[1])
			f.served.hasForgotten = true
			values = values[2:]
		case tag == haltEntry && len(values) >= 2 && values[1] < uint64(len(haltReasons)):
			return nil, haltReasons[values[1]]
		case tag == retiredEntry && len(values) >= 3:
			values = values[3:]
		case tag >= cellEntry && len(values) >= 3:
			column := model.Column(int64(values[1]) + int64(model.Deposited))
			cells = append(cells, model.Cell{Owner: model.ID(tag - cellEntry), Column: column, Total: int64(values[2])})
			values = values[3:]
		default:
			return nil, errUnknownEntry
		}
	}
	return cells, nil
}

// fromVersion1 respells entries that are a served request (0, op) or a cell (owner + 1, column + 2, total).
func fromVersion1(old []uint64) (values []uint64) {
	for len(old) >= 2 {
		if old[0] == 0 {
			values = append(values, servedEntry, old[1], 0, anyAmount)
			old = old[2:]
			continue
		}
		fields := old[1:min(3, len(old))]
		values = append(values, cellEntry+old[0]-1)
		values = append(values, fields...)
		old = old[1+len(fields):]
	}
	return append(values, old...) // a stray number, for the reader to refuse
}
