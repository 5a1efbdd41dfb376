package replica

import (
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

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
		r.books.storage = preloaded{r.file, saved}
	}
	return ok
}

type preloaded struct {
	*file
	saved Saved
}

func (p preloaded) Load(start *node.Input) (Saved, error) {
	p.self = model.ID(start.Identity)
	return p.saved, nil
}
