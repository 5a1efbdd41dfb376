// Package tables puts a comparison into tables and sentences for people, and writes
// it as Markdown or CSV.
package tables

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/text/figures"
)

// Table is part of a report, as plain text for people. The first cell of each row
// is its label, and the others are figures.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
	// Terms says what the columns mean.
	Terms string
}

type column struct {
	title string
	cell  func(*compare.Row) string
}

var lossColumns = []column{
	{"lost", func(r *compare.Row) string { return figures.Percent(r.Shares.Lost.Share) }},
	{"(95% interval)", func(r *compare.Row) string { return intervalText(r.Shares.Lost) }},
	{"orders lost", func(r *compare.Row) string { return figures.Percent(r.Shares.LostOrders.Share) }},
	{"wait p50", func(r *compare.Row) string { return figures.Brief(r.Answer.P50) + " ms" }},
	{"wait p99", func(r *compare.Row) string { return figures.Brief(r.Answer.P99) + " ms" }},
	{"local", localText},
}

const lossTerms = "Lost is the share of what an ideal counter (one that is reached at once and is never down) sold that the row did not, " +
	"by units; orders lost counts orders instead. It is below zero if the row sold more. The interval covers the luck of the seeds; " +
	"there is none if all agreed. The wait is from an order's first attempt to its last answer, served or not: half waited no longer than p50, " +
	"and 99 in 100 no longer than p99. Local is the share of served orders that waited for no message."

var priceColumns = []column{
	{"oversold", func(r *compare.Row) string { return figures.Brief(quotient(r.Oversold, r.Seeds)) }},
	{"stranded", func(r *compare.Row) string { return figures.Brief(quotient(r.Stranded, r.Seeds)) }},
	{"charged twice", func(r *compare.Row) string { return figures.Brief(quotient(r.ChargedTwice, r.Seeds)) }},
	{"attempts/order", func(r *compare.Row) string { return figures.Brief(perOrder(r, r.Attempts)) }},
	{"messages/order", func(r *compare.Row) string { return figures.Brief(perOrder(r, r.Messages)) }},
	{"bytes/order", bytesText},
}

const priceTerms = "The first three are units in a mean run: sold below the floor, gone for good with a replica or its disk, " +
	"and debited again when a client tried another replica. Messages and bytes are those between replicas."

var outcomeColumns = []column{
	{"served", func(r *compare.Row) string { return figures.Percent(r.Shares.Served.Share) }},
	{"sold out", func(r *compare.Row) string { return figures.Percent(r.Shares.SoldOut.Share) }},
	{"partition", func(r *compare.Row) string { return figures.Percent(r.Shares.Partition.Share) }},
	{"late", func(r *compare.Row) string { return figures.Percent(r.Shares.Late.Share) }},
	{"down", func(r *compare.Row) string { return figures.Percent(r.Shares.Down.Share) }},
	{"unanswered", func(r *compare.Row) string { return figures.Percent(r.Shares.Unanswered.Share) }},
}

const outcomeTerms = "An order was refused because too little existed (sold out), enough was out of reach (partition), enough was within reach " +
	"but not fetched (late), or its replica was down. An unanswered one may have taken effect. A refusal is no loss if the units sold later."

// Of returns what each row lost, its price, and what became of the demand. The row that lost least comes first.
func Of(r *compare.Report) []Table {
	return append([]Table{
		table(r, "Sales lost, and the wait for an answer", lossColumns, lossTerms),
		table(r, "At what price", priceColumns, priceTerms),
		table(r, "What became of the units ordered", outcomeColumns, outcomeTerms),
		servedByReplica(r),
	}, workloadTables(r)...)
}

func table(r *compare.Report, title string, columns []column, terms string) Table {
	t := Table{Title: title, Header: []string{""}, Terms: terms}
	for _, c := range columns {
		t.Header = append(t.Header, c.title)
	}
	for _, row := range r.Ranked() {
		cells := []string{row.Label}
		if warning := row.Warning(); warning != "" {
			cells[0] += " (" + warning + ")"
		}
		for _, c := range columns {
			cells = append(cells, c.cell(row))
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

func servedByReplica(r *compare.Report) Table {
	const mostShown = 5
	replicas := r.Ranked()[0].Replicas
	terms := "Each is a share of the units ordered at that replica, wherever they were served."
	var shown []int
	for i := range replicas {
		if replicas[i].Ordered > 0 {
			shown = append(shown, i)
		}
	}
	if len(shown) > mostShown {
		slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(replicas[b].Ordered, replicas[a].Ordered) })
		terms += " Only the busiest are shown."
		shown = shown[:mostShown]
	}
	var columns []column
	for _, i := range shown {
		columns = append(columns, column{replicas[i].Name, func(row *compare.Row) string { return figures.Percent(row.Replicas[i].ShareServed) }})
	}
	return table(r, "Served at each replica", append(columns, column{"worst", worstText}), terms+" The worst had the least served.")
}

const none = "-"

func localShare(row *compare.Row) float64 {
	return quotient(row.Spends.Local.Count, row.Spends.Served.Count)
}

func localText(row *compare.Row) string {
	if row.Spends.Served.Count == 0 {
		return none
	}
	return figures.Percent(localShare(row))
}

// bytesText has no figure for a design whose messages have no encoding.
func bytesText(row *compare.Row) string {
	if row.Bytes == 0 && row.Messages > 0 {
		return none
	}
	return figures.Brief(perOrder(row, row.Bytes))
}

func perOrder(row *compare.Row, total int64) float64 {
	return quotient(total, row.Spends.Requested.Count)
}

func worstText(row *compare.Row) string {
	worst := slices.MinFunc(row.Replicas, func(a, b compare.ReplicaShare) int { return cmp.Compare(a.ShareServed, b.ShareServed) })
	if worst.ShareServed == 1 {
		return none
	}
	return worst.Name + " " + figures.Percent(worst.ShareServed)
}

func intervalText(s compare.Share) string {
	if s.Interval == nil {
		return none
	}
	return figures.Percent(s.Interval[0]) + " to " + figures.Percent(s.Interval[1])
}

func quotient(part, whole int64) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
