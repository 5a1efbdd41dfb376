package designs_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func forEachUnsafe(t *testing.T, test func(*testing.T, designs.Entry)) {
	for _, entry := range designs.All() {
		if !entry.Safe {
			t.Run(entry.Name, func(t *testing.T) { test(t, entry) })
		}
	}
}

func mustFind(t *testing.T, name string) designs.Entry {
	t.Helper()
	entry, err := designs.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return entry
}

func mustLoad(t *testing.T, path string) *scenario.Scenario {
	t.Helper()
	sc, err := scenario.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return sc
}

func runSeed(t *testing.T, sc *scenario.Scenario, seed uint64) *sim.Result {
	t.Helper()
	result, err := sim.Run(t.Context(), sc, mustFind(t, sc.Design.Name).Design, sim.Options{Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func withoutBorrowing(sc *scenario.Scenario) { sc.Policy = scenario.Choice{Name: "static"} }

func withoutSteps(sc *scenario.Scenario, actions ...scenario.Action) {
	sc.Script = slices.DeleteFunc(sc.Script, func(step scenario.Step) bool { return slices.Contains(actions, step.Action) })
}

func withoutNewDisks(sc *scenario.Scenario) {
	sc.Faults.RestoreEvery, sc.Faults.WipeEvery = 0, 0
	sc.Faults.Ambushes = scenario.Ambushes{}
	withoutSteps(sc, scenario.Wipe)
}

func withoutCrashes(sc *scenario.Scenario) {
	withoutNewDisks(sc)
	sc.Faults.Crashes, sc.Faults.MidTransferCrashes = scenario.Outage{}, scenario.AimedCrashes{}
	withoutSteps(sc, scenario.Crash, scenario.Restart)
}

// cures take out of a world the one thing that each design's flaw needs.
var cures = map[string]func(*scenario.Scenario){
	"reservation-timeout": func(sc *scenario.Scenario) { sc.Design.Name = "reservation" },
	"naive-lww":           withoutBorrowing,
	"naive-max":           withoutBorrowing,
	"naive-sum":           withoutBorrowing,
	"naive-fork":          withoutBorrowing,
	"borrower-writes":     withoutBorrowing,
	"answer-before-sync":  withoutCrashes,
	"send-before-sync":    withoutCrashes,
	"add-deltas": func(sc *scenario.Scenario) {
		sc.Network.Duplicate = 0
		withoutSteps(sc, scenario.Duplicate)
	},
	"reuse-identity": withoutNewDisks,
	"leader-async": func(sc *scenario.Scenario) { // a standby
		sc.Design.Settings = map[string]string{"leader": "a", "standby": "a"}
	},
	"optimistic": func(sc *scenario.Scenario) { // a second view of the counter
		withoutNewDisks(sc)
		sc.Replicas, sc.Network.Links = []scenario.Replica{{Name: "a", Budget: sc.Initial - sc.Floor}}, nil
		sc.Script = slices.DeleteFunc(sc.Script, func(step scenario.Step) bool { return step.Replica > 0 || step.To > 0 })
		for i := range sc.Streams {
			sc.Streams[i].Replicas = []int{0}
		}
	},
}

func TestSwarmCatchesEachUnsafeDesignByItsOwnFlaw(t *testing.T) {
	const seeds, enough = 1000, 8
	forEachUnsafe(t, func(t *testing.T, entry designs.Entry) {
		cure, overdrafts := cures[entry.Name], 0
		if cure == nil {
			t.Fatal("cures does not say what its flaw needs")
		}
		for seed := uint64(1); seed <= seeds && overdrafts < enough; seed++ {
			world := entry.Enter(sim.Swarm(seed), seed)
			result := runSeed(t, world, seed)
			if result.Broke(sim.Contract) {
				t.Errorf("seed %d: %v", seed, result.Violations)
			}
			if !result.Broke(sim.Rights) {
				continue
			}
			if result.Broke(sim.Floor) {
				overdrafts++
			}
			cure(world)
			if cured := runSeed(t, world, seed); cured.Broke(sim.Rights) {
				t.Errorf("seed %d fails without what the flaw needs: %v", seed, cured.Violations)
			}
		}
		if overdrafts == 0 {
			t.Errorf("none of %d seeds breaks both rights and floor", seeds)
		}
	})
}

func TestShrunkFailuresFailUnderAnySeedAndPassWithEscrow(t *testing.T) {
	forEachUnsafe(t, func(t *testing.T, entry designs.Entry) {
		for _, invariant := range []sim.Invariant{sim.Rights, sim.Floor} {
			sc := mustLoad(t, filepath.Join("..", "..", "testdata", "shrunk", fmt.Sprintf("%s-%s.yaml", entry.Name, invariant)))
			if sc.Design.Name != entry.Name || len(sc.Replicas) > 3 || len(sc.Script) > 8 {
				t.Errorf("%s has design %s, %d replicas and %d steps", sc.Name, sc.Design.Name, len(sc.Replicas), len(sc.Script))
			}
			for _, seed := range []uint64{0, 1, 12345, 1 << 63} {
				if r := runSeed(t, sc, seed); !r.Broke(invariant) || r.Verdict != sim.Fail || len(r.Unapplied) > 0 {
					t.Errorf("%s, seed %d: %s, %v, with steps %v unapplied", sc.Name, seed, r.Verdict, r.Violations, r.Unapplied)
				}
				if r := simtest.Record(t, sc, replica.Design, seed); r.Verdict != sim.Pass {
					t.Errorf("%s with escrow, seed %d: %v", sc.Name, seed, r.Violations)
				}
			}
		}
	})
}

// An unsafe wrapper differs from escrow only when its flaw is touched.
func TestWrappersServeAsEscrowDoesInFairWeather(t *testing.T) {
	for _, name := range []string{"answer-before-sync", "send-before-sync", "add-deltas", "reuse-identity"} {
		run := simtest.Pass(t, mustFind(t, name).Design, `
			initial: 30
			replicas: {a: 30, b: 0, c: 0}
			network: {topology: line}
			script:
			  - {at: 1s, replica: c, spend: 20, expect: served}
			  - {at: 2s, restart: b}
			  - {at: 3s, replica: c, spend: 5, expect: served}
			  - {at: 4s, replica: b, spend: 6, expect: refused}`)
		if run.Value.Final != 5 {
			t.Errorf("%s ends at %d", name, run.Value.Final)
		}
	}
}
