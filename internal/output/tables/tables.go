// Package tables puts a comparison into tables and sentences for people, and writes
// it as Markdown or CSV.
package tables

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
)

// Table is part of a report, as plain text for people. The first cell of each row
// is its name, and the others are figures.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
}

type column struct {
	title string
	cell  func(*compare.Row) string
}

var outcomeColumns = []column{
	{"served", func(r *compare.Row) string { return Percent(r.Shares.Served.Share) }},
	{"sold out", func(r *compare.Row) string { return Percent(r.Shares.SoldOut.Share) }},
	{"avoidable", func(r *compare.Row) string { return Percent(r.Shares.Avoidable.Share) }},
	{"(95% interval)", func(r *compare.Row) string { return intervalText(r.Shares.Avoidable) }},
	{"partition", func(r *compare.Row) string { return Percent(r.Shares.Partition.Share) }},
	{"late", func(r *compare.Row) string { return Percent(r.Shares.Late.Share) }},
	{"down", func(r *compare.Row) string { return Percent(r.Shares.Down.Share) }},
	{"unanswered", func(r *compare.Row) string { return Percent(r.Shares.Unanswered.Share) }},
}

var priceColumns = []column{
	{"oversold", func(r *compare.Row) string { return figure(quotient(r.Oversold, r.Seeds)) }},
	{"stranded", func(r *compare.Row) string { return figure(quotient(r.Stranded, r.Seeds)) }},
	{"worst replica", worstText},
	{"local", ifServed(func(r *compare.Row) string { return Percent(localShare(r)) })},
	{"p50", ifServed(func(r *compare.Row) string { return figure(r.Latency.P50) + " ms" })},
	{"p99", ifServed(func(r *compare.Row) string { return figure(r.Latency.P99) + " ms" })},
	{"messages/spend", func(r *compare.Row) string { return figure(messagesPerSpend(r)) }},
}

// Of returns what became of the demand, and what each row paid for that.
func Of(r *compare.Report) []Table {
	return []Table{
		table(r, "What became of the units requested", outcomeColumns),
		table(r, "At what price (oversold and stranded are units per run)", priceColumns),
	}
}

func table(r *compare.Report, title string, columns []column) Table {
	t := Table{Title: title, Header: []string{""}}
	for _, c := range columns {
		t.Header = append(t.Header, c.title)
	}
	for i := range r.Rows {
		cells := []string{r.Rows[i].Name}
		for _, c := range columns {
			cells = append(cells, c.cell(&r.Rows[i]))
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// Title names the scenario and the seeds.
func Title(r *compare.Report) string {
	if r.Seeds == 1 {
		return fmt.Sprintf("%s, seed %d", r.Scenario, r.FirstSeed)
	}
	return fmt.Sprintf("%s, seeds %d to %d", r.Scenario, r.FirstSeed, r.FirstSeed+uint64(r.Seeds-1))
}

// Findings says in sentences which rows broke an invariant or reached a limit, and
// how the checked rows did.
func Findings(r *compare.Report) (sentences []string) {
	for i := range r.Rows {
		row := &r.Rows[i]
		var broken []string
		for _, invariant := range append(sim.Invariants(), sim.Determinism) {
			if seeds := row.FailedBy[invariant]; seeds > 0 {
				broken = append(broken, fmt.Sprintf("%s in %d", invariant, seeds))
			}
		}
		if len(broken) > 0 {
			sentences = append(sentences, fmt.Sprintf("%s broke %s of %d seeds.", row.Name, strings.Join(broken, " and "), r.Seeds))
		}
		if row.CutShort > 0 {
			sentences = append(sentences, fmt.Sprintf("%s reached a limit in %d of %d seeds, so its figures are partial; see --max-events.",
				row.Name, row.CutShort, r.Seeds))
		}
		for _, unmet := range row.Unmet {
			sentences = append(sentences, fmt.Sprintf("%s missed an expectation: %s.", row.Name, unmet))
		}
		if row.Checked && len(row.Unmet) == 0 && row.CutShort == 0 {
			sentences = append(sentences, row.Name+" met the scenario's expectations.")
		}
	}
	return sentences
}

// Legend explains the columns whose titles do not.
func Legend() []string {
	return []string{
		"Avoidable refusals were given while enough existed: out of reach (partition), within reach (late), or at a replica that was down.",
		"The worst replica had the highest share of its units avoidably refused or unanswered. Local spends waited for no message.",
		"A share with no interval was the same in every seed; more seeds may yet find a rare outage.",
	}
}

const none = "-"

func localShare(row *compare.Row) float64 {
	return quotient(row.Spends.Local.Count, row.Spends.Served.Count)
}

func messagesPerSpend(row *compare.Row) float64 {
	return quotient(row.Messages, row.Spends.Requested.Count)
}

func worstText(row *compare.Row) string {
	if row.Worst == nil {
		return none
	}
	return row.Worst.Name + " " + Percent(row.Worst.Failed)
}

func intervalText(s compare.Share) string {
	if s.Interval == nil {
		return none
	}
	return Percent(s.Interval[0]) + " to " + Percent(s.Interval[1])
}

func ifServed(cell func(*compare.Row) string) func(*compare.Row) string {
	return func(r *compare.Row) string {
		if r.Spends.Served.Count == 0 {
			return none
		}
		return cell(r)
	}
}

func quotient(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// Percent spells a share, and never rounds some to none, or most to all.
func Percent(share float64) string {
	switch percent := 100 * share; {
	case share == 0 || share == 1:
		return fmt.Sprintf("%.0f%%", percent)
	case percent < 0.01:
		return "<0.01%"
	case percent < 1:
		return fmt.Sprintf("%.2f%%", percent)
	case percent > 99.9:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.1f%%", percent)
	}
}

// figure keeps three digits of a number below 100, and all the whole ones of a larger.
func figure(value float64) string {
	if value >= 100 {
		return figures.Grouped.Sprintf("%.0f", value)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
