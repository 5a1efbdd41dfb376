package terminal

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/tables"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Report adds a comparison.
func (t *Text) Report(r *compare.Report) {
	t.Linef("%s  %s", t.verdict(r.Verdict), tables.Title(r))
	for _, finding := range tables.Findings(r) {
		t.Linef("      %s", finding)
	}
	heading, why := tables.Conclusion(r)
	t.Linef("\n%s", wording.Printable(heading))
	t.paragraph("  ", why)
	t.facts("What decides the figures", tables.Setting(r))
	for _, table := range tables.Of(r) {
		t.Linef("\n%s", table.Title)
		t.table(append([][]string{table.Header}, table.Rows...))
		t.paragraph("  ", table.Terms)
	}
	t.facts("The rows", tables.Descriptions(r))
}

func (t *Text) facts(title string, facts []tables.Fact) {
	t.Linef("\n%s", title)
	for _, fact := range facts {
		t.paragraph("    ", fact.Name+": "+fact.Text)
	}
}

// paragraph breaks text into lines. The first is set in by two spaces, and the others by indent.
func (t *Text) paragraph(indent, text string) {
	const columns = 100
	line := " "
	for i, word := range strings.Fields(wording.Printable(text)) {
		if i > 0 && uniseg.StringWidth(line+word) >= columns {
			t.WriteString(line + "\n")
			line = indent[1:]
		}
		line += " " + word
	}
	t.WriteString(line + "\n")
}
