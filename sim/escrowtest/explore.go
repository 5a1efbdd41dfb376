package escrowtest

import (
	"testing"

	"github.com/escrowsim/escrowsim/internal/exhaust"
	"github.com/escrowsim/escrowsim/internal/output/story"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Explore runs the script of a scenario file under every placement of up to so many faults, as
// escrowsim explore --faults does. It ends the test at the first failure, with its scenario and its story.
func Explore(t testing.TB, design node.Design, path string, faults int) {
	t.Helper()
	sc, err := scenario.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	switch r, err := exhaust.Search(t.Context(), sc, design, exhaust.Options{Faults: faults}); {
	case err != nil:
		t.Fatal(err)
	case r.Verdict == sim.Inconclusive:
		t.Fatalf("%s: only up to %d faults were searched, as %s", path, r.Finished, r.Limit)
	case r.Failure != nil:
		file, _ := r.Failure.File() // it was loaded, and has only gained steps
		failed := story.Subject{Scenario: r.Failure.Scenario, Violation: &r.Failure.Violation}
		t.Fatalf("%s breaks %s with the fewest faults, %d, in this scenario:\n\n%s\n%s",
			path, failed.Violation.Invariant, r.Faults, file, tell(t.Context(), failed, design, sim.Options{Seed: 1}))
	default:
		t.Logf("%s: all %d placements of up to %d faults passed", path, r.Runs, r.Faults)
	}
}
