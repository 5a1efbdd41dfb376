package escrowtest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/escrowtest"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// witness is a test that keeps what it is told.
type witness struct {
	testing.TB
	said   string
	failed bool
}

func (w *witness) Name() string                    { return "TestMine/it's_a.test" }
func (w *witness) Logf(format string, args ...any) { w.said += fmt.Sprintf(format, args...) }
func (w *witness) Fatal(args ...any)               { w.Fatalf("%s", fmt.Sprint(args...)) }
func (w *witness) Fatalf(format string, args ...any) {
	w.Logf(format, args...)
	w.failed = true
	runtime.Goexit()
}

func check(t *testing.T, design node.Design, options escrowtest.Options, fails bool, patterns ...string) string {
	t.Helper()
	return witnessed(t, func(w testing.TB) { escrowtest.Check(w, design, options) }, fails, patterns...)
}

func witnessed(t *testing.T, test func(testing.TB), fails bool, patterns ...string) string {
	t.Helper()
	w, done := &witness{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(w)
	}()
	<-done
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(w.said) {
			t.Fatalf("no %s in:\n%s", pattern, w.said)
		}
	}
	if w.failed != fails {
		t.Fatalf("failed is %v, after:\n%s", w.failed, w.said)
	}
	return w.said
}

func isolate(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("ESCROWSIM_SEED", "")
	t.Setenv("ESCROWSIM_SEEDS", "")
}

func TestAFailureIsShrunkSavedAndRepeated(t *testing.T) {
	isolate(t)
	said := check(t, tills(true), escrowtest.Options{Seeds: 2000}, true, `^rights broke in seed \d+`, `(?m)^script:`, `\w restarts from its disk`, `To replay that scenario.*\n  go test -run`,
		regexp.QuoteMeta(`go test -run '^TestMine$/^it'\''s_a\.test$' github.com/escrowsim/escrowsim/sim/escrowtest`)+`$`)
	saved, _ := filepath.Glob("testdata/escrowsim/TestMine/it_s_a_test/rights-*.yaml")
	if len(saved) != 1 {
		t.Fatalf("saved %v", saved)
	}

	check(t, tills(true), escrowtest.Options{Seeds: 1}, true, `^testdata.*yaml breaks rights`, `\w restarts from its disk`)
	check(t, tills(false), escrowtest.Options{Seeds: 20}, false, `^not checked.*total-avail`)

	t.Setenv("ESCROWSIM_SEED", regexp.MustCompile(`ESCROWSIM_SEED=(\d+)`).FindStringSubmatch(said)[1])
	if again := check(t, tills(true), escrowtest.Options{Seeds: 2000}, true); again != said {
		t.Errorf("the seed alone gave:\n%s\nand the sweep:\n%s", again, said)
	}
}

func TestExploreFindsTheOneCrashThatMatters(t *testing.T) {
	isolate(t)
	if err := os.WriteFile("s.yaml", []byte("initial: 2\nreplicas: [a, b]\nscript: [{at: 1s, replica: a, spend: 1}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	witnessed(t, func(w testing.TB) { escrowtest.Explore(w, tills(false), "s.yaml", 2) }, false, `all \d+ placements of up to 2 faults passed`)
	witnessed(t, func(w testing.TB) { escrowtest.Explore(w, tills(true), "s.yaml", 2) }, true,
		`breaks rights with the fewest faults, 1,`, `crash: a, when: after-answer, unsynced: lost`, `✗ rights breaks`)
}

func TestAFailureThatCannotBeSavedIsStillShown(t *testing.T) {
	isolate(t)
	if err := os.WriteFile("testdata", nil, 0o666); err != nil {
		t.Fatal(err)
	}
	check(t, tills(true), escrowtest.Options{Seeds: 2000}, true, `not saved`, `(?m)^script:`)
}

func TestTheEnvironmentSetsTheSeeds(t *testing.T) {
	isolate(t)
	var lastSeeds atomic.Uint64
	options := escrowtest.Options{Worlds: func(seed uint64) *scenario.Scenario {
		if seed == 13 || seed == 14 {
			lastSeeds.Add(seed)
		}
		return sim.Swarm(seed)
	}}
	t.Setenv("ESCROWSIM_SEEDS", "13")
	if check(t, tills(false), options, false); lastSeeds.Load() != 13 {
		t.Errorf("13 seeds did not end at seed 13")
	}
	for _, bad := range []string{"0", "-1", "1e3"} {
		t.Setenv("ESCROWSIM_SEEDS", bad)
		check(t, tills(false), options, true, `^ESCROWSIM_SEEDS `)
	}
}

// tampered is a sound design, with something more done in each step.
type tampered struct {
	node.Node
	also func(*node.Input, *node.Effects)
}

func (n tampered) Step(in *node.Input, out *node.Effects) {
	n.Node.Step(in, out)
	n.also(in, out)
}

func tamper(also func(*node.Input, *node.Effects)) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		newTill, err := tills(false)(config)
		return func() node.Node { return tampered{newTill(), also} }, err
	}
}

