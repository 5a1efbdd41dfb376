package leader

import (
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/relay"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// message travels between a follower and the primary on a path that it carries.
// It is never changed once it is sent.
type message struct {
	kind kind
	// path leads from the follower to the primary; a search has come only as far as its end.
	path   relay.Path
	origin node.Identity
	// primary is the identity that a request is meant for, or that a reply is from.
	primary node.Identity
	request node.Request
	outcome node.Outcome
	search  searchID
	sentAt  time.Duration // by the origin's wall clock; it tells a resend from a copy
}

func (m *message) Code(c *varint.Coder) {
	varint.Numbers(c, &m.kind)
	varint.List(c, &m.path, func(replica *int) { varint.Numbers(c, replica) })
	varint.Numbers(c, &m.origin, &m.primary, &m.search.origin)
	varint.Numbers(c, &m.request.Op, &m.request.Oldest)
	varint.Numbers(c, &m.request.Type)
	varint.Numbers(c, &m.request.Amount)
	varint.Numbers(c, &m.outcome)
	varint.Numbers(c, &m.sentAt)
	varint.Numbers(c, &m.search.process, &m.search.number)
}

type kind uint8

const (
	forward kind = iota // a client's request
	decided             // the reply to that
	search              // "which paths work?", passed on to many neighbours
	ping                // "does this path work?"
	found               // the reply to either
)

func (k kind) isReply() bool { return k == decided || k == found }

// pass sends a message one link further along its path.
func (m *message) pass(here int, out *node.Effects) {
	next := slices.Index(m.path, here) + 1
	if m.kind.isReply() {
		next -= 2
	}
	m.sendTo(m.path[next], out)
}

func (m *message) sendTo(peer int, out *node.Effects) {
	class := node.Gossip
	if m.kind == forward || m.kind == decided {
		class = node.Asking
	}
	out.Sends = append(out.Sends, node.Send{To: peer, Class: class, Message: m})
}

func (m *message) Describe(name func(node.Identity) string) string {
	switch {
	case m.kind == forward:
		return fmt.Sprintf("decide a %s of %d at %s", m.request.Type, m.request.Amount, name(m.origin))
	case m.kind == decided && m.outcome == node.Unknown:
		return fmt.Sprintf("the primary is now %s, and cannot tell what it decided before", name(m.primary))
	case m.kind == decided:
		return fmt.Sprintf("the %s of %d at %s is %s", m.request.Type, m.request.Amount, name(m.origin), m.outcome)
	case m.kind == found:
		return fmt.Sprintf("%s can reach the primary this way", name(m.origin))
	}
	return fmt.Sprintf("can %s reach the primary this way?", name(m.origin))
}

// sending is the same for a message and the copies that the network makes of it.
type sending struct {
	kind   kind
	origin node.Identity
	op     node.Op
	search searchID
	sentAt time.Duration
}
