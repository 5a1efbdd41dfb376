package naive_test

import (
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs/naive"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

const concurrentBorrow = `
	initial: 30
	replicas: {a: 0, b: 30, c: 0}
	script:
	  - {at: 1s, replica: a, spend: 20, expect: served}
	  - {at: 1s, replica: c, spend: 15, expect: served}`

// a writes 10 and c writes 15, both over 30.
func TestWhatEachMergeLeavesTheDonor(t *testing.T) {
	for merge, want := range map[naive.Merge]int64{naive.LastWriteWins: 15, naive.Max: 30, naive.Sum: 55, naive.Fork: 10} {
		run := simtest.Record(t, simtest.Parse(t, concurrentBorrow), naive.Design(merge), 1)
		if got := run.Replicas[1].Avail; got != want || run.Oversold != 5 || !run.Broke(sim.Rights) || len(run.Unmet) > 0 {
			t.Errorf("merge %d leaves %d, not %d, and oversells %d: %v %v", merge, got, want, run.Oversold, run.Violations, run.Unmet)
		}
	}
}

func TestLastWriteIsByTheWritersClock(t *testing.T) {
	sc := simtest.Parse(t, concurrentBorrow+"\n  - {at: 1s, replica: a, clock_jump: 1s}")
	if got := simtest.Record(t, sc, naive.Design(naive.LastWriteWins), 1).Replicas[1].Avail; got != 10 {
		t.Errorf("the donor holds %d, not the 10 that a wrote", got)
	}
}

func TestConflictShowsAsAFork(t *testing.T) {
	var said []string
	_, err := sim.Run(t.Context(), simtest.Parse(t, concurrentBorrow), naive.Design(naive.Fork), sim.Options{Observe: func(e *sim.Event) {
		if e.Kind == sim.EventSend {
			said = append(said, e.Message.(node.Describer).Describe(nil))
		}
	}})
	if err != nil || !slices.Contains(said, "done; my budget has forked into [10 15]") {
		t.Errorf("%v: %q", err, said)
	}
}

func TestBorrowsInTurnAreRightThroughDuplicatesAndCrashes(t *testing.T) {
	for _, merge := range []naive.Merge{naive.LastWriteWins, naive.Fork} {
		run := simtest.Pass(t, naive.Design(merge), `
			initial: 30
			replicas: {a: 0, b: 30, c: 0}
			network: {duplicate: 100%}
			script:
			  - {at: 1s, replica: a, spend: 20, expect: served}
			  - {at: 2s, restart: b}
			  - {at: 3s, crash: b, when: after-store, unsynced: kept, lasts: 1ms}
			  - {at: 3s, replica: b, spend: 3}
			  - {at: 4s, retry: b}
			  - {at: 5s, replica: c, spend: 8, expect: refused}
			  - {at: 6s, replica: c, spend: 7, expect: served}`)
		if run.Value.Final != 0 {
			t.Errorf("merge %d ends at %d", merge, run.Value.Final)
		}
	}
}

func TestRefusesAtTheDeadlineAndStartsEmptyOnANewDisk(t *testing.T) {
	run := simtest.Pass(t, naive.Design(naive.LastWriteWins), `
		initial: 10
		replicas: [a, b]
		script:
		  - {at: 0s, partition: [[a]]}
		  - {at: 1s, replica: a, spend: 6, expect: refused}
		  - {at: 4s, wipe: b}`)
	if run.Reasons["deadline"].Count != 1 || run.Replicas[1].Avail != 0 {
		t.Errorf("reasons %v, replicas %v", run.Reasons, run.Replicas)
	}
}
