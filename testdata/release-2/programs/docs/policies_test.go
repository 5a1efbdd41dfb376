package docs_test

// This file follows policies.md, protocol.md, explore.md and STRONG_RESULT.md.

import (
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/model/route"
	"github.com/escrowsim/escrowsim/sim/escrowtest"
)

// The examples of package route call these.
var _, _ = route.Diffuse, (*route.Graph).RebalanceTo

// A Plan "may ask neighbours for budget, give it, and advertise a weight".
var (
	_ func(*replica.Site, int, int64)      = (*replica.Site).Ask
	_ func(*replica.Site, int, int64) bool = (*replica.Site).Give
	_ func(*replica.Site, int64)           = (*replica.Site).Advertise
)

type idle struct{}

func (idle) Observe(time.Duration, int64, int64)        {}
func (idle) Plan(*replica.Site)                         {}
func (idle) Lend(int64, replica.Neighbour, int64) int64 { return 0 }

func TestOwnPolicy(t *testing.T) {
	equal(t, "all claims", node.AllClaims, node.Available|node.Quiet|node.DetectsDamage|node.DetectsRollback)
	design := replica.WithPolicy(replica.Policy{
		NewMover: func(int) replica.Mover { return idle{} },
		Wait:     true, Ration: true, Claims: node.DetectsDamage | node.DetectsRollback,
	})
	escrowtest.Check(t, design, escrowtest.Options{Seeds: 50})
}

func TestEscrowState(t *testing.T) {
	budgets := []int64{10, 0}
	is(t, model.Certify(10, 0, budgets), nil)
	var a, b *model.EscrowState = must(model.NewEscrowState(0, budgets)), must(model.NewEscrowState(1, budgets))
	before := must(a.MarshalBinary())
	is(t, a.Grant(1, 4), nil)
	is(t, b.Merge(a), nil)
	equal(t, "b lacks the 4 units", must(b.TrySpend(4)).NeedsRebalance(), false)

	var old model.EscrowState
	is(t, old.UnmarshalBinary(before), nil)
	is(t, old.Merge(b), model.ErrRolledBack)
}
