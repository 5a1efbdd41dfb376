package tables

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// workloadTables returns a table of holds, baskets, counters and periods, if the scenario has any.
func workloadTables(r *compare.Report) []Table {
	var columns []column
	var subjects, terms []string
	add := func(subject, term string, c column) {
		subjects = append(subjects, subject)
		terms = append(terms, term)
		columns = append(columns, c)
	}
	if len(inventory.Of(r.World()).Holds) > 0 {
		add("holds", "Released is the share of the units served that were given back, and so not sold.",
			column{"released", func(row *compare.Row) string { return figures.Share(row.Released, row.Spends.Served.Units) }})
	}
	if b := r.Ranked()[0].Baskets; b.Count > 0 {
		add("baskets", "A whole basket had every line served; under the ideal counter, "+figures.Share(b.Ideal, b.Count)+
			" did. Each line is served or refused on its own.",
			column{"whole baskets", func(row *compare.Row) string { return figures.Share(row.Baskets.Whole, row.Baskets.Count) }})
	}
	var losses []func(*compare.Row) []compare.Loss // of the last columns
	if len(r.World().Counters) > 0 {
		losses = append(losses, func(row *compare.Row) []compare.Loss { return row.Losses })
		add("counters", "Beside each counter that lost most are the units that it lost in a mean run.",
			column{"lost most", func(row *compare.Row) string { return lossesText(row, row.Losses) }})
	}
	if r.World().Periods() > 0 {
		losses = append(losses, func(row *compare.Row) []compare.Loss { return row.WorstPeriods })
		add("periods", "Periods count from 1. Beside each of the worst are the units that it lost in a mean run.",
			column{"worst periods", func(row *compare.Row) string { return lossesText(row, row.WorstPeriods) }})
	}
	if columns == nil {
		return nil
	}
	t := table(r, "The "+strings.Join(subjects, " and "), columns, strings.Join(terms, " "))
	for i, row := range r.Ranked() {
		for j, of := range losses {
			var most float64
			if worst := of(row); len(worst) > 0 {
				most = quotient(worst[0].Lost, row.Seeds)
			}
			t.Keys[i][len(t.Header)-len(losses)+j] = fmt.Sprint(most)
		}
	}
	return []Table{t}
}

// lossesText names as many as fit a cell, and the first whole however long it is.
func lossesText(row *compare.Row, losses []compare.Loss) string {
	const mostNamed, room = 3, 60
	var parts []string
	for _, loss := range losses[:min(len(losses), mostNamed)] {
		part := cmp.Or(loss.Counter, fmt.Sprint(loss.Period)) + " (" + row.PerRun(loss.Lost) + ")"
		if parts != nil && len(strings.Join(parts, ", ")+part) > room {
			break
		}
		parts = append(parts, part)
	}
	return cmp.Or(strings.Join(parts, ", "), none)
}

func counterFact(sc *scenario.Scenario) Fact {
	fact := Fact{"Counter", figures.Grouped.Sprintf("starts at %d, and must not fall below %d", sc.Initial, sc.Floor)}
	if len(sc.Counters) > 0 {
		var sum int64
		for _, counter := range sc.Counters {
			sum += counter.Initial
		}
		fact = Fact{"Counters", figures.Grouped.Sprintf("%d independent ones, which start at %d in all; none may fall below %d", len(sc.Counters), sum, sc.Floor) +
			filesOf(sc, "stock", "; stock is from ")}
	}
	if sc.Period > 0 {
		fact.Text += "; all starts again every " + sc.SpellPeriod() + ", and what is left expires"
	}
	return fact
}

func replicasFact(sc *scenario.Scenario) Fact {
	text := "each with its first budget"
	if len(sc.Counters) > 0 {
		text = "each with its share of every counter, as in " + wording.Quote(sc.Counters[0].Name)
		sc = sc.ForCounter(0)
	}
	return Fact{"Replicas", figures.Grouped.Sprintf("%d, %s: %s", len(sc.Replicas), text, compare.Holdings(sc.Replicas))}
}
