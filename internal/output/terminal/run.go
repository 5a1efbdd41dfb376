package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/output/tables"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// maxReplicaRows keeps a large cluster's table on one screen.
const maxReplicaRows = 25

// Run adds the summary of one run.
func (t *Text) Run(sc *scenario.Scenario, r *sim.Result) {
	t.Verdict(sc, r)
	t.Linef("")
	if r.Spends.Requested.Count > 0 {
		t.sales(&r.Sales, r.Spends)
		t.Linef("")
		t.replicas(r)
		t.Linef("")
		t.shares(r.Spends)
	}
	if len(r.Reasons) > 0 {
		var reasons []string
		for _, reason := range slices.Sorted(maps.Keys(r.Reasons)) {
			reasons = append(reasons, figures.Grouped.Sprintf("%s %d", reason, r.Reasons[reason].Count))
		}
		t.Linef("reasons    as replicas gave them: %s", strings.Join(reasons, ", "))
	}
	if r.Spends.Served.Count > 0 {
		t.Linef("latency    %s, of served spends", percentiles(r.Latency))
	}
	value := "value      " + valueOf(sc, r)
	for _, extra := range []struct {
		name  string
		units int64
	}{{"deposited", r.Deposited}, {"charged twice", r.ChargedTwice}, {"oversold", r.Oversold}, {"stranded", r.Stranded}} {
		if extra.units != 0 {
			value += figures.Grouped.Sprintf("; %s %d", extra.name, extra.units)
		}
	}
	if unanswered := r.Spends.Unanswered.Units; unanswered > 0 {
		value += figures.Grouped.Sprintf("; unanswered orders may have taken up to %d more", unanswered)
	}
	t.Linef("%s", value)
	messages := figures.Count(r.Messages, "message")
	if r.Bytes > 0 {
		messages += " of " + figures.Count(r.Bytes, "byte")
	}
	t.Linef("run        %s, %s, digest %s", figures.Count(r.Events, "event"), messages, r.Digest)
}

// remedyFor returns what to add to the limit of a result: only that on events can be raised.
func remedyFor(limit string) string {
	if strings.HasSuffix(limit, " events") {
		return "; see --max-events"
	}
	return "; lower the rates, the timeout or the length of pauses"
}

func valueOf(sc *scenario.Scenario, r *sim.Result) string {
	v := r.Value
	initial := sc.Initial
	of := ""
	if len(sc.Counters) > 0 {
		initial = 0
		of = " over " + figures.Count(int64(len(sc.Counters)), "counter")
		for _, counter := range sc.Counters {
			initial += counter.Initial
		}
	}
	if periods := sc.Periods(); periods > 1 {
		of += " in the last of " + figures.Count(periods, "period")
	}
	lowest := "lowest"
	if of != "" {
		lowest += " of any"
	}
	if of != "" && (r.Limit != "" || r.Broke(sim.Contract)) {
		return figures.Grouped.Sprintf("%s %d, floor %d; the run ended with some counters or periods not run", lowest, v.Lowest, sc.Floor)
	}
	return figures.Grouped.Sprintf("%d → %d%s, %s %d, floor %d", initial, v.Final, of, lowest, v.Lowest, sc.Floor)
}

// Losses adds the counters and the periods that lost most. show returns the command that runs one.
func (t *Text) Losses(sc *scenario.Scenario, r *sim.Result, show func(scenario.Part) string) {
	var acts []tables.Act
	add := func(part scenario.Part, lost, ideal int64, replica string) {
		if lost > 0 {
			amount := figures.Grouped.Sprintf("%d of %s", lost, figures.Count(ideal, "unit"))
			acts = append(acts, tables.Act{Text: tables.DescribeLoss(sc, part, amount, replica), Command: show(part)})
		}
	}
	for _, loss := range r.Losses[:min(len(r.Losses), tables.MostActs)] {
		add(scenario.Part{Counter: loss.Counter}, loss.Lost, loss.Ideal, loss.Replica)
	}
	for _, loss := range r.WorstPeriods[:min(len(r.WorstPeriods), tables.MostActs)] {
		add(scenario.Part{Period: loss.Period}, loss.Lost, loss.Ideal, loss.Replica)
	}
	if acts != nil {
		t.acts("Where most was lost (--json has all; add --html FILE to draw one)", acts)
	}
}

// Verdict adds whether a run passed, and all that speaks against it.
func (t *Text) Verdict(sc *scenario.Scenario, r *sim.Result) {
	t.Linef("%s  %s (%s, %s, seed %s)", t.verdict(r.Verdict), r.Title(), r.Design, wording.Printable(r.Policy), fmt.Sprint(r.Seed))
	switch {
	case len(r.Violations) == 0 && len(r.Skipped) == 0:
		t.Linef("      every invariant held after every event")
	case len(r.Violations) == 0:
		t.Linef("      every invariant that could be checked held after every event")
	case r.Broke(sim.Invariant(sc.Expect.Violation)):
		t.Linef("      the scenario expects %s to break", sc.Expect.Violation)
	}
	for _, v := range r.Violations {
		t.Linef("      %s broke at step %s (%s): %s", v.Invariant, fmt.Sprint(v.Step), v.Time.Round(time.Microsecond), v.Detail)
	}
	for _, unmet := range r.Unmet {
		t.Linef("      %s", unmet)
	}
	if r.Limit != "" {
		t.Linef("      %s", r.Limit+remedyFor(r.Limit))
	}
	t.skipped(r.Skipped)
	t.unstruck("never struck", r.Unstruck)
}

func (t *Text) unstruck(heading string, faults []string) {
	const mostNamed = 12
	if more := len(faults) - mostNamed; more > 0 {
		faults = append(faults[:mostNamed:mostNamed], figures.Grouped.Sprintf("and %d more (--json has all)", more))
	}
	if len(faults) > 0 {
		t.Linef("      %s: %s", heading, wording.Printable(strings.Join(faults, ", ")))
	}
}

func (t *Text) skipped(checks []string) {
	if len(checks) > 0 {
		t.Linef("      not checked, as the design does not report enough: %s", strings.Join(checks, ", "))
	}
}

func (t *Text) replicas(r *sim.Result) {
	shown := r.Replicas
	if len(shown) > maxReplicaRows {
		shown = slices.Clone(shown)
		slices.SortStableFunc(shown, func(a, b sim.ReplicaResult) int {
			return cmp.Or(cmp.Compare(b.Spends.Requested.Units-b.Spends.Served.Units, a.Spends.Requested.Units-a.Spends.Served.Units),
				cmp.Compare(b.Spends.Requested.Units, a.Spends.Requested.Units))
		})
		shown = shown[:maxReplicaRows]
		t.Linef("The %d of %d replicas with the most units not served (--json has all):", len(shown), len(r.Replicas))
	}
	table := newSpendsTable(r.Spends)
	table.extend("balance")
	table.extend("units served")
	for _, replica := range shown {
		table.add(replica.Name, replica.Spends, counts)
		table.extend(figures.Grouped.Sprint(replica.Avail))
		if s := replica.Spends; s.Requested.Count > 0 {
			table.extend(figures.Share(s.Served.Units, s.Requested.Units))
		}
	}
	table.addTotals(r.Spends)
	t.table(table.rows)
}

func percentiles(l sim.Latency) string {
	return fmt.Sprintf("p50 %s, p99 %s, max %s", milliseconds(l.P50), milliseconds(l.P99), milliseconds(l.Max))
}

func milliseconds(ms float64) string {
	digits := 1
	if ms < 1 {
		digits = 3
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(ms, 'f', digits, 64), "0"), ".") + " ms"
}
