package relay

import "github.com/escrowsim/escrowsim/internal/base/fifo"

// recent remembers the last messages that a replica passed on. If it passed on every
// copy that the network makes, they would multiply at each hop.
type recent struct {
	order fifo.Queue[packetID]
	seen  map[packetID]bool
}

// packetID is the same for a packet and the copies that the network makes of it.
type packetID struct {
	sender int
	serial int64
}

// isNew reports, and notes, a message that is no copy of a recent one.
func (r *recent) isNew(key packetID) bool {
	const remembered = 4096
	if r.seen[key] {
		return false
	}
	if r.seen == nil {
		r.seen = map[packetID]bool{}
	} else if r.order.Len() == remembered {
		delete(r.seen, r.order.Pop())
	}
	r.seen[key] = true
	r.order.Push(key)
	return true
}
