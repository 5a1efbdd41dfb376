package story_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// flaw is a mistake that the author of a node might make.
type flaw int

const (
	hastyGossip flaw = iota // gossip does not wait for the disk
	anySync                 // any sync is taken for that of all writes
	noWrites
	noReading // it waits for the disk as it should, but never reads it
)

// totals is a node in which only replica 0 gives, and only the last receives. Those between pass gossip on.
type totals struct {
	flaw                     flaw
	config                   *node.Config
	self, last               int
	balance, moved, revision int64
	written                  int64
	gate                     node.Gate
}

type total struct {
	units int64
	words string
}

func (m total) Describe(func(node.Identity) string) string { return fmt.Sprint(m.words, " ", m.units) }

func (n *totals) Balance() int64 { return n.balance }

func (n *totals) Step(in *node.Input, out *node.Effects) {
	var gossip []node.Send
	before := [2]int64{n.balance, n.moved}
	switch in.Kind {
	case node.Start:
		n.self = n.config.Replica(in.Identity)
		n.balance = n.config.Budgets[n.self]
		if n.flaw != noReading {
			_, _ = fmt.Sscan(string(in.Disk), &n.balance, &n.moved) // an empty disk leaves the budget
		}
		before = [2]int64{n.balance, n.moved}
	case node.WritesSynced:
		if n.flaw == anySync {
			in.Synced = n.written
		}
	case node.Requested:
		gossip = n.request(&in.Request, out)
	case node.Received:
		if news := in.Message.(total); n.self == n.last && news.units > n.moved {
			n.balance, n.moved = n.balance+news.units-n.moved, news.units
			gossip = []node.Send{{To: n.self - 1, Class: node.Gossip, Message: total{0, "got it all, and owe"}}}
		} else if n.self > 0 && n.self < n.last && news.units > 0 {
			gossip = []node.Send{{To: n.self + 1, Class: node.Gossip, Message: total{news.units, "rumour of"}}}
		}
	}
	if before != [2]int64{n.balance, n.moved} && n.flaw != noWrites {
		n.written, out.Writes = n.written+1, append(out.Writes, node.Write{Data: fmt.Append(nil, n.balance, n.moved), Replace: true})
	}
	n.revision++
	n.gate.Pass(in, out)
	out.Sends = append(out.Sends, gossip...)
}

func (n *totals) request(r *node.Request, out *node.Effects) (gossip []node.Send) {
	switch {
	case r.Type == node.Deposit:
		n.balance += r.Amount
	case r.Amount > n.balance:
		out.Answers = append(out.Answers, node.Answer{Op: r.Op, Outcome: node.Refused, Reason: "short"})
		return nil
	case r.Type == node.Grant:
		n.balance, n.moved = n.balance-r.Amount, n.moved+r.Amount
		gossip = []node.Send{{To: 1, Class: node.Gossip, Message: total{n.moved, "news of"}}}
	default:
		n.balance -= r.Amount
	}
	out.Answers = append(out.Answers, node.Answer{Op: r.Op, Outcome: node.Served})
	return gossip
}

type accountant struct{ *totals }

func (n accountant) Revision() uint64 { return uint64(n.revision) }

func (n accountant) AppendAccounts(to []node.Account) []node.Account {
	if n.self == 0 {
		return append(to, node.Account{Peer: node.Identity(n.last), Sent: n.moved})
	}
	return append(to, node.Account{Received: n.moved})
}

func tellOwn(t *testing.T, f flaw, keepsAccounts bool, invariant sim.Invariant, text string) string {
	t.Helper()
	design := func(config *node.Config) (func() node.Node, error) {
		return func() node.Node {
			n := &totals{flaw: f, config: config, last: len(config.Budgets) - 1}
			if !keepsAccounts {
				return n
			}
			return accountant{n}
		}, nil
	}
	sc, run := simtest.Parse(t, text), sim.Options{Seed: 1}
	var told strings.Builder
	result, err := sim.Run(t.Context(), sc, design, run)
	if err == nil {
		err = story.Tell(t.Context(), &told, sc, design, run, story.Options{Violation: story.Choose(result, invariant)})
	}
	if err != nil {
		t.Fatal(err)
	}
	return told.String()
}

