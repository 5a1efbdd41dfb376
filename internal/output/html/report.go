package html

import (
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/chart"
	"github.com/escrowsim/escrowsim/internal/output/tables"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// WriteReport writes a comparison on a scenario as a page, which reads without its script too.
func WriteReport(to io.Writer, sc *scenario.Scenario, r *compare.Report, charts []chart.Chart) error {
	return render(to, "report", map[string]any{
		"Report": r, "Checked": r.Verdict != sim.Pass || anyChecked(r), "Bars": barsOf(r), "Charts": charts,
		"Title": tables.Title(r), "Conclusion": tables.Conclude(r), "Summary": tables.Summary(r), "Acts": tables.WhereToAct(r),
		"Findings": tables.Findings(r), "Tables": tables.Of(r),
		"Setting": tables.Setting(r), "Descriptions": tables.Descriptions(r), "File": fileOf(sc),
	})
}

// svgOf puts a chart in a page as it is, since package chart has escaped its text.
func svgOf(c chart.Chart) template.HTML { return template.HTML(c.SVG) }

// hasLongWord reports a cell that may have to break inside a word to fit on paper. Only users' names do.
func hasLongWord(cell string) bool {
	const longestWord = 16
	return slices.ContainsFunc(strings.Fields(cell), func(word string) bool { return len(word) > longestWord })
}

func anyChecked(r *compare.Report) bool {
	return slices.ContainsFunc(r.Rows, func(row compare.Row) bool { return row.Checked })
}

// bar shows what one row lost. Its width is in percent of the longest.
type bar struct {
	Label, Lost, Width string
	// Warning keeps a design that oversells from looking best.
	Warning string
	Mark    tables.Mark
}

func barsOf(r *compare.Report) (bars []bar) {
	longest := 1e-9
	for i := range r.Rows {
		longest = max(longest, r.Rows[i].Shares.Lost.Share)
	}
	for _, row := range r.Ranked() {
		lost := row.Shares.Lost.Share
		bars = append(bars, bar{row.Label, figures.Percent(lost), fmt.Sprintf("%.2f%%", 100*max(lost, 0)/longest), tables.Caveat(row), tables.MarkOf(r, row)})
	}
	return bars
}

// fileOf returns the scenario as a file that needs no other, or "" if that is too
// long to read. Recorded orders are never passed on: they may be private.
func fileOf(sc *scenario.Scenario) string {
	const mostBytes = 100_000
	if len(sc.Orders) > 0 {
		return ""
	}
	if file, err := sc.MarshalYAML(); err == nil && len(file) <= mostBytes {
		return string(file)
	}
	return ""
}