func TestANegativeNumberOfSeedsIsRefused(t *testing.T) {
	isolate(t)
	check(t, tills(false), escrowtest.Options{Seeds: -1}, true, "-1 seeds; give a number above zero")
}

func TestAPanicIsAFailureThatSaysWhere(t *testing.T) {
	isolate(t)
	var nothing map[int]int
	said := check(t, tamper(func(in *node.Input, _ *node.Effects) {
		if in.Kind == node.Requested && in.Request.Type == node.Deposit {
			nothing[0]++
		}
	}), escrowtest.Options{}, true,
		`^contract broke in seed \d+ at step \d+: \w panicked: assignment to entry in nil map\n +in escrowtest_test.TestAPanic\S+ \(check_test.go:\d+\)\n +in escrowtest_test.tampered.Step`,
		`script:\n.*deposit: 1}\n\n`)
	if strings.Contains(said, "host.go") {
		t.Errorf("the simulator's own calls are listed:\n%s", said)
	}

	isolate(t)
	check(t, func(config *node.Config) (func() node.Node, error) {
		_ = config.Budgets[1]
		return tills(false)(config)
	}, escrowtest.Options{}, true, `^contract broke in seed \d+ at step 0: the design panicked: .*out of range.*\n +in .*check_test.go:\d+`)
}

func TestWhatCannotBeShrunkFailsToo(t *testing.T) {
	isolate(t)
	check(t, tamper(func(_ *node.Input, out *node.Effects) { out.Timers = append(out.Timers, node.Timer{}) }),
		escrowtest.Options{MaxEvents: 1000}, true, `^seed 1: the run reached its limit of 1000 events`)

	var starts atomic.Int64
	one := simtest.Parse(t, "initial: 1\nreplicas: 1\nscript: [{at: 1s, replica: r0, spend: 2, expect: served}]")
	check(t, tills(false), escrowtest.Options{Worlds: sim.Always(one)}, true, `^expect broke in seed 1`)
	check(t, tamper(func(in *node.Input, out *node.Effects) {
		if in.Kind == node.Start && starts.Add(1) == 1 {
			out.Timers = append(out.Timers, node.Timer{})
		}
	}), escrowtest.Options{Seeds: 1}, true, `^determinism broke in seed 1`)
}

func TestAnInvariantCanBeSwitchedOff(t *testing.T) {
	isolate(t)
	mute := tamper(func(_ *node.Input, out *node.Effects) { out.Answers = nil })
	one := sim.Always(simtest.Parse(t, "initial: 1\nreplicas: 1\nscript: [{at: 1s, replica: r0, spend: 1}]"))
	skipping := func(skip ...sim.Invariant) escrowtest.Options {
		return escrowtest.Options{Seeds: 2, Worlds: one, Skip: skip}
	}
	check(t, mute, skipping(sim.Floor), true, `^answered broke`)
	check(t, mute, skipping(sim.Answered), false) // nor does the scenario fail that was just saved
	check(t, tills(false), skipping(sim.Contract), true, `skip "contract"`)
	check(t, tills(false), skipping("flor"), true, `skip "flor"`)
}

func TestSkippedChecksAreShownUnlessTheyAreSwitchedOff(t *testing.T) {
	isolate(t)
	file, err := os.Create("stderr")
	if err != nil {
		t.Fatal(err)
	}
	stderr := os.Stderr
	os.Stderr = file
	check(t, tills(false), escrowtest.Options{Seeds: 2}, false, `^not checked`)
	check(t, tills(false), escrowtest.Options{Seeds: 2, Skip: []sim.Invariant{sim.TotalAvail, sim.Converged}}, false, `^not tested`)
	os.Stderr = stderr
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	want := 1
	if testing.Verbose() {
		want = 0 // the log is shown
	}
	if shown, _ := os.ReadFile("stderr"); strings.Count(string(shown), "not checked") != want {
		t.Errorf("standard error has %q", shown)
	}
}
