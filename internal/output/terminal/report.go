package terminal

import "github.com/escrowsim/escrowsim/internal/analysis/compare"

// Report adds a comparison.
func (t *Text) Report(r *compare.Report) {
	t.Linef("%s  %s", t.verdict(r.Verdict), r.Title())
	for _, finding := range r.Findings() {
		t.Linef("      %s", finding)
	}
	for _, table := range r.Tables() {
		t.Linef("\n%s", table.Title)
		t.table(append([][]string{table.Header}, table.Rows...))
	}
	t.Linef("")
	for _, sentence := range append(compare.Legend(), r.Assumptions...) {
		t.Linef("%s", sentence)
	}
}