const forgottenGift = `
	initial: 500
	disk: {sync: 5ms}
	script:
	  - {at: 1s, replica: a, grant: 3, to: z}
	  - {at: 1001ms, crash: a, unsynced: lost, lasts: 5s}`

func TestGossipThatCarriedTheBudgetIsTold(t *testing.T) {
	for _, keepsAccounts := range []bool{true, false} {
		told := tellOwn(t, hastyGossip, keepsAccounts, sim.Rights, forgottenGift+"\nreplicas: {a: 500, z: 0}")
		mustTell(t, told, true, `a → z: "news of 3"`, `z hears from a: "news of 3"`, `a sent z the gossip "news of 3", before its write of step`)
	}
}

func TestALongStoryKeepsEveryHopOfTheBudget(t *testing.T) {
	told := tellOwn(t, hastyGossip, true, sim.Rights, forgottenGift+`
		  - {at: 2s, replica: z, deposit: 1}
		duration: 6s
		workload: [{replicas: [z], rate: 50/s, spend: 9}]
		replicas: {a: 500, m: 0, z: 0}
		network: {topology: mesh}`+"\n")
	mustTell(t, told, true, `a → m: "news of 3"`, `m → z: "rumour of 3"`, `z hears from m: "rumour of 3"`, "a crashes", "The news reached z through m")
	told = tellOwn(t, hastyGossip, true, sim.Floor, forgottenGift+`
		  - {at: 2s, replica: z, spend: 3}
		duration: 60s
		workload: [{replicas: [a], rate: 20/s, spend: 1}]
		replicas: {a: 500, m: 0, z: 0}`)
	mustTell(t, told, true, "lines left out", `a → m: "news of 3"`, `z hears from m: "rumour of 3"`, "a crashes")
}

func TestGossipThatAcknowledgedTooSoonIsTold(t *testing.T) {
	told := tellOwn(t, hastyGossip, true, sim.Converged, `
		initial: 5
		replicas: {a: 5, z: 0}
		script:
		  - {at: 0s, crash: z, when: after-send, unsynced: lost, lasts: 1s}
		  - {at: 1s, replica: a, grant: 3, to: z}`)
	mustTell(t, told, true, `z → a: "got it all`, `z sent a the gossip "got it all, and owe 0", before its write of step`)
}

func twoRequests(kind string) string {
	return `
		initial: 2
		replicas: [a]
		disk: {sync: 2ms}
		script:
		  - {at: 0s, replica: a, spend: 1}
		  - {at: 1ms, replica: a, ` + kind + `: 1}
		  - {at: 2.5ms, crash: a, unsynced: lost, lasts: 1s}`
}

func TestAnAnswerAfterTheWrongSyncIsBlamed(t *testing.T) {
	told := tellOwn(t, anySync, true, sim.Rights, twoRequests("spend"))
	mustTell(t, told, true, "a's earlier write is now durable, but not its 1 later write", "is served (2 separate requests)",
		"At step 3, a answered that a spend of 1 was served, before its write of step 2 was durable. Its crash at step 4 lost that write.")
	told = tellOwn(t, anySync, true, sim.TotalAvail, twoRequests("deposit"))
	mustTell(t, told, true, "At step 3, a answered that a deposit of 1 was served, before its write of step 2 was durable.")
}

func TestAnAnswerAfterTheRightSyncIsNotBlamed(t *testing.T) {
	told := tellOwn(t, noReading, true, sim.Rights, twoRequests("spend"))
	mustTell(t, told, true, "but not its 1 later write", "counted twice")
	mustTell(t, told, false, "before its write")
}

func TestADebitThatWasNeverWrittenIsBlamed(t *testing.T) {
	told := tellOwn(t, noWrites, false, sim.Rights, twoRequests("spend"))
	mustTell(t, told, true, "Budget left a at step 2, and it had not written that when it crashed at step 3.")
}

func TestBudgetInNoBalanceIsNotCalledWithinReach(t *testing.T) {
	told := tellOwn(t, anySync, false, "", twoRequests("deposit")+"\n  - {at: 2s, replica: a, spend: 1}\n  - {at: 3s, replica: a, spend: 1}")
	mustTell(t, told, true, "(short); nothing was held within its reach, and 1 was in no balance")
	mustTell(t, told, false, "enough was within")
}
