package terminal

import (
	"fmt"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
)

// Sweep adds the summary of a sweep. Units can be compared only if all seeds had
// one scenario. advice returns the lines that say what to do about the first
// failure of an invariant.
func (t *Text) Sweep(title string, r *sim.SweepResult, oneScenario bool, advice func(sim.Failure) []string) {
	t.Linef("%s  %s, %s", t.verdict(r.Verdict), title, covered(r.Covered))
	t.Linef("      %d of %s failed, in %s; %s ran twice to compare digests",
		r.Failed, figures.Count(r.Seeds, "seed"), figures.Count(r.Events, "event"), figures.Grouped.Sprint(r.Rechecked))
	if len(r.InconclusiveSeeds) > 0 {
		t.Linef("      %s reached a limit first, from seed %s on; replay it, or see --max-events",
			figures.Count(r.Inconclusive, "seed"), fmt.Sprint(r.InconclusiveSeeds[0]))
	}
	if len(r.Covered) > 1 {
		t.seedRanges(r.Covered)
	}
	t.skipped(r.Skipped)
	if len(r.Unclaimed) > 0 {
		t.Linef("      not tested, as the design does not claim them: %s", strings.Join(r.Unclaimed, ", "))
	}
	if oneScenario {
		t.unstruck("struck in no seed", r.Unstruck)
	}
	if r.Seeds == 0 {
		return
	}
	t.Linef("")
	if oneScenario && r.Sales != nil && r.Spends.Requested.Count > 0 {
		t.sales(r.Sales, r.Spends)
		t.Linef("")
	}
	table := newSpendsTable(r.Spends)
	if oneScenario {
		table.addTotals(r.Spends)
	} else {
		table.add("all spends", r.Spends, counts)
	}
	t.table(table.rows)
	t.Linef("")
	if oneScenario {
		t.shares(r.Spends)
	}
	if oneScenario && r.Oversold > 0 {
		t.Linef("oversold   %s in all", figures.Count(r.Oversold, "unit"))
	}
	if reached := len(r.Situations) - len(r.Unreached); len(r.Unreached) == 0 {
		t.Linef("reached    all %d named situations", reached)
	} else {
		t.Linef("reached    %d of %d named situations; never %s", reached, len(r.Situations), strings.Join(r.Unreached, ", "))
	}
	for _, failure := range r.FirstFailures() {
		t.Linef("\n%s failed in %s, first in seed %s at step %s:", failure.Invariant,
			figures.Count(r.FailedBy[failure.Invariant], "seed"), fmt.Sprint(failure.Seed), fmt.Sprint(failure.Step))
		for _, line := range append([]string{failure.Detail}, advice(failure)...) {
			t.Linef("  %s", line)
		}
	}
}

func covered(ranges []sim.SeedRange) string {
	switch {
	case len(ranges) == 0:
		return "no seeds"
	case len(ranges) > 1:
		return figures.Count(int64(len(ranges)), "range") + " of seeds"
	case ranges[0].First == ranges[0].Last:
		return fmt.Sprintf("seed %d", ranges[0].First)
	}
	return fmt.Sprintf("seeds %d to %d", ranges[0].First, ranges[0].Last)
}

func (t *Text) seedRanges(ranges []sim.SeedRange) {
	const maxShown = 8
	for i := range min(len(ranges), maxShown) {
		t.Linef("      %s", covered(ranges[i:i+1]))
	}
	if more := len(ranges) - maxShown; more > 0 {
		t.Linef("      and %d more; --json lists all", more)
	}
}

// Pace says how fast a sweep went, which differs from one time to the next.
func Pace(r *sim.SweepResult, elapsed time.Duration) string {
	rate := float64(r.Seeds) / max(elapsed, time.Microsecond).Seconds()
	perSecond := figures.Grouped.Sprintf("%.0f", rate)
	if rate < 10 {
		perSecond = fmt.Sprintf("%.2g", rate)
	}
	precision := time.Millisecond
	if elapsed >= time.Second {
		precision = 100 * time.Millisecond
	}
	return fmt.Sprintf("%s in %s, %s a second", figures.Count(r.Seeds, "seed"), elapsed.Round(precision), perSecond)
}
