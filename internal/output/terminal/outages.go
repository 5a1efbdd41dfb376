package terminal

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/advise"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Outages adds the outages that lose most, and the script of the worst.
func (t *Text) Outages(o *advise.Outages) {
	const mostShown = 10
	subject := o.Scenario
	if part := o.Part.String(); part != "" {
		subject += ", " + part
	}
	t.Linef("%s (%s, %s), seed %s: outages of %s at %s, in %s\n", subject, o.Design, o.Policy, fmt.Sprint(o.Seed),
		quantity.FormatDuration(o.Lasts), figures.Count(int64(len(o.Outages)), "place"), figures.Count(int64(o.Runs), "run"))
	rows := [][]string{{"", "worst at", "units lost", "of the ideal's sales"}}
	for _, outage := range o.Outages[:min(len(o.Outages), mostShown)] {
		rows = append(rows, []string{outageName(outage), quantity.FormatDuration(outage.At), figures.Grouped.Sprint(outage.Lost), figures.Share(outage.Lost, o.Ideal)})
	}
	t.table(append(rows, []string{"no outage added", "", figures.Grouped.Sprint(o.Baseline), figures.Share(o.Baseline, o.Ideal)}))
	if len(o.Outages) > mostShown {
		t.Linef("\nThese %d lose most; --json lists all.", mostShown)
	}
	if worst := o.Outages[0]; worst.Lost <= o.Baseline {
		t.Linef("\nNo outage that was tried loses more than the scenario does without it.")
	} else {
		indent := 2
		if o.LastStep == nil {
			t.Linef("\nTo see the worst, add this to the scenario:\n\nscript:")
		} else {
			t.Linef("\nTo see the worst, add these steps at the end of the scenario's script:\n")
			// YAML needs the dashes of a list in one column. A step further right is in a list with brackets.
			if dash := o.LastStep.Column - len("- ") - 1; dash >= 0 && dash < len("script:") {
				indent = dash
			}
		}
		for _, step := range worst.Script {
			t.Linef("%s- %s", strings.Repeat(" ", indent), step)
		}
		t.Linef("\nThen:\n  %s", o.Command)
	}
	t.sentences("Notes", o.Notes)
}

func outageName(o advise.Outage) string {
	switch o.Kind {
	case advise.Crashed:
		return o.Replicas[0] + " crashes"
	case advise.Parted:
		return wording.List(o.Replicas) + " cut off"
	case advise.LinkCut:
		return "link " + o.Replicas[0] + " – " + o.Replicas[1] + " cut"
	}
	return "link " + o.Replicas[0] + " → " + o.Replicas[1] + " cut one way"
}
