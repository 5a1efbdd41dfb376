package terminal

import (
	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/analysis/tune"
	"github.com/escrowsim/escrowsim/internal/output/tables"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Tuning adds a pick, beside the scenario's own choice.
func (t *Text) Tuning(r *tune.Result) {
	t.Linef("%s  %s: tried %s", t.verdict(r.Verdict), r.Scenario, figures.Count(int64(r.Tried), "candidate"))
	t.underVerdict(r.Hinges)
	t.Linef("")
	cells := func(title string, row *compare.Row) []string {
		return []string{
			title + row.Label, figures.Percent(row.Shares.Lost.Share), row.PerRun(row.Lost.Units), figures.Brief(row.Answer.P50) + " ms", figures.Brief(row.Answer.P99) + " ms",
			figures.Brief(float64(row.Messages) / float64(max(row.Ordered.Count, 1))),
		}
	}
	rows := [][]string{{"", "lost", "units", "wait p50", "wait p99", "messages/order"}, cells("before  ", &r.Before), cells("best    ", &r.Best)}
	if r.Quicker != nil {
		rows = append(rows, cells("quicker ", r.Quicker))
	}
	t.table(rows)
	t.Linef("")
	t.paragraph("  ", r.Why)
	if len(r.Tied) > 1 && r.Outcome == tune.Better {
		t.paragraph("  ", "The search could not tell it from "+wording.List(r.Tied[1:])+": they are tied.")
	}
	if r.Quicker != nil {
		t.Linef("")
		t.paragraph("  ", r.Tradeoff())
	}
	if len(r.Changes) > 0 && r.Outcome == tune.Better {
		t.Linef("\nThe pick, in a scenario")
	} else if len(r.Changes) > 0 {
		t.Linef("\nThe pick, which is not advised")
	}
	for _, change := range r.Changes {
		t.Linef("  %s: %s", change.Key, wording.Printable(change.Value))
	}
	if r.Server != nil {
		t.Linef("")
		if r.Outcome == tune.Unconfirmed {
			t.Linef("The rest is about the scenario's own choice, %s.", wording.Printable(r.Before.Label))
		}
		t.nextSteps(r.Unless, tables.ServerText(r.Server), r.Server.Next)
	}
	t.sentences("Warnings", r.Warnings)
	t.sentences("Notes", r.Assumptions)
}

func (t *Text) sentences(title string, sentences []string) {
	if len(sentences) > 0 {
		t.Linef("\n%s", title)
	}
	for _, sentence := range sentences {
		t.paragraph("    ", sentence)
	}
}
