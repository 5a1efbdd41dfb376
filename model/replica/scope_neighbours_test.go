package replica_test

import (
	"testing"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

func TestAmongNeighboursAMessageHoldsOnlyItsOwnLinksTotals(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 300
		replicas: 30
		duration: 10s
		gossip: {scope: neighbours}
		network: {topology: ring}
		workload: [{replicas: [r0], rate: 20/s, spend: 1}]
		script: [{at: 9s, restart: r1}]`)
	result, err := sim.Run(t.Context(), sc, replica.Design, sim.Options{Seed: 1, Observe: func(e *sim.Event) {
		if e.Kind != sim.EventSend {
			return
		}
		for _, cell := range e.Message.(*wire.Message).Cells {
			if to, _ := cell.Receiver(); (int(cell.Owner) != e.Replica || int(to) != e.Peer) && (int(cell.Owner) != e.Peer || int(to) != e.Replica) {
				t.Fatalf("%d told %d of %+v", e.Replica, e.Peer, cell)
			}
		}
	}})
	if err != nil || result.Verdict != sim.Pass || result.Spends.Served.Units < 150 || result.Spends.Refused.All().Count > 0 {
		t.Errorf("%+v, %v", result.Spends, err)
	}
}

func TestAmongNeighbours(t *testing.T) {
	for name, text := range map[string]string{
		"signposts lead the short way round": `
			replicas: {a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 100, h: 0}
			network: {topology: ring}
			timeout: 90ms
			script: [{at: 5s, replica: a, spend: 100, expect: served}]`,
		"a search goes the long way if it must": `
			replicas: {a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 100, h: 0}
			network: {topology: ring}
			script: [{at: 5s, crash: h}, {at: 6s, replica: a, spend: 100, expect: served}]`,
		"a signpost follows a deposit": `
			replicas: {a: 100, b: 0, c: 0, d: 0}
			network: {topology: line}
			script:
			  - {at: 1s, replica: a, spend: 100}
			  - {at: 2s, replica: d, deposit: 5}
			  - {at: 3s, replica: a, spend: 5, expect: served}`,
		"a grant needs a link": `
			replicas: {a: 100, b: 0, c: 0}
			network: {topology: line}
			script: [{at: 1s, replica: a, grant: 40, to: c, expect: refused}]`,
	} {
		t.Run(name, func(t *testing.T) { pass(t, "initial: 100\ngossip: {scope: neighbours}"+text) })
	}
}

func TestAmongNeighboursASoldOutClusterRefusesWithoutASearch(t *testing.T) {
	run := pass(t, `
		initial: 60
		replicas: 6
		gossip: {scope: neighbours}
		network: {topology: ring}
		script: [{at: 1s, replica: r0, spend: 60, expect: served}, {at: 10s, replica: r3, spend: 1, expect: refused}]`)
	for _, send := range run.Of(sim.EventSend) {
		if send.Time.Seconds() >= 10 && send.Class != node.Gossip {
			t.Errorf("it sent %+v", send)
		}
	}
}

func TestAmongNeighboursASoldOutMeshSoonStopsPointing(t *testing.T) {
	const n = 30
	run := pass(t, `
		initial: 30
		replicas: 30
		duration: 1m
		gossip: {scope: neighbours}
		script: [{at: 1s, replica: r0, spend: 30, expect: served}]`)
	if run.Messages > 10*n*n {
		t.Errorf("it sent %d messages", run.Messages)
	}
}
