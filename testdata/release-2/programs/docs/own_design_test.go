// Package docs_test uses each Go name that the release's docs show, as they show it.
// This file follows own-design.md, placements.md, simulator.md and workloads.md.
package docs_test

import (
	"context"
	"errors"
	"testing"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/escrowtest"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

var myDesign node.Design = replica.Design

func TestCounter(t *testing.T) {
	escrowtest.Check(t, myDesign, escrowtest.Options{})
}

func TestExplore(t *testing.T) {
	escrowtest.Explore(t, myDesign, "testdata/borrow.yaml", 2)
}

func TestOwnScenario(t *testing.T) {
	sc := must(scenario.Load("testdata/borrow.yaml"))
	failure := must(escrowtest.Find(context.Background(), myDesign, escrowtest.Options{Worlds: sim.Always(sc), Seeds: 10}))
	if failure != nil {
		t.Errorf("%s broke", failure.Invariant)
	}
}

func TestOwnSweep(t *testing.T) {
	for _, worlds := range []sim.Worlds{sim.Swarm, sim.SwarmFor(myDesign)} {
		result := must(sim.Sweep(context.Background(), worlds, myDesign, sim.SweepOptions{Seeds: 10}))
		equal(t, "failed seeds", result.Failed, 0)
	}
}

func TestRejectedSetting(t *testing.T) {
	sc := must(scenario.Parse("s.yaml", []byte("initial: 1\nreplicas: {a: 1}\ndesign:\n  name: mine\n  colour: red\n")))
	picky := func(*node.Config) (func() node.Node, error) {
		return nil, &node.SettingError{Setting: "colour", Err: errors.New("no colours")}
	}
	_, err := sim.Run(context.Background(), sc, picky, sim.Options{})
	if rejected, ok := errors.AsType[*node.SettingError](err); !ok || rejected.Setting != "colour" {
		t.Errorf("got %v, want the setting to be rejected", err)
	}
}

// myNode has every method that a user's node may have. An interface that gains or
// changes one would silently stop matching such a node.
type myNode struct{ gate node.Gate }

func (n *myNode) Step(in *node.Input, out *node.Effects)       { n.gate.Pass(in, out) }
func (*myNode) Balance() int64                                 { return 0 }
func (*myNode) Claims() node.Claims                            { return node.Quiet | node.DetectsDamage }
func (*myNode) Halted() error                                  { return nil }
func (*myNode) Revision() uint64                               { return 0 }
func (*myNode) Pool() (keepers []int, quorum int)              { return nil, 0 }
func (*myNode) TakesRepeats()                                  {}
func (*myNode) Describe(func(node.Identity) string) string     { return "" }
func (*myNode) AppendMessage(to []byte, _ any) ([]byte, error) { return to, nil }
func (*myNode) DecodeMessage([]byte) (any, error)              { return nil, nil }

func (*myNode) AppendAccounts(accounts []node.Account) []node.Account {
	return append(accounts, node.Account{Peer: 1, Sent: 0, Received: 0})
}

func (*myNode) AppendView(view []node.Holding) []node.Holding {
	return append(view, node.Holding{Identity: 0, Balance: 0})
}

var _ interface {
	node.Node
	node.Claimer
	node.Halter
	node.Accountant
	node.Viewer
	node.Pooler
	node.Repeater
	node.Describer
	node.Codec
} = (*myNode)(nil)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}
