package standby

import "github.com/escrowsim/escrowsim/internal/designs/pool"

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

func (c *poolCopy) Changes() (data []byte) {
	if c.replaced {
		data = c.Snapshot()
	} else if len(c.unstored) > 0 {
		data = pool.Encode(&note{version: c.version, commands: c.unstored})
	}
	c.unstored = nil
	c.replaced = false
	return data
}

func (c *poolCopy) Snapshot() []byte { return pool.Encode(&note{version: c.version, state: c.state}) }

func (c *poolCopy) Load(data []byte) {
	c.take(pool.Decode[note](data))
	c.unstored = nil
	c.replaced = false
}
