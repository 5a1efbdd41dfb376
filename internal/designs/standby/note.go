package standby

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// version names a state of the pool. A keeper that has no copy is at epoch 0.
type version struct {
	epoch   int64 // rises at each takeover
	applied int64 // counts commands
}

// note is what the two keepers say to each other. An update is also a record of the file.
type note struct {
	kind kind
	// version is the sender's. An update leads to it, by its state or else by its commands.
	version
	state    *pool.State
	commands []pool.Command
}

type kind uint8

const (
	update kind = iota
	stored      // the reply to that
	wake        // "do you still lead?"
)

// before returns the version that an update's commands follow.
func (n *note) before() version { return version{n.epoch, n.applied - int64(len(n.commands))} }

func (n *note) Code(c *varint.Coder) {
	varint.Number(c, &n.kind)
	varint.Numbers(c, &n.epoch, &n.applied)
	c.Require(n.kind <= wake)
	if n.kind != update {
		return
	}
	whole := n.state != nil
	varint.Flag(c, &whole)
	if !whole {
		pool.CodeCommands(c, &n.commands)
		return
	}
	if n.state == nil {
		n.state = new(pool.State)
	}
	n.state.Code(c)
}

func (*note) Class() node.Class { return node.Gossip }

func (n *note) Describe(name func(node.Identity) string) string {
	switch {
	case n.kind == wake:
		return "do you still lead?"
	case n.kind == stored:
		return fmt.Sprintf("my copy is at request %d of epoch %d", n.applied, n.epoch)
	case n.state != nil:
		return fmt.Sprintf("I lead in epoch %d, and have %d left", n.epoch, n.state.Left)
	case len(n.commands) > 0:
		return "copy " + pool.DescribeCommands(n.commands, name)
	}
	return fmt.Sprintf("I still lead in epoch %d", n.epoch)
}
