package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
)

// AuditContext is what the verdict of an audit rests on, beside its history.
type AuditContext struct {
	// StartsAtZero says that no first values were given, and IsJournal that escrowd wrote the history.
	StartsAtZero, IsJournal bool
}

// mostAudited bounds each list of an audit.
const mostAudited = 5

// Audit adds what a history shows.
func (t *Text) Audit(r *audit.Result, context AuditContext) {
	t.Linef("%s  %s of %s, from %s to %s", t.verdict(r.Verdict), figures.Count(r.Operations, "operation"), figures.Count(r.Counters, "counter"), r.From, r.To)
	if r.Oversold == 0 {
		t.Linef("      no counter went below its floor, and no period over its limit")
	} else {
		t.Linef("      %s more served than can have existed, in %s", figures.Count(r.Oversold, "unit"), figures.Count(r.CountersOversold, "counter"))
	}
	for _, gap := range r.Gaps[:min(len(r.Gaps), mostAudited)] {
		t.Linef("      but %s", gap)
	}
	if len(r.Violations) > 0 {
		t.violation(&r.Violations[0])
		t.otherViolations(r)
		t.grounds(&r.Violations[0], context)
	}
	t.repeats(r)
	t.wrongRefusals(&r.WronglySoldOut)
	if r.Spends.Requested.Count == 0 {
		return
	}
	t.Linef("")
	if r.Simulated != nil {
		t.auditBeside(r)
		return
	}
	t.auditedSales(r)
}

func counterName(name string) string {
	if name == "" {
		return "the counter"
	}
	return wording.Quote(name)
}

func (t *Text) violation(v *audit.Violation) {
	first := figures.Grouped.Sprintf("%d at first", v.First)
	if v.Period == nil {
		t.Linef("\nAt %s, %s goes below its floor of %d:", v.Time, counterName(v.Counter), v.Floor)
	} else {
		t.Linef("\nAt %s, %s goes over its limit in the period from %s to %s:", v.Time, counterName(v.Counter), v.Period.Start, v.Period.End)
		first = figures.Grouped.Sprintf("%d for the period", v.First)
	}
	t.operations(v.Operations, func(i int) string { return map[bool]string{true: "✗"}[i == len(v.Operations)-1] })
	for _, part := range []struct {
		units  int64
		format string
	}{{v.Deposited, " + %d deposited"}, {v.Released, " + %d given back by holds"}, {v.Floor, " − a floor of %d"}} {
		if part.units != 0 {
			first += figures.Grouped.Sprintf(part.format, part.units)
		}
	}
	t.Linef("Clients were served %d by then, where at most %d can have existed (%s): %d too much.", v.Served, v.Existed, first, v.Served-v.Existed)
}

// operations adds a line for each, which ends in a remark.
func (t *Text) operations(rows []audit.Row, remark func(i int) string) {
	width := 0
	for i := range rows {
		width = max(width, len([]rune(placeOf(&rows[i]))))
	}
	for i := range rows {
		r := &rows[i]
		line := fmt.Sprintf("  %-*s  %s  %s", width, placeOf(r), r.End, figures.Grouped.Sprintf("%s %d", r.Type, r.Amount))
		if r.Replica != "" {
			line += " at " + wording.Shorten(r.Replica, 60)
		}
		if r.Key != "" {
			line += ", key " + wording.Quote(r.Key)
		}
		line += ": " + r.Outcome
		if remark := remark(i); remark != "" {
			line += "  " + remark
		}
		t.Linef("%s", wording.Printable(line))
	}
}

func placeOf(r *audit.Row) string { return fmt.Sprint(r.File, ":", r.Line) }

func (t *Text) otherViolations(r *audit.Result) {
	others := r.Violations[1:min(len(r.Violations), mostAudited)]
	for _, v := range others {
		t.Linef("So does %s, at %s (%s).", counterName(v.Counter), v.Time, wording.Printable(placeOf(&v.Operations[len(v.Operations)-1])))
	}
	if more := r.CountersOversold - 1 - int64(len(others)); more > 0 {
		t.Linef("So do %d more (--json tells the first %d).", more, len(r.Violations))
	}
}

// grounds says what else would explain a violation.
func (t *Text) grounds(v *audit.Violation, context AuditContext) {
	if next := v.NextCredit; next != nil {
		late := time.Duration(v.NextCreditAfter * float64(time.Millisecond))
		if late < time.Minute {
			t.Linef("The next %s (%s) began %s too late. If clocks may be that far apart, add it to --skew.", next.Type, wording.Printable(placeOf(next)), late)
		}
	}
	switch {
	case context.IsJournal && context.StartsAtZero && v.Period == nil:
		t.Linef("This rests on having every member's journal since the cluster was new. If they begin later, give --initial or --stock.")
	case context.StartsAtZero && v.First == 0:
		t.Linef("Counters were taken to start at 0. If they did not, give --initial or --stock.")
	}
}

