// Package chart draws a report's two kinds of chart as SVG. Nothing in them is told
// by colour alone, their text stays text, and all architectures give the same bytes:
// coordinates are whole numbers.
package chart

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
)

// Chart is a picture that stands alone, as a file or within a page.
type Chart struct {
	// File is a name that no other chart of the report has, and that any file system takes.
	File string
	// Title says in plain text what it shows.
	Title string
	// SVG is one svg element, with no script, style sheet, id or link.
	SVG []byte
}

// All runs the scenario some more. It draws what is lost against the length of an
// outage, if the scenario has room for one, and then each row's budgets over time.
func All(ctx context.Context, r *compare.Report) ([]Chart, error) {
	var charts []Chart
	if outage, err := Outage(ctx, r); err != nil {
		return nil, err
	} else if outage != nil {
		charts = append(charts, *outage)
	}
	for i := range r.Rows {
		budgets, err := Budgets(ctx, r, i)
		if err != nil {
			return nil, err
		}
		charts = append(charts, budgets)
	}
	return charts, nil
}

var unsafeInFiles = regexp.MustCompile(`[^a-z0-9]+`)

// fileName numbers the row if its name does not tell it from an earlier one.
func fileName(r *compare.Report, row int) string {
	const longest = 80
	slug := func(i int) string {
		text := unsafeInFiles.ReplaceAllString(strings.ToLower(r.Rows[i].Name), "-")
		return strings.Trim(text[:min(len(text), longest)], "-")
	}
	for earlier := range row {
		if slug(earlier) == slug(row) {
			return fmt.Sprintf("budgets-%s.%d.svg", slug(row), row+1)
		}
	}
	return "budgets-" + slug(row) + ".svg"
}
