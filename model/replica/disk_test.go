package replica_test

import (
	"fmt"
	"testing"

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
