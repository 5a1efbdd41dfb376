package replica

import (
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// Saved is what a host with a store of its own keeps of a replica, in place of its file.
// That host must have the cells on disk before it reveals anything of a step that made
// a write, and cannot use [node.Config.Retries].
type Saved struct {
	// Boots must be higher than at any earlier start of the identity that sent a message.
	Boots uint64
	// Cells is from [AppendCells]. A Spent cell of zero makes a later identity known.
	Cells []model.Cell
	// Settled has the replica start in silence. It says that every link was
	// [LinkStatus.Settled], and that the neighbours' hosts store all that they acknowledge.
	Settled bool
}

// AppendCells appends the whole view of a running replica, and nothing for any other node.
// Call it between steps.
func AppendCells(cells []model.Cell, n node.Node) []model.Cell {
	if r, ok := n.(*replica); ok && r.out != nil && r.halted == nil {
		return r.books.state.AppendCells(cells)
	}
	return cells
}

// Preload has a new replica start from what was saved, and ignore the file in its Start input.
// It reports false for any other node. The cells are not used after that step.
func Preload(n node.Node, saved Saved) bool {
	r, ok := n.(*replica)
	if ok = ok && r.out == nil; ok {
		r.books.preloaded = &saved
	}
	return ok
}

// startInSilence takes back the news that a start makes of the whole view, if the host
// knows that to have been told, and reports whether it does.
func (r *replica) startInSilence() bool {
	saved := r.books.preloaded
	if r.books.preloaded = nil; saved == nil || !saved.Settled {
		return false
	}
	r.ownNews, r.otherNews = 0, 0
	return true
}
