package pool

import (
	"math"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// Never is the time of what is not due at all.
const Never = time.Duration(math.MaxInt64)

// Clock gives the parts of a process the time, and one timer between them.
type Clock struct {
	// Now is the monotonic time of the current step.
	Now time.Duration
	// wanted is the earliest time that this step asked for, and armed that of the next timer.
	wanted, armed time.Duration
}

// WakeAt asks for a step at a time, or sooner. Each step must ask again.
func (c *Clock) WakeAt(at time.Duration) { c.wanted = min(c.wanted, at) }

func (c *Clock) begin(in *node.Input) {
	c.Now = in.Now
	c.wanted = Never
	if in.Kind == node.Start || in.Kind == node.TimerFired && time.Duration(in.Timer) == c.armed {
		c.armed = Never
	}
}

func (c *Clock) end(out *node.Effects) {
	if c.wanted < c.armed {
		c.armed = c.wanted
		out.Timers = append(out.Timers, node.Timer{ID: uint64(c.armed), After: max(c.armed-c.Now, 0)})
	}
}
