package tables

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
)

// WriteCSV writes a header and a line for each row. Counts are sums over all seeds,
// and shares run up to 1.
func WriteCSV(w io.Writer, r *compare.Report) error {
	var lines [][]string
	for i := range r.Rows {
		header, cells := csvLine(r, &r.Rows[i])
		if i == 0 {
			lines = append(lines, header)
		}
		lines = append(lines, cells)
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// line is the cells of one row, each under its name.
type line struct{ header, cells []string }

func (l *line) add(name, cell string) {
	l.header = append(l.header, name)
	l.cells = append(l.cells, cell)
}

func (l *line) count(name string, value int64) { l.add(name, strconv.FormatInt(value, 10)) }

func (l *line) number(name string, value float64, known bool) {
	cell := ""
	if known {
		cell = strconv.FormatFloat(value, 'f', -1, 64)
	}
	l.add(name, cell)
}

func (l *line) share(name string, s compare.Share) {
	interval := cmp.Or(s.Interval, new([2]float64))
	l.number(name, s.Share, true)
	l.number(name+"_low", interval[0], s.Interval != nil)
	l.number(name+"_high", interval[1], s.Interval != nil)
}

func csvLine(r *compare.Report, row *compare.Row) (header, cells []string) {
	var l line
	l.add("name", asText(row.Name))
	l.add("scenario", asText(r.Scenario))
	l.count("seeds", row.Seeds)
	l.count("requested_units", row.Spends.Requested.Units)
	l.count("oversold_units", row.Oversold)
	l.count("stranded_units", row.Stranded)
	for _, outcome := range compare.Outcomes {
		l.share(outcome.Name, *outcome.Share(&row.Shares))
	}
	var worst compare.Worst
	if row.Worst != nil {
		worst = *row.Worst
	}
	l.add("worst_replica", asText(worst.Name))
	l.number("worst_replica_failed", worst.Failed, row.Worst != nil)
	served := row.Spends.Served.Count > 0
	l.number("local", localShare(row), served)
	l.number("p50_ms", row.Latency.P50, served)
	l.number("p99_ms", row.Latency.P99, served)
	l.number("messages_per_spend", perOrder(row, row.Messages), true)
	l.count("version", compare.Version)
	l.share("lost", row.Shares.Lost)
	l.share("lost_orders", row.Shares.LostOrders)
	l.count("ideal_units", row.Ideal.Units)
	l.number("answer_p50_ms", row.Answer.P50, true)
	l.number("answer_p99_ms", row.Answer.P99, true)
	l.count("attempts", row.Attempts)
	l.count("bytes", row.Bytes)
	l.count("charged_twice_units", row.ChargedTwice)
	l.add("label", asText(row.Label))
	l.add("recommended", strconv.FormatBool(r.Recommended != nil && r.Recommended.Name == row.Name))
	l.count("released_units", row.Released)
	l.count("counters", int64(row.Counters))
	l.count("baskets", row.Baskets.Count)
	l.count("whole_baskets", row.Baskets.Whole)
	l.count("lost_units", row.Lost.Units)
	l.add("tied", strconv.FormatBool(MarkOf(r, row) != ""))
	whatIf := cmp.Or(row.WhatIf, new(compare.WhatIf))
	l.number("if_cut_off", whatIf.CutOff, row.WhatIf != nil)
	l.number("if_lost_for_good", whatIf.LostForGood, row.WhatIf != nil)
	return l.header, l.cells
}

// asText keeps a spreadsheet from reading a name as a formula.
func asText(name string) string {
	if start := strings.TrimSpace(name); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + name
	}
	return name
}
