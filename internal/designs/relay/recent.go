package relay

import "github.com/escrowsim/escrowsim/internal/base/fifo"

// Recent remembers the last messages that a replica passed on. If it passed on every
// copy that the network makes, they would multiply at each hop.
type Recent[Key comparable] struct {
	order fifo.Queue[Key]
	seen  map[Key]bool
}

// IsNew reports, and notes, a message that is no copy of a recent one.
func (r *Recent[Key]) IsNew(key Key) bool {
	const remembered = 4096
	if r.seen[key] {
		return false
	}
	if r.seen == nil {
		r.seen = map[Key]bool{}
	} else if r.order.Len() == remembered {
		delete(r.seen, r.order.Pop())
	}
	r.seen[key] = true
	r.order.Push(key)
	return true
}
