package replica_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

func TestACrashAtAnyMomentOfATransferConservesBudget(t *testing.T) {
	for _, who := range []string{"a", "b", "c"} {
		for _, when := range []string{"after-store", "before-send", "after-send"} {
			for _, unsynced := range []string{"lost", "torn", "kept"} {
				run := pass(t, fmt.Sprintf(`
					initial: 100
					replicas: {a: 0, b: 0, c: 100}
					network: {topology: line}
					drain: true
					script:
					  - {at: 1s, crash: %s, when: %s, unsynced: %s, lasts: 100ms}
					  - {at: 1s, replica: a, spend: 40}`, who, when, unsynced))
				// Only a spend that was stored, and never answered, takes budget with it.
				want := int64(0)
				if who == "a" && when == "after-store" && unsynced == "kept" {
					want = 40
				}
				if run.Value.Final != want {
					t.Errorf("%s crashed %s with its write %s: %d could not be sold", who, when, unsynced, run.Value.Final)
				}
			}
		}
	}
}

func TestARetryIsDebitedOnce(t *testing.T) {
	for _, unsynced := range []string{"lost", "torn", "kept"} {
		run := pass(t, `
			initial: 100
			replicas: [a]
			script:
			  - {at: 1s, crash: a, when: after-store, unsynced: `+unsynced+`, lasts: 1s}
			  - {at: 1s, replica: a, spend: 30, expect: served}
			  - {at: 3s, replica: a, spend: 1}
			  - {at: 4s, restart: a}
			  - {at: 5s, retry: a}`)
		if run.Replicas[0].Avail != 69 || run.Spends.Served.Units != 31 || run.Spends.Unanswered != (sim.Tally{}) {
			t.Errorf("with its write %s: %+v", unsynced, run.Replicas[0])
		}
	}
}

func TestARestoredReplicaHasNoBudgetAndTheOldIsStranded(t *testing.T) {
	run := pass(t, `
		initial: 30
		replicas: [a]
		script:
		  - {at: 1s, backup: a}
		  - {at: 2s, replica: a, spend: 10, expect: served}
		  - {at: 3s, restore: a}
		  - {at: 4s, replica: a, spend: 1, expect: refused}`)
	if run.Stranded != 20 || run.Spends.Refused.Partition.Count != 1 {
		t.Errorf("%d is stranded; %+v", run.Stranded, run.Spends.Refused)
	}
}

// process hosts one replica of two, with a disk that takes no time.
type process struct {
	node.Node
	disk   []byte
	writes int64
}

func start(t *testing.T, disk []byte) *process {
	newNode, err := replica.Design(&node.Config{
		Budgets: []int64{1 << 40, 5}, Links: [][]node.Link{{{Peer: 1}}, {{Peer: 0}}},
		Timeout: time.Second, GossipEvery: time.Second, Retries: true,
	})
	if err != nil {
		t.Fatal(err)
	}
	p := &process{Node: newNode()}
	p.step(node.Input{Kind: node.Start, Disk: disk})
	return p
}

func (p *process) step(in node.Input) (answers []node.Answer) {
	var out node.Effects
	p.Step(&in, &out)
	for _, write := range out.Writes {
		if p.writes++; write.Replace {
			p.disk = nil
		}
		p.disk = append(p.disk, write.Data...)
		answers = p.step(node.Input{Kind: node.WritesSynced, Synced: p.writes})
	}
	return append(out.Answers, answers...)
}

func (p *process) spend(op node.Op) node.Answer {
	return p.step(node.Input{Kind: node.Requested, Request: node.Request{Op: op, Oldest: op, Amount: 1}})[0]
}

func TestTheDiskDoesNotGrowWithTheRun(t *testing.T) {
	p := start(t, nil)
	for op := range node.Op(20_000) {
		if p.spend(op); len(p.disk) > 5000 {
			t.Fatalf("the disk holds %d bytes after %d spends", len(p.disk), op)
		}
	}
	if balance := start(t, p.disk).Balance(); balance != 1<<40-20_000 {
		t.Errorf("it restarts with %d", balance)
	}
}

func TestDiskVersion1(t *testing.T) {
	p := start(t, []byte("\x03\x00\x00\x00\a\xb2N7\x01\x00\x01\x05\x00\x00\x00\xb4E\xad\xd1\x01\x01\x01\x00\a"))
	if p.spend(7).Outcome != node.Served || p.Balance() != 1<<40-1 {
		t.Errorf("it holds %d after request 7 came again", p.Balance())
	}
}

func TestAReplicaThatCannotTrustItsRowHalts(t *testing.T) {
	rolledBack := start(t, nil)
	rolledBack.step(node.Input{Kind: node.Received, From: 1, Message: &wire.Message{
		Cells: []model.Cell{{Owner: 0, Column: model.Spent, Total: 1}},
	}})
	for name, p := range map[string]*process{"rolled back": rolledBack, "unreadable": start(t, []byte("not a journal"))} {
		if answer := p.spend(1); answer.Reason != "halted" || p.Balance() != 0 {
			t.Errorf("%s: %+v, holding %d", name, answer, p.Balance())
		}
	}
}
