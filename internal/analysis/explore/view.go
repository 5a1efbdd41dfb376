package explore

import (
	"slices"

	"github.com/escrowsim/escrowsim/model"
)

// view is one value of an EscrowState. There is one view for each value, and it never changes.
type view struct {
	self  model.ID
	cells []model.Cell
	// balances holds the total, and each identity's. They are part of the value:
	// the state stores them, so a fault could set them apart from its cells.
	balances []int64
	state    *model.EscrowState
	// message is the number of the message that carries this view, or 0 in a draft.
	message uint32
	// machine is the last that was looked up with this view.
	machine *machine
}

func (v *view) avail() int64 { return v.state.Balance() }

// oneMore returns a cell with 1 added to its total in this view.
func (v *view) oneMore(owner model.ID, column model.Column) model.Cell {
	cell := v.state.Cell(owner, column)
	cell.Total++
	return cell
}

// viewOf returns the view with the value of a state. If there is none yet, it is a
// draft, to be given to keep. So until then all cores may call it.
func (c *cluster) viewOf(state *model.EscrowState) *view {
	var room struct {
		cells    [16]model.Cell
		balances [1 + maxIdentities]int64
	}
	self := state.Self()
	cells := state.AppendCells(room.cells[:0])
	balances := append(room.balances[:0], state.TotalAvail())
	for id := range model.ID(c.identities) {
		balances = append(balances, state.Avail(id))
	}
	if v, _ := c.findView(self, cells, balances); v != nil {
		return v
	}
	return &view{self: self, cells: append([]model.Cell(nil), cells...), balances: append([]int64(nil), balances...), state: state}
}

// findView returns the view with a value, or else the place for it in c.views.
func (c *cluster) findView(self model.ID, cells []model.Cell, balances []int64) (v *view, place uint64) {
	place = uint64(self)
	for _, cell := range cells {
		place = (place ^ place>>32 + uint64(cell.Owner)<<8 + uint64(cell.Column)<<16 + uint64(cell.Total)<<32) * golden
	}
	for ; ; place++ {
		v = c.views[place]
		if v == nil || v.self == self && slices.Equal(v.cells, cells) && slices.Equal(v.balances, balances) {
			return v, place
		}
	}
}

// keep returns the one view with the value of what may be a draft.
func (c *cluster) keep(draft *view) *view {
	if draft.message != 0 {
		return draft
	}
	v, place := c.findView(draft.self, draft.cells, draft.balances)
	if v != nil {
		return v
	}
	draft.message = c.messageNumber("view", draft.cells...)
	c.views[place] = draft
	c.memory += memory(bytesPerView + bytesPerRow*c.identities + bytesPerCell*len(draft.cells))
	return draft
}