func (t *Text) repeats(r *audit.Result) {
	if r.ChargedTwice+r.CreditedTwice == 0 && r.PerhapsChargedTwice == 0 {
		return
	}
	t.Linef("\nKeys at two replicas: %s charged twice, and %d credited twice.", figures.Count(r.ChargedTwice, "unit"), r.CreditedTwice)
	if r.Corrected > 0 {
		t.Linef("The history has put %d of them right.", r.Corrected)
	}
	for _, repeat := range r.Repeats[:min(len(r.Repeats), mostAudited)] {
		t.operations(repeat.Operations, func(i int) string {
			return map[bool]string{true: "again, of " + counterName(repeat.Operations[i].Counter)}[i > 0]
		})
	}
	if len(r.Repeats) > mostAudited {
		t.Linef("  and more (--json has up to 1,000)")
	}
	if len(r.Corrections) > 0 {
		t.Linef("To put that right, make these. --json has them as corrections, for /v1/batch:")
	}
	for _, c := range r.Corrections[:min(len(r.Corrections), mostAudited)] {
		t.Linef("  %s %d of %s, key %s", c.Type, c.Amount, counterName(c.Counter), c.Key)
	}
	if len(r.Corrections) > mostAudited {
		t.Linef("  and %d more", len(r.Corrections)-mostAudited)
	}
	if r.PerhapsChargedTwice > 0 {
		t.Linef("Attempts with no answer may have charged %d more. Repeat each at its replica, under its key, and audit again.", r.PerhapsChargedTwice)
	}
}

func (t *Text) wrongRefusals(w *audit.WrongRefusals) {
	if w.Count == 0 {
		return
	}
	t.Linef("\n%s of sold_out, for %s, came while enough surely existed:", figures.Count(w.Count, "answer"), figures.Count(w.Units, "unit"))
	var rows []audit.Row
	for _, refusal := range w.First[:min(len(w.First), mostAudited)] {
		rows = append(rows, refusal.Row)
	}
	t.operations(rows, func(i int) string {
		return figures.Grouped.Sprintf("%s had at least %d", counterName(rows[i].Counter), w.First[i].Existed)
	})
}

func (t *Text) auditedSales(r *audit.Result) {
	t.lost(r.Lost, r.Ideal)
	if r.Answer.Max > 0 {
		t.Linef("answer     %s, served or not", percentiles(r.Answer))
	}
	if r.Attempts > r.Spends.Requested.Count {
		t.Linef("attempts   %d for %s", r.Attempts, figures.Count(r.Spends.Requested.Count, "order"))
	}
	if r.Released > 0 {
		t.Linef("released   %d of the %s served were held and not kept, and count as not sold", r.Released, figures.Count(r.Spends.Served.Units, "unit"))
	}
	t.Linef("")
	shown := slices.Clone(r.Replicas)
	if len(shown) > maxReplicaRows {
		unserved := func(replica audit.Replica) int64 { return replica.Spends.Requested.Units - replica.Spends.Served.Units }
		slices.SortStableFunc(shown, func(a, b audit.Replica) int { return cmp.Compare(unserved(b), unserved(a)) })
		shown = shown[:maxReplicaRows]
		t.Linef("The %d of %d replicas with the most units not served (--json has all):", len(shown), len(r.Replicas))
	}
	if len(shown) == 1 {
		shown = nil
	}
	rows := [][]string{{"", "requested", "served", "sold out", "refused", "unanswered", "units served"}}
	for _, replica := range append(shown, audit.Replica{Name: "all orders", Spends: r.Spends}) {
		s := replica.Spends
		row := []string{replica.Name}
		for _, count := range []int64{s.Requested.Count, s.Served.Count, s.Refused.SoldOut.Count, s.Refused.Unavailable.Count + s.Refused.Down.Count, s.Unanswered.Count} {
			row = append(row, figures.Grouped.Sprint(count))
		}
		rows = append(rows, append(row, figures.Share(s.Served.Units, s.Requested.Units)))
	}
	t.table(rows)
}

func (t *Text) auditBeside(r *audit.Result) {
	s := r.Simulated
	t.Linef("The same orders, through %s (%s, %s, seed %s):", s.Title(), s.Design, wording.Printable(s.Policy), fmt.Sprint(s.Seed))
	if s.Verdict != sim.Pass {
		t.Linef("the simulated run does not pass%s", map[bool]string{true: ": " + s.Limit}[s.Limit != ""])
	}
	c := r.Compared
	t.beside(s, &c.Figures, []string{"lost", figures.Share(s.Lost.Units, s.Ideal.Units), figures.Share(c.Lost.Units, c.Ideal.Units)})
}

// beside adds a table of simulated and real figures, with some further rows.
func (t *Text) beside(s *sim.Result, f *audit.Figures, more ...[]string) {
	rows := [][]string{{"", "simulated", "real"}}
	count := func(name string, simulated, actual int64) {
		rows = append(rows, []string{name, figures.Grouped.Sprint(simulated), figures.Grouped.Sprint(actual)})
	}
	count("orders", s.Spends.Requested.Count, f.Spends.Requested.Count)
	count("  served", s.Spends.Served.Count, f.Spends.Served.Count)
	count("  refused", s.Spends.Refused.All().Count, f.Spends.Refused.Count())
	count("  unanswered", s.Spends.Unanswered.Count, f.Spends.Unanswered.Count)
	if s.Attempts > s.Spends.Requested.Count || f.Attempts > f.Spends.Requested.Count {
		count("attempts", s.Attempts, f.Attempts)
	}
	rows = append(rows, []string{"units served", figures.Share(s.Spends.Served.Units, s.Spends.Requested.Units), figures.Share(f.Spends.Served.Units, f.Spends.Requested.Units)})
	rows = append(rows, more...)
	if s.Released+f.Released > 0 {
		count("units released", s.Released, f.Released)
	}
	count("units oversold", s.Oversold, f.Oversold)
	t.table(append(rows,
		[]string{"answer p50", milliseconds(s.Answer.P50), milliseconds(f.Answer.P50)},
		[]string{"answer p99", milliseconds(s.Answer.P99), milliseconds(f.Answer.P99)},
		[]string{"answer max", milliseconds(s.Answer.Max), milliseconds(f.Answer.Max)}))
}
