package standby

import (
	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// poolCopy is a keeper's copy of the pool, as it keeps it on disk.
type poolCopy struct {
	version
	state *pool.State

	// The file lacks these commands or, if replaced is set, everything.
	unstored []pool.Command
	replaced bool
}

func (c *poolCopy) apply(m pool.Command) pool.Verdict {
	c.applied++
	c.unstored = append(c.unstored, m)
	return c.state.Apply(m)
}

// take follows an update, which must have a state or start no later than this copy ends.
func (c *poolCopy) take(n *note) {
	if n.state != nil {
		c.state = n.state.Clone()
		c.version = n.version
		c.replaced = true
		return
	}
	for _, m := range n.commands[c.applied-n.before().applied:] {
		c.apply(m)
	}
}

func (c *poolCopy) Changes(coder *varint.Coder) {
	if c.replaced {
		c.Snapshot(coder)
	} else if len(c.unstored) > 0 {
		(&note{version: c.version, commands: c.unstored}).Code(coder)
	}
	c.unstored = c.unstored[:0]
	c.replaced = false
}

func (c *poolCopy) Snapshot(coder *varint.Coder) {
	(&note{version: c.version, state: c.state}).Code(coder)
}

func (c *poolCopy) Load(data []byte) {
	c.take(pool.Decode[note](data))
	c.unstored = nil
	c.replaced = false
}
