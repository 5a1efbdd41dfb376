package relay

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// Body is a pointer to what a design says to another replica.
type Body[T any] interface {
	varint.Message[T]
	node.Describer
	Class() node.Class
}

// Packet is what crosses a link. It is never changed once it is sent.
type Packet[T any, B Body[T]] struct {
	kind kind
	// path leads from the sender to the receiver; a search has come only as far as its end.
	path   Path
	serial int64 // tells the sender's packets from copies of them
	target int   // of a search
	body   B
}

type kind uint8

const (
	direct  kind = iota // a body for a neighbour, which needs no path or serial
	relayed             // a body for a replica further off
	search              // "which paths work?", passed on to many neighbours
	ping                // "does this path work?"
	found               // the reply to either
)

// Code implements [varint.Message].
func (p *Packet[T, B]) Code(c *varint.Coder) {
	varint.Number(c, &p.kind)
	c.Require(p.kind <= found)
	if p.kind != direct {
		varint.List(c, &p.path, func(replica *int) { varint.Number(c, replica) })
		varint.Number(c, &p.serial)
		c.Require(len(p.path) > 0)
	}
	switch p.kind {
	case search:
		varint.Number(c, &p.target)
	case direct, relayed:
		if p.body == nil {
			p.body = new(T)
		}
		p.body.Code(c)
	}
}

// Describe implements [node.Describer].
func (p *Packet[T, B]) Describe(name func(node.Identity) string) string {
	if p.kind == direct {
		return p.body.Describe(name)
	}
	first, last := name(node.Identity(p.path[0])), name(node.Identity(p.path[len(p.path)-1]))
	switch p.kind {
	case relayed:
		return fmt.Sprintf("from %s for %s: %s", first, last, p.body.Describe(name))
	case found:
		return fmt.Sprintf("%s can reach %s this way", last, first)
	case search:
		last = name(node.Identity(p.target))
	}
	return fmt.Sprintf("can %s reach %s this way?", first, last)
}

func (p *Packet[T, B]) sendTo(peer int, out *node.Effects) {
	class := node.Gossip
	if p.body != nil {
		class = p.body.Class()
	}
	out.Sends = append(out.Sends, node.Send{To: peer, Class: class, Message: p})
}
