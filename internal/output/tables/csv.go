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

func csvLine(r *compare.Report, row *compare.Row) (header, cells []string) {
	add := func(name, cell string) {
		header = append(header, name)
		cells = append(cells, cell)
	}
	count := func(name string, value int64) { add(name, strconv.FormatInt(value, 10)) }
	number := func(name string, value float64, known bool) {
		add(name, "")
		if known {
			cells[len(cells)-1] = strconv.FormatFloat(value, 'f', -1, 64)
		}
	}
	add("name", asText(row.Name))
	add("scenario", asText(r.Scenario))
	count("seeds", r.Seeds)
	count("requested_units", row.Spends.Requested.Units)
	count("oversold_units", row.Oversold)
	count("stranded_units", row.Stranded)
	share := func(name string, s compare.Share) {
		interval := cmp.Or(s.Interval, new([2]float64))
		number(name, s.Share, true)
		number(name+"_low", interval[0], s.Interval != nil)
		number(name+"_high", interval[1], s.Interval != nil)
	}
	for _, outcome := range compare.Outcomes {
		share(outcome.Name, *outcome.Share(&row.Shares))
	}
	var worst compare.Worst
	if row.Worst != nil {
		worst = *row.Worst
	}
	add("worst_replica", asText(worst.Name))
	number("worst_replica_failed", worst.Failed, row.Worst != nil)
	served := row.Spends.Served.Count > 0
	number("local", localShare(row), served)
	number("p50_ms", row.Latency.P50, served)
	number("p99_ms", row.Latency.P99, served)
	number("messages_per_spend", perOrder(row, row.Messages), true)
	count("version", compare.Version)
	share("lost", row.Shares.Lost)
	share("lost_orders", row.Shares.LostOrders)
	count("ideal_units", row.Ideal.Units)
	number("answer_p50_ms", row.Answer.P50, true)
	number("answer_p99_ms", row.Answer.P99, true)
	count("attempts", row.Attempts)
	count("bytes", row.Bytes)
	count("charged_twice_units", row.ChargedTwice)
	add("label", asText(row.Label))
	add("recommended", strconv.FormatBool(r.Recommended != nil && r.Recommended.Name == row.Name))
	count("released_units", row.Released)
	count("counters", int64(row.Counters))
	count("baskets", row.Baskets.Count)
	count("whole_baskets", row.Baskets.Whole)
	return header, cells
}

// asText keeps a spreadsheet from reading a name as a formula.
func asText(name string) string {
	if start := strings.TrimSpace(name); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + name
	}
	return name
}
