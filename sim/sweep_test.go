package sim_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/naive"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func sweep(t testing.TB, worlds sim.Worlds, design node.Design, options sim.SweepOptions) *sim.SweepResult {
	t.Helper()
	result, err := sim.Sweep(t.Context(), worlds, design, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOneSeedGivesOneRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	digests := map[string]bool{}
	for seed := range uint64(50) {
		runtime.GOMAXPROCS(1)
		watched := simtest.Record(t, sim.Swarm(seed), replica.Design, seed)
		runtime.GOMAXPROCS(8)
		unwatched, err := sim.Run(t.Context(), sim.Swarm(seed), replica.Design, sim.Options{Seed: seed})
		if err != nil || !reflect.DeepEqual(unwatched, watched.Result) {
			t.Fatalf("seed %d gave %+v, and then %+v, %v", seed, watched.Result, unwatched, err)
		}
		digests[watched.Digest] = true
	}
	if len(digests) != 50 {
		t.Errorf("50 seeds gave %d digests", len(digests))
	}
}

func TestSweepIsTheSumOfItsRunsWhateverTheJobs(t *testing.T) {
	const first, seeds = 5, 300
	sc := simtest.Parse(t, `
		initial: 30
		replicas: {a: 0, b: 30, c: 0}
		duration: 1s
		network: {jitter: 10ms, loss: 5%, duplicate: 5%}
		workload: [{rate: 10/s, spend: 1..4}]
		faults: {crashes: {every: 300ms, lasts: 50ms}}`)
	for _, design := range []node.Design{replica.Design, naive.Design(naive.Max)} {
		var events, served, failed int64
		var broke []uint64
		for seed := range uint64(seeds) {
			run := simtest.Record(t, sc, design, first+seed)
			events, served = events+run.Events, served+run.Spends.Served.Units
			if run.Broke(sim.Rights) {
				failed, broke = failed+1, append(broke, run.Seed)
			}
		}
		one := sweep(t, sim.Always(sc), design, sim.SweepOptions{First: first, Seeds: seeds, Jobs: 1})
		var listed []uint64
		for _, failure := range one.Failures {
			if failure.Invariant == sim.Rights {
				listed = append(listed, failure.Seed)
			}
		}
		if one.Events != events || one.Spends.Served.Units != served || one.Failed != failed || !slices.Equal(listed, broke[:min(len(broke), 100)]) {
			t.Errorf("%+v, want %d events, %d served and %d failed", one, events, served, failed)
		}
		if many := sweep(t, sim.Always(sc), design, sim.SweepOptions{First: first, Seeds: seeds, Jobs: 7}); !reflect.DeepEqual(many, one) {
			t.Errorf("7 jobs gave %+v, and one %+v", many, one)
		}
	}
}

func TestSweepNoticesADesignThatIsNotDeterministic(t *testing.T) {
	var calls atomic.Int64
	moody := withFlaw(always(func(_ *faulty, out *node.Effects) {
		for i := range out.Timers {
			out.Timers[i].After += time.Duration(calls.Add(1))
		}
	}))
	sc := simtest.Parse(t, "initial: 10\nreplicas: 2\nscript: [{at: 1s, replica: r0, spend: 1}]")
	if result := sweep(t, sim.Always(sc), moody, sim.SweepOptions{First: 2, Seeds: 3}); result.Verdict != sim.Fail || result.Failures[0].Invariant != sim.Determinism {
		t.Errorf("%+v", result)
	}
}

