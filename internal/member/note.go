package member

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model"
)

// note is what a member knows of the deposit under one idempotency key, wherever that was sent.
// Notes merge, in any order, to the same result.
type note struct {
	// Credited says that some member has made the deposit, which is then the order.
	Credited bool
	order
	// Tries holds the last of each identity that has tried to, until one has.
	Tries []try
}

// try is an identity's bid to credit a key. Only that identity changes it.
type try struct {
	By model.ID
	// Step only rises. It is odd while the try is open, and so may be credited at any time.
	Step uint64
}

func (t try) isOpen() bool { return t.Step%2 == 1 }

// Code lists the fields.
func (n *note) Code(c *varint.Coder) {
	varint.Flag(c, &n.Credited)
	varint.Numbers(c, &n.Kind)
	varint.Numbers(c, &n.Amount)
	codeText(c, &n.Counter)
	varint.List(c, &n.Tries, func(t *try) {
		varint.Numbers(c, &t.By)
		varint.Numbers(c, &t.Step)
		c.Require(t.By >= 0)
	})
}

func (n *note) receipt() receipt { return receipt{order: n.order, outcome: outcome{Taken: n.Amount}} }

func (n *note) tryOf(id model.ID) try {
	if i := slices.IndexFunc(n.Tries, func(t try) bool { return t.By == id }); i >= 0 {
		return n.Tries[i]
	}
	return try{By: id}
}

// raise reports whether a try is news.
func (n *note) raise(t try) bool {
	if n.Credited || t.Step <= n.tryOf(t.By).Step {
		return false
	}
	n.Tries = append(slices.DeleteFunc(n.Tries, func(old try) bool { return old.By == t.By }), t)
	return true
}

// close reports whether an identity had an open try.
func (n *note) close(id model.ID) bool {
	t := n.tryOf(id)
	return t.isOpen() && n.raise(try{id, t.Step + 1})
}

func (n *note) merge(other *note) (changed bool) {
	if other.Credited && !n.Credited {
		*n = note{Credited: true, order: other.order}
		return true
	}
	for _, t := range other.Tries {
		changed = n.raise(t) || changed
	}
	return changed
}

// reflects reports that the note holds all that an identity's own note says of its doings.
func (n *note) reflects(own *note, id model.ID) bool {
	return n.Credited || !own.Credited && n.tryOf(id).Step >= own.tryOf(id).Step
}
