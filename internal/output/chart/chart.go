// Package chart draws a report's charts as SVG. Nothing in them is told
// by colour alone, their text stays text, and all architectures give the same bytes:
// coordinates are whole numbers.
package chart

import (
	"context"
	"fmt"
	"regexp"
	"slices"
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

// All runs each row's first seed again, and draws its budgets over time, in order of merit.
func All(ctx context.Context, r *compare.Report) ([]Chart, error) {
	var charts []Chart
	for _, row := range r.Ranked() {
		budgets, err := Budgets(ctx, r, slices.IndexFunc(r.Rows, func(other compare.Row) bool { return other.Name == row.Name }))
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
