package escrowtest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim/escrowtest"
)

// till is the least of escrow designs: each replica spends its own budget, and none moves.
type till struct {
	config  *node.Config
	hasty   bool // the bug: it does not wait for the disk
	gate    node.Gate
	self    node.Identity
	balance int64
	last    node.Op // requests that a crash left open are not taken up again
}

func tills(hasty bool) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		return func() node.Node { return &till{config: config, hasty: hasty} }, nil
	}
}

func (t *till) Balance() int64 { return t.balance }

func (t *till) Step(in *node.Input, out *node.Effects) {
	switch in.Kind {
	case node.Start:
		t.start(in.Identity, in.Disk)
	case node.Requested:
		out.Answers = append(out.Answers, node.Answer{Op: in.Request.Op, Outcome: t.spend(in.Request, out)})
	}
	if !t.hasty {
		t.gate.Pass(in, out) // holds each answer back until the writes before it are durable
	}
}

func (t *till) start(self node.Identity, disk []byte) {
	var owner node.Identity
	if _, err := fmt.Sscan(string(disk), &owner, &t.balance, &t.last); err != nil || owner != self {
		t.balance, t.last = 0, 0
		if int(self) < len(t.config.Budgets) { // only a replica's first identity has a budget
			t.balance = t.config.Budgets[self]
		}
	}
	t.self = self
}

func (t *till) spend(request node.Request, out *node.Effects) node.Outcome {
	switch {
	case request.Op <= t.last:
		return node.Unknown
	case request.Type != node.Spend || request.Amount > t.balance:
		return node.Refused
	}
	t.balance, t.last = t.balance-request.Amount, request.Op
	out.Writes = append(out.Writes, node.Write{Data: fmt.Appendln(nil, t.self, t.balance, t.last), Replace: true})
	return node.Served
}

// A design of one's own, with and without a bug. In a test, the whole of this is
// escrowtest.Check(t, design, escrowtest.Options{}).
func Example() {
	for _, hasty := range []bool{false, true} {
		failure, err := escrowtest.Find(context.Background(), tills(hasty), escrowtest.Options{Seeds: 2000})
		switch {
		case err != nil:
			log.Fatal(err)
		case failure == nil:
			fmt.Println("every seed passed")
		default:
			fmt.Println(failure.Invariant, "broke, in a script of", len(failure.Shrunk.Scenario.Script), "steps")
		}
	}
	// Output:
	// every seed passed
	// rights broke, in a script of 2 steps
}

// levelUp is a policy: a replica that has run dry asks its neighbours, which lend half of what they hold.
type levelUp struct{ lacked int64 }

func (l *levelUp) Observe(_ time.Duration, _, deficit int64) { l.lacked += deficit }

func (l *levelUp) Plan(site *replica.Site) {
	for _, neighbour := range site.Neighbours {
		if l.lacked > 0 {
			site.Ask(neighbour.Replica, l.lacked)
		}
	}
	l.lacked = 0
}

func (*levelUp) Lend(balance int64, _ replica.Neighbour, _ int64) int64 { return balance / 2 }

// A policy of one's own is swept like any design.
func Example_policy() {
	design := replica.WithPolicy(replica.Policy{NewMover: func(int) replica.Mover { return &levelUp{} }})
	failure, err := escrowtest.Find(context.Background(), design, escrowtest.Options{Seeds: 200})
	fmt.Println(failure, err)
	// Output: <nil> <nil>
}
