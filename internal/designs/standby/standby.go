// Package standby is the rival leader-async, which works as a replicated cache does: the
// leader answers first and copies to a standby later, and the standby takes over when the
// leader falls silent.
//
// It can oversell in two ways. The standby may lack the last spends that were answered, and
// a leader that is only cut off goes on selling beside its successor.
package standby

import (
	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/model/node"
)

// Setting names the standby. By default it is the nearest replica to the leader. Naming the
// leader itself leaves it without one.
const Setting = "standby"

// Design is a leader with a lagging standby as a [node.Design].
func Design(config *node.Config) (func() node.Node, error) {
	g, err := NewGroup(config)
	if err != nil {
		return nil, err
	}
	newKeeper := func(self node.Identity, clock *pool.Clock, post pool.Post[*note]) pool.Keeper[*note] {
		return newKeeper(g, self, clock, post)
	}
	return func() node.Node { return pool.NewProcess(g, pool.NewForwarder, newKeeper) }, nil
}

// NewGroup places the leader and its standby by the settings.
func NewGroup(config *node.Config) (*pool.Group, error) {
	g, err := pool.NewGroup("leader-async", config)
	if err != nil {
		return nil, err
	}
	leader, err := g.ChooseLeader(nil)
	if err != nil {
		return nil, err
	}
	nearest := g.Around(leader)
	standby := nearest[min(1, len(nearest)-1)]
	if name, named := config.Settings[Setting]; named {
		if standby, err = g.Named(Setting, name); err != nil {
			return nil, err
		}
	}
	return g, g.Seat(leader, []int{standby}, Setting)
}