func TestSweepNamesTheSituationsThatItNeverReached(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 30
		replicas: {a: 0, b: 30, c: 0}
		script: [{at: 1s, replica: a, spend: 10}, {at: 1s, replica: c, spend: 10}]`)
	result := sweep(t, sim.Always(sc), replica.Design, sim.SweepOptions{Seeds: 2})
	if result.Situations["concurrent-grants"] != 2 || result.Situations["policy-on-demand"] != 2 || len(result.Unreached) != len(result.Situations)-2 {
		t.Errorf("%v; never %v", result.Situations, result.Unreached)
	}
}

func TestAnInterruptedSweepGivesTheSeedsThatFinished(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	partial, err := sim.Sweep(ctx, func(seed uint64) *scenario.Scenario {
		if seed == 40 {
			interrupt()
		}
		return sim.Swarm(seed)
	}, replica.Design, sim.SweepOptions{Seeds: 1 << 40, Jobs: 3})
	if !errors.Is(err, context.Canceled) || partial.Verdict != sim.Inconclusive || partial.Seeds > 40 {
		t.Fatalf("%+v, %v", partial, err)
	}
	if partial.Seeds > 0 && sweep(t, sim.Swarm, replica.Design, sim.SweepOptions{Seeds: partial.Seeds}).Spends != partial.Spends {
		t.Errorf("%+v is not the sum of its seeds", partial)
	}
}

// The two differ in whether they pass under the naive design.
const (
	calmWorld   = "initial: 30\nreplicas: 3\nscript: [{at: 1s, replica: r0, spend: 1}]"
	racingWorld = "initial: 30\nreplicas: {a: 0, b: 30, c: 0}\nscript: [{at: 1s, replica: a, spend: 20}, {at: 1s, replica: c, spend: 20}]"
)

// sweepHeldUp stops a sweep once seed 3 is under way and the other worker has got as far ahead as it may.
func sweepHeldUp(t *testing.T, failing uint64, each func(*sim.Result)) (result *sim.SweepResult, drawn int64) {
	calm, racing := simtest.Parse(t, calmWorld), simtest.Parse(t, racingWorld)
	var draws atomic.Int64
	synctest.Test(t, func(t *testing.T) {
		stop, release := make(chan struct{}), make(chan struct{})
		go func() {
			synctest.Wait()
			close(stop)
			synctest.Wait()
			close(release)
		}()
		result = sweep(t, func(seed uint64) *scenario.Scenario {
			if draws.Add(1); seed == 3 {
				<-release
			}
			if seed == failing {
				return racing
			}
			return calm
		}, naive.Design(naive.LastWriteWins), sim.SweepOptions{Seeds: 1 << 40, Jobs: 2, Stop: stop, Each: each})
	})
	return result, draws.Load()
}

func TestAStoppedSweepDropsItsRunsAndPasses(t *testing.T) {
	result, drawn := sweepHeldUp(t, math.MaxUint64, nil)
	if result.Verdict != sim.Pass || !slices.Equal(result.Covered, []sim.SeedRange{{First: 0, Last: 2}}) || drawn > 5000 {
		t.Errorf("%+v, with %d seeds begun", result, drawn)
	}
}

func TestAStoppedSweepHidesNoFailure(t *testing.T) {
	var seen int64
	result, drawn := sweepHeldUp(t, 9, func(r *sim.Result) {
		if seen++; int64(r.Seed) != seen-1 {
			t.Errorf("result %d is of seed %d", seen, r.Seed)
		}
	})
	if result.Verdict != sim.Fail || result.Failures[0].Seed != 9 || result.Seeds != drawn || seen != drawn || drawn > 200 {
		t.Errorf("%+v, with %d seeds begun and %d seen", result, drawn, seen)
	}
}

func TestASweepOfNoSeedsProvesNothing(t *testing.T) {
	if result := sweep(t, sim.Swarm, replica.Design, sim.SweepOptions{}); result.Verdict != sim.Inconclusive {
		t.Errorf("%+v", result)
	}
}

func TestAppendKeepsSkippedChecksInOrderOfSeed(t *testing.T) {
	whole := sweep(t, sim.Swarm, replica.Design, sim.SweepOptions{First: 1, Seeds: 1})
	later := sweep(t, sim.Swarm, replica.Design, sim.SweepOptions{First: 2, Seeds: 1})
	whole.Skipped, later.Skipped = []string{"b"}, []string{"a", "b", "c"}
	if whole.Append(later); !slices.Equal(whole.Skipped, []string{"b", "a", "c"}) {
		t.Error(whole.Skipped)
	}
}

func TestPartsAppendedToTheZeroResultEqualTheWhole(t *testing.T) {
	design := naive.Design(naive.Max)
	var sum sim.SweepResult
	for offset := int64(0); offset < 30; offset += 10 {
		sum.Append(sweep(t, sim.Swarm, design, sim.SweepOptions{First: 5 + uint64(offset), Seeds: 10, Offset: offset}))
	}
	if whole := sweep(t, sim.Swarm, design, sim.SweepOptions{First: 5, Seeds: 30}); whole.Failed == 0 || !reflect.DeepEqual(&sum, whole) {
		t.Errorf("the parts give\n%+v, and the whole\n%+v", sum, *whole)
	}
}
