package html

import (
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/output/chart"
	"github.com/escrowsim/escrowsim/internal/output/tables"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// WriteReport writes a comparison on a scenario as a page, which reads without its script too.
func WriteReport(to io.Writer, sc *scenario.Scenario, r *compare.Report, charts []chart.Chart) error {
	return render(to, "report", map[string]any{
		"Report": r, "Checked": r.Verdict != sim.Pass || anyChecked(r), "Bars": barsOf(r), "Charts": charts,
		"Title": tables.Title(r), "Findings": tables.Findings(r), "Tables": tables.Of(r),
		"Causes": barCauses, "Legend": tables.Legend(), "Setting": settingOf(sc), "File": fileOf(sc),
	})
}

// svgOf puts a chart in a page as it is, since package chart has escaped its text.
func svgOf(c chart.Chart) template.HTML { return template.HTML(c.SVG) }

func anyChecked(r *compare.Report) bool {
	return slices.ContainsFunc(r.Rows, func(row compare.Row) bool { return row.Checked })
}

// bar shows what one row failed to serve though enough existed, by cause.
type bar struct {
	Name, Total string
	Parts       []part
	// Warning keeps a design that oversells from looking best.
	Warning string
}

// part is placed in percent of the longest bar.
type part struct{ Cause, Share, Left, Width string }

func barsOf(r *compare.Report) (bars []bar) {
	var longest float64
	for i := range r.Rows {
		longest = max(longest, r.Rows[i].Shares.Failed.Share)
	}
	percent := func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share/longest) }
	for i := range r.Rows {
		row, left := &r.Rows[i], 0.0
		b := bar{Name: row.Name, Total: tables.Percent(row.Shares.Failed.Share)}
		for j, share := range []compare.Share{row.Shares.Partition, row.Shares.Late, row.Shares.Down, row.Shares.Unanswered} {
			if share.Share > 0 {
				b.Parts = append(b.Parts, part{barCauses[j], tables.Percent(share.Share), percent(left), percent(share.Share)})
				left += share.Share
			}
		}
		switch {
		case row.Oversold > 0:
			b.Warning = "oversells"
		case slices.ContainsFunc(sim.Invariants(), func(invariant sim.Invariant) bool { return row.FailedBy[invariant] > 0 }):
			b.Warning = "breaks an invariant"
		}
		bars = append(bars, b)
	}
	return bars
}

var barCauses = [...]string{"partition", "late", "down", "unanswered"}
