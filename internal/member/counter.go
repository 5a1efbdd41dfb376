package member

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model"
)

// counter is awake while it has a process, and else only its record. To the protocol, sleep
// is a crash and waking a restart. One in which nothing was ever deposited is not stocked:
// it is not stored, and is forgotten when it sleeps.
type counter struct {
	id counterID
	record
	// quota, and entry for the end of its period, are those of a quota alone.
	quota
	entry
	stranded int64
	process  *process
	stocked  bool
	index    int // among those that are
	// touched says that its replica has taken a step in this round, and unsaved that its record has changed.
	touched, unsaved bool
	// queued are the peers whose backlog holds it. overdue are those for which it had news when it
	// slept or their link timed out, and that have acknowledged nothing since.
	queued, overdue slots
	// unanswered are the peers that lack only its last spend, which was made in passing.
	unanswered slots
}

// record is a counter on disk.
type record struct {
	// Cells is the whole view, in order, so that the row of a dead identity outlasts any restart.
	Cells []model.Cell
	duties
	Epoch uint64
}

// duties is what a drain must wait for. Under a later roster than its record's Epoch, a counter owes all peers.
type duties struct {
	// Holds says that the balance is above zero.
	Holds bool
	// Owes are the peers that have not acknowledged all its news, and Granting those that
	// have not confirmed a grant.
	Owes, Granting slots
}

// Code lists the fields.
func (r *record) Code(c *varint.Coder) {
	varint.Flag(c, &r.Holds)
	varint.Numbers(c, &r.Owes, &r.Granting)
	varint.Numbers(c, &r.Epoch)
	varint.List(c, &r.Cells, func(cell *model.Cell) {
		varint.Numbers(c, &cell.Owner)
		varint.Numbers(c, &cell.Column)
		varint.Numbers(c, &cell.Total)
		c.Require(cell.Owner >= 0)
	})
}

func compareCells(a, b model.Cell) int {
	return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Column, b.Column))
}

func (r *record) total(owner model.ID, column model.Column) int64 {
	if i, isThere := slices.BinarySearchFunc(r.Cells, model.Cell{Owner: owner, Column: column}, compareCells); isThere {
		return r.Cells[i].Total
	}
	return 0
}

func (r *record) put(cell model.Cell) {
	if i, isThere := slices.BinarySearchFunc(r.Cells, cell, compareCells); isThere {
		r.Cells[i] = cell
	} else {
		r.Cells = slices.Insert(r.Cells, i, cell)
	}
}

func scanRecords(disk Disk, visit func(name string, r *record) error) error {
	return disk.Scan([]byte{counterPrefix}, []byte{counterPrefix + 1}, func(key, value []byte) error {
		r := decode[record](value)
		if r == nil {
			return fmt.Errorf("%w: its record of counter %q cannot be read", ErrDamaged, key[1:])
		}
		slices.SortFunc(r.Cells, compareCells)
		return visit(string(key[1:]), r)
	})
}
