package shrink_test

import (
	"context"
	"errors"
	"flag"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
	"github.com/escrowsim/escrowsim/sim/shrink"
)

var (
	failures  = flag.Int("failures", 2, "how many failing swarm seeds to shrink, for each design and invariant")
	firstSeed = flag.Uint64("first", 1, "the seed from which to look for failures")
)

func find(t *testing.T, name string) node.Design {
	t.Helper()
	entry, err := designs.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return entry.Design
}

func failingSeed(t *testing.T, worlds sim.Worlds, d node.Design, invariant sim.Invariant, from uint64) uint64 {
	t.Helper()
	const seeds = 5000
	for seed := from; seed < from+seeds; seed++ {
		result, err := sim.Run(t.Context(), worlds(seed), d, sim.Options{Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		if result.Broke(invariant) {
			return seed
		}
	}
	t.Fatalf("%s holds in %d seeds from %d", invariant, seeds, from)
	return 0
}

// shrinkToFile returns the file, having checked that it fails alike under several seeds.
func shrinkToFile(t *testing.T, sc *scenario.Scenario, d node.Design, options shrink.Options) (string, *scenario.Scenario) {
	t.Helper()
	failure, err := shrink.Shrink(t.Context(), sc, d, options)
	if err != nil {
		t.Fatal(err)
	}
	data, err := failure.File()
	if err != nil {
		t.Fatal(err)
	}
	small := simtest.Parse(t, string(data))
	first := simtest.Record(t, small, d, 2)
	for _, seed := range []uint64{0, 77, 1 << 63} {
		run := simtest.Record(t, small, d, seed)
		if !run.Broke(options.Invariant) || run.Digest != first.Digest || len(run.Unapplied) > 0 {
			t.Fatalf("seed %d shrank to a file that under seed %d gives %v, with steps %v unapplied:\n%s",
				options.Seed, seed, run.Violations, run.Unapplied, data)
		}
	}
	return string(data), small
}

const busy = `
	initial: 1100
	floor: 100
	replicas: 4
	duration: 3s
	timeout: 700ms
	gossip: {every: 70ms, scope: neighbours}
	disk: {sync: 9ms}
	network: {topology: ring, latency: 13ms, jitter: 5ms, duplicate: 20%}
	workload: [{replicas: [r0], rate: 20/s, spend: 5..30}, {replicas: [r2], rate: 5/s, spend: 5..30}]
	drain: true
	faults:
	  crashes: {every: 300ms, lasts: 10ms..50ms}`

func TestShrinksToTheExactMinimum(t *testing.T) {
	for _, c := range []struct {
		design    string
		invariant sim.Invariant
		more      string
		replicas  int
		steps     int
	}{
		{"borrower-writes", sim.Rights, "", 2, 1},
		{"borrower-writes", sim.Converged, "", 2, 2},
		{"naive-max", sim.Rights, "", 2, 1},
		{"naive-sum", sim.Floor, "", 2, 2},
		{"add-deltas", sim.Rights, "", 2, 2},
		{"answer-before-sync", sim.Rights, "", 1, 2},
		{"answer-before-sync", sim.Floor, "", 1, 3},
		{"reuse-identity", sim.TotalAvail, "\nscript: [{at: 2s, wipe: r0}]", 1, 1},
		{"reuse-identity", sim.Floor, "\nscript: [{at: 2s, wipe: r0}]", 1, 3},
	} {
		t.Run(c.design+"/"+string(c.invariant), func(t *testing.T) {
			sc, d := simtest.Parse(t, busy+c.more), find(t, c.design)
			file, small := shrinkToFile(t, sc, d, shrink.Options{Seed: failingSeed(t, sim.Always(sc), d, c.invariant, *firstSeed), Invariant: c.invariant})
			if len(small.Replicas) != c.replicas || len(small.Script) != c.steps || small.Initial != 1 {
				t.Errorf("want one unit, %d replicas and %d steps:\n%s", c.replicas, c.steps, file)
			}
			for _, setting := range []string{"floor:", "timeout:", "gossip:", "disk:", "network:", "drain:", "expect:"} {
				if strings.Contains(file, "\n"+setting) {
					t.Errorf("the failure does not need %s\n%s", setting, file)
				}
			}
		})
	}
}

func TestFileOfAScriptedFailure(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 90
		replicas: [north, south, east]
		design: reuse-identity
		policy: static
		expect: {violation: floor}
		script:
		  - {at: 1.234s, replica: north, deposit: 7}
		  - {at: 2.345s, replica: south, spend: 23, expect: served}
		  - {at: 3s, partition: [[east]]}
		  - {at: 4.567s, wipe: south}
		  - {at: 5s, replica: east, spend: 500, expect: refused}`)
	const want = `# Breaks rights under any seed:
# served 1 + spendable 1 (south#2 1) = 2, but budgets 1 + deposits 0 = 1
version: 1
name: reuse-identity-rights
initial: 1
replicas: [south]
design: reuse-identity
script:
  - {at: 0s, replica: south, spend: 1}
  - {at: 1s, wipe: south}
`
	if file, _ := shrinkToFile(t, sc, find(t, sc.Design.Name), shrink.Options{Invariant: sim.Rights}); file != want {
		t.Errorf("got:\n%s\nwant:\n%s", file, want)
	}
	if len(sc.Script) != 5 || len(sc.Replicas) != 3 || sc.Script[1].Expect != scenario.Served {
		t.Error("the caller's scenario has changed")
	}
}

func TestSwarmFailuresShrinkToAFewLines(t *testing.T) {
	for _, entry := range designs.All() {
		if entry.Safe {
			continue
		}
		worlds := func(seed uint64) *scenario.Scenario { return entry.Enter(sim.Swarm(seed), seed) }
		for _, invariant := range []sim.Invariant{sim.Rights, sim.Floor} {
			t.Run(entry.Name+"/"+string(invariant), func(t *testing.T) {
				for seed, left := *firstSeed, *failures; left > 0; seed, left = seed+1, left-1 {
					seed = failingSeed(t, worlds, entry.Design, invariant, seed)
					file, small := shrinkToFile(t, worlds(seed), entry.Design, shrink.Options{Seed: seed, Invariant: invariant})
					if len(small.Replicas) > 3 || len(small.Script) > 8 {
						t.Errorf("seed %d:\n%s", seed, file)
					}
				}
			})
		}
	}
}

const borrowOfOne = "initial: 1\nreplicas: [a, b]\nscript: [{at: 0s, replica: b, spend: 1}]"

func TestNothingToShrink(t *testing.T) {
	sc := simtest.Parse(t, borrowOfOne)
	for name, invariant := range map[string]sim.Invariant{"escrow": "", "naive-max": sim.Floor} {
		if _, err := shrink.Shrink(t.Context(), sc, find(t, name), shrink.Options{Invariant: invariant}); !errors.Is(err, shrink.ErrHolds) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// afterRuns is a design that calls then at the start of each run after so many.
func afterRuns(runs int, first, then node.Design) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		if runs--; runs < 0 {
			return then(config)
		}
		return first(config)
	}
}

func TestDesignThatDoesNotRepeatItself(t *testing.T) {
	for runs := 1; runs < 8; runs++ {
		fickle := afterRuns(runs, find(t, "naive-max"), find(t, "escrow"))
		if _, err := shrink.Shrink(t.Context(), simtest.Parse(t, borrowOfOne), fickle, shrink.Options{}); !errors.Is(err, shrink.ErrUnpinned) {
			t.Errorf("failing in the first %d runs only: %v", runs, err)
		}
	}
}

func TestCancellingStopsTheRuns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	naive, late := find(t, "naive-max"), 0
	cancelling := afterRuns(10, naive, func(config *node.Config) (func() node.Node, error) {
		cancel()
		late++
		return naive(config)
	})
	if _, err := shrink.Shrink(ctx, simtest.Parse(t, busy), cancelling, shrink.Options{}); !errors.Is(err, context.Canceled) || late > 10 {
		t.Errorf("%v, after %d more runs", err, late)
	}
}

func TestAFailureWithClientsShrinksToAScriptWithout(t *testing.T) {
	// Only a client that fails over reaches the replica that answers too soon.
	sc := simtest.Parse(t, `
		initial: 400
		replicas: 3
		duration: 5s
		disk: {sync: 20ms}
		policy: static
		clients: {backoff: 10ms..100ms, failover: nearest}
		workload: [{replicas: [r0], rate: 50/s, spend: 1..3}]
		script: [{at: 0s, crash: r0}, {at: 2s, crash: r1, when: after-answer, unsynced: lost, lasts: 100ms}]`)
	d := find(t, "answer-before-sync")
	text, small := shrinkToFile(t, sc, d, shrink.Options{Seed: failingSeed(t, sim.Always(sc), d, sim.Rights, 1), Invariant: sim.Rights})
	if small.Clients != (scenario.Clients{}) || len(small.Script) > 3 {
		t.Errorf("it shrank to\n%s", text)
	}
}
