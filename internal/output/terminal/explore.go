package terminal

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/explore"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
)

// Explore adds the result of an exhaustive search, with its counterexample.
func (t *Text) Explore(r *explore.Result) {
	t.Linef("%s  %s", t.verdict(r.Verdict), instanceTitle(r.Instance))
	held := wording.Join(r.Invariants, ", ")
	counts := figures.Count(r.States, "state") + " and " + figures.Count(r.Transitions, "transition")
	switch r.Verdict {
	case sim.Pass:
		t.Linef("      %s held in every state", held)
		t.Linef("      searched to the end: %s, up to %s deep", counts, figures.Count(int64(r.Depth), "step"))
		if r.Design != explore.Designs()[0] {
			t.Linef("      %s is unsafe all the same; a larger instance or another invariant shows it", r.Design)
		}
	case sim.Fail:
		for _, v := range r.Violations {
			t.Linef("      %s broke at step %s: %s", v.Invariant, fmt.Sprint(v.Step), v.Detail)
		}
		t.Linef("      no shorter way exists; found after %s\n", counts)
		t.WriteString(counterexample(r))
	default:
		t.Linef("      %s, after %s", limitPhrases[r.Limit], counts)
		t.Linef("      %s held within %s of the start; nothing is known beyond", held, figures.Count(int64(r.Depth), "step"))
		if r.Limit == explore.OutOfMemory {
			t.Linef("      raise --max-memory, or lower --budgets, --max-grant or the faults")
		}
	}
}

// counterexample lays out a failed search as package story lays out a run, but
// without times, and ends with the sum that went wrong.
func counterexample(r *explore.Result) string {
	var page strings.Builder
	row := func(step any, cell func(replica int) any, text string) {
		line := fmt.Sprintf("%6v", step)
		for replica := range r.Budgets {
			line += fmt.Sprintf(" %5v", cell(replica))
		}
		page.WriteString(strings.TrimRight(line+"    "+text, " ") + "\n")
	}
	blank := func(int) any { return "" }

	row("step", func(replica int) any { return explore.ReplicaName(replica) }, "")
	row("", func(replica int) any { return r.Budgets[replica] }, "what each replica could spend")
	for _, step := range r.Counterexample {
		row(step.Step, func(replica int) any { return step.Avail[replica] }, step.Lines[0])
		for _, line := range step.Lines[1:] {
			row("", blank, line)
		}
	}
	for _, v := range r.Violations {
		row("", blank, fmt.Sprintf("✗ %s breaks", v.Invariant))
	}
	return page.String() + "\n" + strings.Join(r.Explanation, "\n") + "\n"
}

var limitPhrases = map[explore.Limit]string{
	explore.OutOfMemory:  "stopped at the memory limit",
	explore.Interrupted:  "interrupted",
	explore.TooManyViews: "stopped, as one replica has more views than a state of so many replicas has room for",
}

func instanceTitle(in explore.Instance) string {
	parts := []string{in.Design, fmt.Sprintf("grants up to %d", in.MaxGrant)}
	for _, fault := range []struct {
		on   bool
		name string
	}{
		{in.Deposits > 0, figures.Count(int64(in.Deposits), "deposit")}, {in.Late, "late and repeated grants"},
		{in.Crashes, "crashes"}, {in.Restores > 0, figures.Count(int64(in.Restores), "restore")},
	} {
		if fault.on {
			parts = append(parts, fault.name)
		}
	}
	return fmt.Sprintf("budgets %s (%s)", wording.Join(in.Budgets, ","), strings.Join(parts, ", "))
}
