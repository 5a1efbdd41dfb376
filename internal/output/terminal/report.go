package terminal

import (
	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/tables"
)

// Report adds a comparison.
func (t *Text) Report(r *compare.Report) {
	t.Linef("%s  %s", t.verdict(r.Verdict), tables.Title(r))
	for _, finding := range tables.Findings(r) {
		t.Linef("      %s", finding)
	}
	for _, table := range tables.Of(r) {
		t.Linef("\n%s", table.Title)
		t.table(append([][]string{table.Header}, table.Rows...))
	}
	t.Linef("")
	for _, sentence := range append(tables.Legend(), r.Assumptions...) {
		t.Linef("%s", sentence)
	}
}
