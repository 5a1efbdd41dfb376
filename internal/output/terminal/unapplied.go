package terminal

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Unapplied returns a note for each reason for which steps of a file never applied.
func Unapplied(sc *scenario.Scenario, r *sim.Result) (notes []string) {
	var firsts []sim.UnappliedStep
	counts := map[string]int64{}
	for _, step := range r.Unapplied {
		if step.Line == 0 {
			continue
		}
		counts[step.Reason]++
		if counts[step.Reason] == 1 {
			firsts = append(firsts, step)
		}
	}
	for _, step := range firsts {
		note := fmt.Sprintf("%s: this step never applied, as %s", sc.Script[step.Index].Source, step.Reason)
		if more := counts[step.Reason] - 1; more > 0 {
			note += "; likewise " + figures.Count(more, "later step") + " (--json has all)"
		}
		notes = append(notes, note)
	}
	return notes
}
