// Package leader is the rival that needs no budgets: one primary holds the whole
// counter, and the followers forward every request to it. It never oversells, and
// refuses no spend that reaches it while enough exists. A follower pays a round
// trip for each request, and serves none while it is cut off.
//
// There is no failover. A primary that is down stops all sales, and one that has
// lost its disk strands the counter, as a lost identity strands its budget.
package leader

import (
	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/model/node"
)

// PrimarySetting names the replica that decides. By default it is the first.
const PrimarySetting = "primary"

// Design is the single leader as a [node.Design].
func Design(config *node.Config) (func() node.Node, error) {
	g, err := NewGroup(config)
	if err != nil {
		return nil, err
	}
	newKeeper := func(self node.Identity, _ *pool.Clock, post pool.Post[*note]) pool.Keeper[*note] {
		return newPrimary(g, self, post)
	}
	return func() node.Node { return process{pool.NewProcess(g, newFront, newKeeper)} }, nil
}

// NewGroup places the primary by the settings.
func NewGroup(config *node.Config) (*pool.Group, error) {
	g, err := pool.NewGroup("leader", config)
	if err != nil {
		return nil, err
	}
	primary := 0
	if name, named := config.Settings[PrimarySetting]; named {
		primary, err = g.Named(PrimarySetting, name)
	}
	g.Keepers = []int{primary}
	return g, err
}

// process is a [node.Accountant] with no accounts, as no budget ever moves. That lets the
// simulator check that the primary's balance is exactly what clients left of it.
type process struct{ *pool.Process[note, *note] }

func (process) Revision() uint64                                      { return 0 }
func (process) AppendAccounts(accounts []node.Account) []node.Account { return accounts }
