// Package leader is the rival that needs no budgets: one primary holds the whole
// counter, and the followers forward every request to it. It never oversells, and
// refuses no spend that reaches it while enough exists. A follower pays a round
// trip for each request, and serves none while it is cut off.
//
// There is no failover. A primary that is down stops all sales, and one that has
// lost its disk strands the counter, as a lost identity strands its budget.
package leader

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/designs/diskcheck"
	"github.com/escrowsim/escrowsim/internal/designs/relay"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// PrimarySetting names the replica that decides. By default it is the first.
const PrimarySetting = "primary"

// Design is the single leader as a [node.Design].
func Design(config *node.Config) (func() node.Node, error) {
	if _, err := policy.NameOf(config.Policy); err != nil { // none has any effect, but a slip is still one
		return nil, err
	}
	c := &cluster{Config: config}
	if name, named := config.Settings[PrimarySetting]; named {
		if c.primary = slices.Index(config.Names, name); c.primary < 0 {
			return nil, &node.SettingError{
				Setting: "design." + PrimarySetting,
				Err:     fmt.Errorf("design leader has the primary %q, which is no replica; name one, such as %q", name, config.Names[0]),
			}
		}
	}
	var err error
	if c.Map, err = relay.NewMap(config); err != nil {
		return nil, err
	}
	c.shortest = c.ShortestTo(c.primary)
	return func() node.Node { return &process{cluster: c} }, nil
}

// process takes its role when it learns which replica it is.
type process struct {
	varint.Codec[message, *message]
	*cluster
	role role
	gate node.Gate
	diskcheck.Check
}

type role interface {
	step(in *node.Input, out *node.Effects)
	balance() int64
}

func (p *process) Step(in *node.Input, out *node.Effects) {
	switch {
	case p.Stops(p.Config, in, out):
	case in.Kind == node.Requested && in.Request.Type == node.Grant:
		out.Answers = append(out.Answers, node.Answer{Op: in.Request.Op, Outcome: node.Refused, Reason: "unsupported"})
	case in.Kind != node.Start:
		p.role.step(in, out)
	case p.Replica(in.Identity) == p.primary:
		p.role = newPrimary(p.cluster, in)
	default:
		p.role = newFollower(p.cluster, in)
	}
	p.gate.Pass(in, out)
}

func (p *process) Balance() int64 {
	if p.role == nil { // it has halted
		return 0
	}
	return p.role.balance()
}

func (*process) TakesRepeats() {}

func (*process) Claims() node.Claims { return node.Quiet | node.DetectsDamage }

// No budget ever moves, and no replica keeps a view of another. Saying so lets the
// simulator check that the primary's balance is exactly what clients left of it.

func (*process) Revision() uint64                                      { return 0 }
func (*process) AppendAccounts(accounts []node.Account) []node.Account { return accounts }
func (*process) AppendView(view []node.Holding) []node.Holding         { return view }
