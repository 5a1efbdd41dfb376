package replica

import (
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// AppendCells appends the whole view of a running replica, and nothing for any other node.
// Call it between steps.
//
// It is for a host with a store of its own, which keeps the cells in place of the file.
// That host must have them on disk before it reveals anything of a step that made a
// write, and cannot use [node.Config.Retries].
func AppendCells(cells []model.Cell, n node.Node) []model.Cell {
	if r, ok := n.(*replica); ok && r.out != nil && r.halted == nil {
		return r.books.state.AppendCells(cells)
	}
	return cells
}

// FileOf returns a file from which a new replica n starts with the view that [AppendCells]
// gave. boots must be higher than at any earlier start of that identity that sent a message.
// A Spent cell of zero makes a later identity known.
func FileOf(n node.Node, id node.Identity, boots uint64, cells []model.Cell) []byte {
	r, ok := n.(*replica)
	if !ok {
		return nil
	}
	var b books
	b.journal.Put(diskVersion, uint64(id), boots, r.fingerprint)
	for _, cell := range cells {
		b.storeCell(cell)
	}
	var out node.Effects
	b.journal.Replace(&out)
	return out.Writes[0].Data
}
