package tables

import (
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// workloadTables returns a table of holds, baskets and counters, if the scenario has any.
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
	if len(r.World().Counters) > 0 {
		add("counters", "Beside each counter that lost most are the units that it lost in a mean run.", column{"lost most", lossesText})
	}
	if columns == nil {
		return nil
	}
	return []Table{table(r, "The "+strings.Join(subjects, " and "), columns, strings.Join(terms, " "))}
}

func lossesText(row *compare.Row) string {
	const mostNamed, longestName = 3, 24
	if len(row.Losses) == 0 {
		return none
	}
	var parts []string
	for _, loss := range row.Losses[:min(len(row.Losses), mostNamed)] {
		parts = append(parts, wording.Shorten(loss.Counter, longestName)+" ("+figures.Brief(quotient(loss.Lost, row.Seeds))+")")
	}
	return strings.Join(parts, ", ")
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
