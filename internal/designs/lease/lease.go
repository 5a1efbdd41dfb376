// Package lease is the rival that quota services run: the counter is a pool in raft, and
// each replica draws what a second or so of its demand needs, spends that on its own, and
// hands back what lies idle. A replica that is lost strands little, and one that is cut
// off soon runs dry.
//
// A lease never expires, since the pool cannot know how much of it was spent.
package lease

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/designs/raft"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/model/node"
)

// WindowSetting is how long a stretch of its demand a replica holds. By default it is a second.
const WindowSetting = "window"

// Design is leases from a pool as a [node.Design].
func Design(config *node.Config) (func() node.Node, error) {
	group, err := raft.NewGroup("lease", config)
	if err != nil {
		return nil, err
	}
	window := time.Second
	if text, given := config.Settings[WindowSetting]; given {
		if window, err = quantity.ParseDuration(text); err != nil {
			return nil, group.Reject(WindowSetting, "%v", err)
		}
		// A longer one would keep an idle cluster from falling silent within a minute.
		if window < time.Millisecond || window > 10*time.Second {
			return nil, group.Reject(WindowSetting, "%s is out of range; give 1ms to 10s", text)
		}
	}
	return raft.Nodes(group, func(desk pool.Desk) pool.Front { return newHolder(desk, window) }, firstLease), nil
}

// firstLease is what a replica starts with, before it has seen any demand. It stands for the
// lease that a service already running would hold.
func firstLease(budget int64) int64 { return budget / 10 }
