package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/analysis/inventory"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// maxValuesListed keeps the values that fell to otherwise within a line or two.
const maxValuesListed = 8

// Inventory adds what was read from a scenario and its files.
func (t *Text) Inventory(inv *inventory.Inventory) {
	t.Linef("%s  %s (%s, %s)\n", t.paint("OK", sim.Pass), inv.Scenario, inv.Design, inv.Policy)
	if c := inv.Catalogue; c != nil {
		t.Linef("counters   %d, of which %d are ordered; floor %d", c.Counters, c.Ordered, inv.Floor)
		t.Linef("stock      %d in all, %s", c.Stock, describeStock(c))
	} else {
		t.Linef("counter    %d, floor %d", inv.Initial, inv.Floor)
	}
	t.Linef("network    %s, %s", figures.Count(int64(len(inv.Replicas)), "replica"), describeLinks(inv.Network))
	t.Linef("duration   %s, with %s, %s and %s", quantity.FormatDuration(inv.Duration),
		figures.Count(int64(inv.Streams), "stream"), figures.Count(int64(inv.Orders), "order"), figures.Count(int64(inv.Steps), "script step"))
	if inv.Period > 0 {
		t.Linef("period     %s; budgets start again in each of %d%s", inv.PeriodName, inv.Periods, describeFirstPeriod(inv))
	}
	for _, hold := range inv.Holds {
		t.Linef("holds      %s", hold)
	}
	if inv.Baskets > 0 {
		t.Linef("baskets    %d", inv.Baskets)
	}
	if c := inv.Clients; c != nil {
		t.Linef("clients    try again up to %s, after %s; failover %s", figures.Count(int64(c.Retries), "time"), quantity.FormatDurations(c.Shortest, c.Longest), c.Failover)
	}
	for _, file := range inv.Files {
		t.source(file)
	}
	t.Linef("")
	t.units(inv.Units, inv.Catalogue == nil)
	if inv.Streams > 0 {
		t.Linef("Streams are random, and count their mean.")
	}
	t.sentences("What a comparison may hinge on", inv.Hinges)
}

func describeFirstPeriod(inv *inventory.Inventory) string {
	after := quantity.FormatDuration(inv.FirstPeriodEnd)
	switch {
	case !inv.FirstPeriodEndDate.IsZero():
		return "; the first ends at " + timestamp.Format(inv.FirstPeriodEndDate) + ", after " + after
	case inv.FirstPeriodEnd != inv.Period:
		return "; the first ends after " + after
	}
	return ""
}

func describeStock(c *inventory.Catalogue) string {
	if c.Least == c.Most {
		return figures.Grouped.Sprintf("%d of each", c.Most)
	}
	return figures.Grouped.Sprintf("%d to %d of each", c.Least, c.Most)
}

func describeLinks(n inventory.Network) string {
	text := figures.Count(int64(n.Links), "link")
	if n.Links > 0 {
		text += " of " + quantity.FormatDurations(n.Fastest, n.Slowest) + " one way"
	}
	if n.Parts > 1 {
		text += figures.Grouped.Sprintf(", in %d separate parts", n.Parts)
	}
	if n.Bridges > 0 {
		text += figures.Grouped.Sprintf("; %d would disconnect it alone", n.Bridges)
	}
	return text
}

func (t *Text) source(s scenario.Source) {
	t.Linef("\n%s (%s)", wording.Printable(s.File), s.Kind)
	if s.Nodes > 0 {
		t.Linef("  nodes      %d in the file; %s taken", s.Nodes, figures.Count(int64(s.Links), "link"))
	}
	if s.RowsKept+s.RowsSkipped > 0 {
		var reasons []string
		for _, skipped := range s.Skipped {
			reasons = append(reasons, figures.Grouped.Sprintf("%s %d", skipped.Value, skipped.Rows))
		}
		t.Linef("%s", strings.TrimSuffix(figures.Grouped.Sprintf("  rows       %d kept, %d skipped: %s", s.RowsKept, s.RowsSkipped, strings.Join(reasons, ", ")), ": "))
	}
	if s.Counters > 0 {
		t.Linef("  counters   %d", s.Counters)
	}
	if s.Start != "" {
		t.Linef("  span       %s from %s", quantity.FormatDuration(s.Span), wording.Printable(s.Start))
	}
	if !s.From.IsZero() {
		t.Linef("  dates      %s to %s", timestamp.Format(s.From), timestamp.Format(s.Until))
	}
	if len(s.Otherwise) > 0 {
		t.Linef("  otherwise  %s", describeValues(s.Otherwise))
	}
}

func describeValues(counts []scenario.RowCount) string {
	var rows int64
	var values []string
	for i, count := range counts {
		rows += int64(count.Rows)
		if i < maxValuesListed {
			values = append(values, figures.Grouped.Sprintf("%s %d", wording.Quote(count.Value), count.Rows))
		}
	}
	if more := len(counts) - len(values); more > 0 {
		values = append(values, figures.Grouped.Sprintf("and %d more (--json has all)", more))
	}
	return fmt.Sprintf("%s: %s", figures.Count(rows, "row"), strings.Join(values, ", "))
}

// units leaves out the budgets of a catalogue, where each counter has its own.
func (t *Text) units(replicas []inventory.Units, withBudgets bool) {
	rows := [][]string{{"", "budget", "requested", "deposited"}}
	add := func(u inventory.Units) {
		rows = append(rows, []string{u.Replica, figures.Grouped.Sprint(u.Budget), figures.Grouped.Sprint(u.Requested), figures.Grouped.Sprint(u.Deposited)})
	}
	total := inventory.Units{Replica: "all units"}
	for i, u := range replicas {
		total.Budget += u.Budget
		total.Requested += u.Requested
		total.Deposited += u.Deposited
		if i < maxReplicaRows {
			add(u)
		}
	}
	if len(replicas) > maxReplicaRows {
		t.Linef("The first %d of %d replicas (--json has all):", maxReplicaRows, len(replicas))
	}
	add(total)
	for i := 0; !withBudgets && i < len(rows); i++ {
		rows[i] = slices.Delete(rows[i], 1, 2)
	}
	t.table(rows)
}
