package explore

import "github.com/escrowsim/escrowsim/model"

// hearing is a merge or a receive that a machine makes for the first time.
type hearing struct {
	step           step
	hearer, sender *machine
	outcome        outcome
}

// messageOf returns the number of what a step hears from this machine.
func (m *machine) messageOf(s step) uint32 {
	if s.action == doMerge {
		return m.message
	}
	return m.books.posts[s.post].message
}

// compute changes nothing but h.
func (c *cluster) compute(h *hearing) {
	v := h.hearer.view
	if h.step.action == doMerge {
		h.outcome = c.merge(v, h.sender.shown)
	} else if p := h.sender.books.posts[h.step.post]; c.design == addDeltas && p.Column == model.Column(v.self) {
		h.outcome = c.addOne(v, p.Owner)
	} else {
		h.outcome = c.mergeCell(v, p.Cell)
	}
}

func (c *cluster) remember(h *hearing) {
	h.hearer.heard.set(h.sender.messageOf(h.step), c.changed(h.hearer, h.outcome, nil).number)
	c.memory += bytesPerHearing
}
