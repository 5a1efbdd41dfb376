package shrink

import (
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// countingMinimiser starts from a script that need not fail, and counts the runs.
func countingMinimiser(t *testing.T, name, text string) (m *minimiser, runs *int) {
	t.Helper()
	entry, err := designs.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	sc, runs := simtest.Parse(t, text), new(int)
	counted := func(config *node.Config) (func() node.Node, error) {
		*runs++
		return entry.Design(config)
	}
	return &minimiser{tester: newTester(t.Context(), counted, sim.Rights, 0), best: sc, size: sizeOf(sc)}, runs
}

const crashAndGossip = `
	initial: 500
	replicas: 5
	script:
	  - {at: 1s, drop: gossip, from: r0, to: r4}
	  - {at: 2s, replica: r3, deposit: 9}
	  - {at: 3s, crash: r2, unsynced: kept}`

func TestSketchFindsAFlawFromTheKindsOfStep(t *testing.T) {
	for _, name := range []string{"answer-before-sync", "send-before-sync"} {
		m, _ := countingMinimiser(t, name, crashAndGossip)
		if m.sketch(manySketches); !isSmall(m.best) || m.violation(m.best, 5, nil) == nil {
			t.Errorf("%s: no sketch fails", name)
		}
	}
}

func TestSketchAddsNoKindOfFault(t *testing.T) {
	for _, name := range []string{"add-deltas", "reuse-identity"} {
		m, _ := countingMinimiser(t, name, crashAndGossip)
		m.effort = 50_000
		if m.sketch(manySketches); isSmall(m.best) {
			t.Errorf("%s fails with no duplicate, restore or wipe: %+v", name, m.best.Script)
		}
	}
}

func TestNoCandidateRunsTwice(t *testing.T) {
	m, runs := countingMinimiser(t, "escrow", crashAndGossip)
	m.editFinely()
	first := *runs
	if m.editFinely(); first == 0 || *runs != first {
		t.Errorf("%d runs, and then %d more", first, *runs-first)
	}
}

func TestAHugeAmountDoesNotFallOneByOneBesideAnAmountOfOne(t *testing.T) {
	m, runs := countingMinimiser(t, "borrower-writes", `
		initial: 4294967300
		replicas: {a: 0, b: 4294967300}
		script:
		  - {at: 95ms, replica: a, spend: 1}
		  - {at: 95ms, replica: a, spend: 1}
		  - {at: 95ms, replica: a, spend: 1}
		  - {at: 95ms, replica: a, spend: 1}
		  - {at: 431ms, replica: b, spend: 4294967296}
		  - {at: 431ms, replica: a, spend: 4294967296}`)
	m.invariant = sim.Floor
	if m.lowerPair(2, 6); *runs > 100 {
		t.Errorf("%d runs", *runs)
	}
}
