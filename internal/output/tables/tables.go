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
	// Marks has one for each row, and Keys for each cell the number to sort it by, if its text does not end with that.
	Marks []Mark
	Keys  [][]string
	// Terms says what the columns mean.
	Terms string
}

// Mark says whether a row is recommended.
type Mark string

// The marks. Other rows have none.
const (
	Picked Mark = "recommended"
	Tied   Mark = "tied"
)

// MarkOf returns a row's mark.
func MarkOf(r *compare.Report, row *compare.Row) Mark {
	switch advice := r.Recommended; {
	case advice == nil || !slices.Contains(advice.Tied, row.Name):
		return ""
	case row == advice.Row:
		return Picked
	}
	return Tied
}

// Caveat says in a few words why a row cannot be recommended, or is empty.
func Caveat(row *compare.Row) string {
	if len(row.Misses) > 0 {
		return cmp.Or(row.Warning(), "misses a limit")
	}
	return row.Warning()
}

type column struct {
	title string
	cell  func(*compare.Row) string
}

var (
	lostColumn  = column{"lost", func(r *compare.Row) string { return figures.Percent(r.Shares.Lost.Share) }}
	unitsColumn = column{"units", func(r *compare.Row) string { return r.PerRun(r.Lost.Units) }}
	seedsColumn = column{"seeds", func(r *compare.Row) string { return figures.Grouped.Sprint(r.Seeds) }}
)

// Summary is the one table that a reader needs. It shows the seeds only if rows differ in them.
func Summary(r *compare.Report) Table {
	columns := []column{
		lostColumn, unitsColumn,
		{"wait p50", func(r *compare.Row) string { return figures.Brief(r.Answer.P50) + " ms" }},
		{"wait p99", func(r *compare.Row) string { return figures.Brief(r.Answer.P99) + " ms" }},
	}
	terms := "Lost is a share of what an ideal counter sold, below 0 if the row sold more. Units are those of a mean run."
	if slices.ContainsFunc(r.Rows, func(row compare.Row) bool { return row.WhatIf != nil }) {
		columns = append(columns,
			whatIfColumn("if cut off", func(w *compare.WhatIf) float64 { return w.CutOff }),
			whatIfColumn("if lost", func(w *compare.WhatIf) float64 { return w.LostForGood }))
		terms += " The ifs are the share lost if the only outage is " + r.Busiest + " cut off for a third of the run, or lost for good."
	}
	if slices.ContainsFunc(r.Rows, func(row compare.Row) bool { return row.Seeds < r.Seeds }) {
		columns = append(columns, seedsColumn)
		terms += " Beaten and unsafe rows get fewer seeds."
	}
	return table(r, "Sales lost, and the wait for an answer", columns, terms)
}

func whatIfColumn(title string, share func(*compare.WhatIf) float64) column {
	return column{title, func(row *compare.Row) string {
		if row.WhatIf == nil {
			return none
		}
		return figures.Percent(share(row.WhatIf))
	}}
}

var lossColumns = []column{
	lostColumn,
	{"(95% interval)", func(r *compare.Row) string { return intervalText(r.Shares.Lost) }},
	{"orders lost", func(r *compare.Row) string { return figures.Percent(r.Shares.LostOrders.Share) }},
	{"local", localText},
	seedsColumn,
}

const lossTerms = "The ideal counter is reached at once and is never down. Lost counts units, and orders lost counts orders. " +
	"Each is below zero if the row sold more. The interval covers the luck of the seeds; " +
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
	"and debited again when a client tried another replica. Messages and bytes are those between replicas. " +
	"A safe row is one whose design cannot oversell, and that failed none of the simulator's checks here."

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

// Of returns what each row lost, its price, and what became of the demand. The rows are in order of merit.
func Of(r *compare.Report) []Table {
	return append([]Table{
		table(r, "The loss, more closely", lossColumns, lossTerms),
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
		if warning := Caveat(row); warning != "" {
			cells[0] += " (" + warning + ")"
		}
		for _, c := range columns {
			cells = append(cells, c.cell(row))
		}
		t.Rows = append(t.Rows, cells)
		t.Marks = append(t.Marks, MarkOf(r, row))
		t.Keys = append(t.Keys, make([]string, len(cells)))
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
