package explore

import (
	"fmt"
	"strings"
)

// Story lays the counterexample out as package story lays out a run, but without
// times, and ends with the sum that went wrong. It is empty if there is none.
func (r *Result) Story() string {
	if len(r.Violations) == 0 {
		return ""
	}
	var page strings.Builder
	row := func(step any, cell func(replica int) any, text string) {
		line := fmt.Sprintf("%6v", step)
		for replica := range r.Budgets {
			line += fmt.Sprintf(" %5v", cell(replica))
		}
		page.WriteString(strings.TrimRight(line+"    "+text, " ") + "\n")
	}
	blank := func(int) any { return "" }

	row("step", func(replica int) any { return replicaName(replica) }, "")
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
	return page.String() + "\n" + strings.Join(r.explanation, "\n") + "\n"
}
