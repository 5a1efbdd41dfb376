package escrowtest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

const seedVariable, seedsVariable = "ESCROWSIM_SEED", "ESCROWSIM_SEEDS"

// Check ends a test at a design's first failure, with the shrunk scenario, its
// story, and the command that repeats it.
//
// As go test does for a fuzz test, it saves the scenario in
// testdata/escrowsim/TestName, and from then on runs all that are there before it
// sweeps. Commit them: a seed repeats only within one version of this module.
//
// Checks that the design gives too little for are named on standard error, unless [Options.Skip]
// lists them. Given a list of packages, go test hides that too, as it does all output of a pass.
//
// In the environment, ESCROWSIM_SEEDS overrides the number of seeds, and
// ESCROWSIM_SEED runs one seed, or that many from it, and no saved scenario.
func Check(t testing.TB, design node.Design, options Options) {
	t.Helper()
	options = options.withDefaults(design)
	first, pinned := fromEnvironment(t, seedVariable, 64)
	if pinned {
		options.Seeds = 1
	} else {
		first = 1
		checkSaved(t, design, options)
	}
	if seeds, given := fromEnvironment(t, seedsVariable, 63); given {
		options.Seeds = int64(seeds)
		if seeds == 0 {
			t.Fatalf("%s must be above zero", seedsVariable)
		}
	}

	failure, sum, err := find(t.Context(), design, options, first)
	switch {
	case err != nil:
		t.Fatal(err)
	case failure != nil:
		t.Fatal(describe(t.Name(), failure))
	}
	skipped := slices.DeleteFunc(sum.Skipped, func(name string) bool {
		invariant, _, _ := strings.Cut(name, " ") // as in "converged (views)"
		return slices.Contains(options.Skip, sim.Invariant(invariant))
	})
	if len(skipped) > 0 {
		warn(t, "not checked, as the design is no node.Accountant or no node.Viewer: "+strings.Join(skipped, ", "))
	}
	if len(sum.Unclaimed) > 0 {
		t.Logf("not tested, as the design does not claim them (see node.Claimer): %s", strings.Join(sum.Unclaimed, ", "))
	}
}

// warn also goes past the test's log, which a test that passes shows only under -v.
func warn(t testing.TB, text string) {
	t.Helper()
	t.Logf("%s", text)
	if !testing.Verbose() {
		fmt.Fprintf(os.Stderr, "%s: %s\n", t.Name(), text)
	}
}

func fromEnvironment(t testing.TB, name string, bits int) (value uint64, given bool) {
	t.Helper()
	text := os.Getenv(name)
	value, err := strconv.ParseUint(text, 10, bits)
	if text != "" && err != nil {
		t.Fatalf("%s is %q; give it a whole number, or unset it", name, text)
	}
	return value, text != ""
}

func checkSaved(t testing.TB, design node.Design, options Options) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(folderOf(t.Name()), "*.yaml")) // the pattern is valid
	for _, path := range paths {
		sc, err := scenario.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		run := options.ofRun(1)
		switch result, err := sim.Run(t.Context(), sc, design, run); {
		case err != nil:
			t.Fatalf("%s: %v", path, err)
		case len(result.Unmet) > 0:
			t.Fatalf("%s: %s", path, strings.Join(result.Unmet, "; "))
		case result.Verdict == sim.Inconclusive:
			t.Fatalf("%s: %s", path, result.Limit)
		case result.Verdict == sim.Fail:
			v := story.Choose(result, "")
			t.Fatalf("%s breaks %s: %s\n\n%s", path, v.Invariant, v.Detail, tell(t.Context(), story.Subject{Scenario: sc, Result: result, Violation: v}, design, run))
		}
	}
}

// describe saves a failure, and returns all that there is to say about it.
func describe(test string, f *Failure) string {
	text := fmt.Sprintf("%s broke in seed %d at step %d: %s\n", f.Invariant, f.Seed, f.Step, f.Detail)
	replay := ""
	if f.Shrunk != nil {
		path := filepath.Join(folderOf(test), fmt.Sprintf("%s-%d.yaml", f.Invariant, f.Seed))
		data, err := f.Shrunk.File()
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o777)
		}
		backup := ""
		if err == nil {
			backup, err = atomicfile.WriteWithBackup(path, data)
		}
		if backup != "" {
			text += fmt.Sprintf("\nWhat %s held before is kept as %s.\n", path, backup)
		}
		if err == nil {
			text += fmt.Sprintf("\nShrunk to %s, which this test runs first from now on:\n\n%s", path, data)
			replay = "\nTo replay that scenario, and tell its story again (the design is in the test, so escrowsim cannot):\n  " + goTest(test)
		} else {
			text += fmt.Sprintf("\nShrunk, but not saved (%v):\n\n%s", err, data)
		}
	}
	if f.Invariant == sim.Determinism {
		text += "\nA node's effects must follow from its own inputs since its start. Look for a clock, a random\n" +
			"number, a range over a map, or memory that nodes or runs share.\n"
	}
	if f.Story != "" {
		text += "\n" + f.Story
	}
	return text + replay + fmt.Sprintf("\nTo repeat the seed:\n  %s=%d %s", seedVariable, f.Seed, goTest(test))
}

var unfitForPath = regexp.MustCompile(`[^\pL\pN_/#=+-]`)

func folderOf(test string) string {
	return filepath.Join("testdata", "escrowsim", unfitForPath.ReplaceAllString(test, "_"))
}

// goTest returns the command, for a POSIX shell, that runs one test alone.
func goTest(test string) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	command := "go test -run '" + strings.ReplaceAll(pattern, "'", `'\''`) + "'"
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasSuffix(build.Path, ".test") {
		command += " " + strings.TrimSuffix(build.Path, ".test")
	}
	return command
}
