package terminal

import (
	"cmp"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/exhaust"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Placements adds what a search of faults covered and found.
func (t *Text) Placements(r *exhaust.Result) {
	faults := func(count int) string { return figures.Count(int64(count), "fault") }
	t.Linef("%s  %s (%s, %s), %s", t.verdict(r.Verdict), r.Scenario, r.Design, wording.Printable(r.Policy), figures.Count(r.Runs, "run"))
	switch checked := cmp.Or(string(r.Invariant), "every invariant that could be checked"); {
	case r.Finished == 0:
		t.Linef("      %s held with no fault", checked)
	case r.Finished > 0:
		t.Linef("      %s held under every placement of up to %s", checked, faults(r.Finished))
	}
	for _, v := range r.Violations {
		t.Linef("      with %s, %s broke at %s: %s", faults(r.Faults), v.Invariant, v.Time.Round(time.Microsecond), v.Detail)
	}
	if r.Limit != "" {
		t.Linef("      it went no further, as %s", r.Limit)
	}
	t.skipped(r.Skipped)
	if r.Finished < 0 {
		return
	}
	rows := [][]string{{"faults", "runs", ""}}
	for count, runs := range r.RunsByFaults {
		covered := "all"
		if count > r.Finished {
			covered = "some"
		}
		rows = append(rows, []string{fmt.Sprint(count), figures.Grouped.Sprint(runs), covered})
	}
	t.Linef("")
	t.table(rows)
	t.Linef("")
	p := r.Places
	t.paragraph("  ", figures.Grouped.Sprintf("A first fault can lose a message (%d places), repeat one late (%d), hold one back past its receiver's next or past "+
		"the last deadline (%d), crash a replica after a write, a send or an answer, for 1 ms with each fate of its unsynced writes or for a timeout with none lost (%d), wipe a disk (%d), "+
		"or restore one from any earlier sync (%d). A further fault can do the same to all that follows.", p.Lost, p.Repeated, p.Held, p.Crashes, p.Wipes, p.Restores))
	t.paragraph("  ", "Not tried: partitions, pauses, clocks, damaged disks and other delays, unless the script has them; faults in a replica's "+
		"very first step; and faults later than one timeout after the scenario's end.")
}
