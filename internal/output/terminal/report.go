package terminal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/tables"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Report adds the first screen of a comparison: what to choose, why, and one table.
func (t *Text) Report(r *compare.Report) {
	t.conclusion(r, tables.Surprises(r), " --details has the rest.")
	if all := tables.WhereToAct(r); len(all) > 0 && r.Recommended != nil && all[0].Row == r.Recommended.Row {
		t.acts(all[0].Title, all[0].Acts[:1])
	}
}

// Details adds the whole of a comparison.
func (t *Text) Details(r *compare.Report) {
	t.conclusion(r, tables.Findings(r), "")
	for _, acts := range tables.WhereToAct(r) {
		t.acts(acts.Title, acts.Acts)
	}
	t.facts("What decides the figures", tables.Setting(r))
	for _, table := range tables.Of(r) {
		t.Linef("\n%s", table.Title)
		t.table(append([][]string{table.Header}, table.Rows...))
		t.paragraph("  ", table.Terms)
	}
	t.facts("The rows", tables.Descriptions(r))
}

func (t *Text) conclusion(r *compare.Report, findings []string, more string) {
	t.Linef("%s  %s", t.verdict(r.Verdict), tables.Title(r))
	t.underVerdict(slices.Concat(findings, r.Hinges))
	c := tables.Conclude(r)
	t.Linef("\n%s", wording.Printable(c.Heading))
	t.paragraph("  ", c.Why)
	t.nextSteps(c.Unless, c.Server, c.Next)

	summary := tables.Summary(r)
	rows := [][]string{summary.Header}
	for i, row := range summary.Rows {
		row[0] = cmp.Or(markSigns[summary.Marks[i]], " ") + " " + row[0]
		rows = append(rows, row)
	}
	t.Linef("")
	t.table(rows)
	key := ""
	if slices.Contains(summary.Marks, tables.Tied) {
		key = "= marks a tie. "
	}
	t.paragraph("  ", key+summary.Terms+more)
}

var markSigns = map[tables.Mark]string{tables.Picked: ">", tables.Tied: "="}

func (t *Text) underVerdict(sentences []string) {
	for _, sentence := range sentences {
		t.wrapped("      ", "        ", sentence)
	}
}

// nextSteps adds what would change a pick, and how to run it.
func (t *Text) nextSteps(unless []string, server, command string) {
	if len(unless) > 0 {
		t.Linef("What would change it")
	}
	for _, sentence := range unless {
		t.paragraph("    ", sentence)
	}
	if server != "" {
		t.Linef("To run it")
		t.paragraph("  ", server)
	}
	if command != "" {
		t.Linef("    %s", command)
	}
}

func (t *Text) acts(title string, acts []tables.Act) {
	t.Linef("\n%s", wording.Printable(title))
	for _, act := range acts {
		t.Linef("  %s\n    %s", wording.Printable(act.Text), act.Command)
	}
}

func (t *Text) facts(title string, facts []tables.Fact) {
	t.Linef("\n%s", title)
	for _, fact := range facts {
		t.paragraph("    ", fact.Name+": "+fact.Text)
	}
}

// paragraph breaks text into lines. The first is set in by two spaces, and the others by indent.
func (t *Text) paragraph(indent, text string) { t.wrapped("  ", indent, text) }

func (t *Text) wrapped(firstIndent, indent, text string) {
	const columns = 100
	line := firstIndent[1:]
	for i, word := range strings.Fields(wording.Printable(text)) {
		if i > 0 && uniseg.StringWidth(line+word) >= columns {
			t.WriteString(line + "\n")
			line = indent[1:]
		}
		line += " " + word
	}
	t.WriteString(line + "\n")
}
