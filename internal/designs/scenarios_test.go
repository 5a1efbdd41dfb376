package designs_test

import (
	"path/filepath"
	"testing"

	"github.com/escrowsim/escrowsim/sim"
)

// A shipped scenario passes, unless it is there to show an unsafe design failing.
func TestShippedScenarios(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("..", "..", "scenarios", "*.yaml"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%d scenarios: %v", len(paths), err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			sc, want := mustLoad(t, path), sim.Pass
			if !mustFind(t, sc.Design.Name).Safe && sc.Expect.Violation == "" {
				want = sim.Fail
			}
			if r := runSeed(t, sc, 1); r.Verdict != want || len(r.Unmet) > 0 || len(r.Unapplied) > 0 {
				t.Errorf("%s: %v %v, with steps %v unapplied", r.Verdict, r.Violations, r.Unmet, r.Unapplied)
			}
		})
	}
}
