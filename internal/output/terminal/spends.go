package terminal

import (
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
)

// spendsTable builds a table of how spends ended. It leaves out the columns for
// crashes if nothing fell in them.
type spendsTable struct {
	crashes bool
	rows    [][]string
}

func newSpendsTable(total sim.Spends) *spendsTable {
	t := &spendsTable{crashes: total.Refused.Down.Count+total.Unanswered.Count > 0}
	header := []string{"", "requested", "served", "(locally)", "sold out", "partition", "late"}
	if t.crashes {
		header = append(header, "down", "unanswered")
	}
	t.rows = [][]string{header}
	return t
}

func (t *spendsTable) add(name string, s sim.Spends, figure func(sim.Tally) int64) {
	tallies := []sim.Tally{s.Requested, s.Served, s.Local, s.Refused.SoldOut, s.Refused.Partition, s.Refused.Late}
	if t.crashes {
		tallies = append(tallies, s.Refused.Down, s.Unanswered)
	}
	row := []string{name}
	for _, tally := range tallies {
		row = append(row, figures.Grouped.Sprint(figure(tally)))
	}
	t.rows = append(t.rows, row)
}

func (t *spendsTable) addTotals(total sim.Spends) {
	t.add("all spends", total, counts)
	t.add("in units", total, func(tally sim.Tally) int64 { return tally.Units })
}

// extend adds a cell to the row that was added last.
func (t *spendsTable) extend(cell string) {
	t.rows[len(t.rows)-1] = append(t.rows[len(t.rows)-1], cell)
}

func counts(tally sim.Tally) int64 { return tally.Count }

func (t *Text) lost(lost, ideal sim.Tally) {
	t.Linef("lost       %s of what an ideal counter sells: %d of %s, and %d of %s",
		figures.Share(lost.Units, ideal.Units), lost.Units, figures.Count(ideal.Units, "unit"), lost.Count, figures.Count(ideal.Count, "order"))
}

func (t *Text) sales(s *sim.Sales, spends sim.Spends) {
	if s.Ordered.Count > 0 {
		t.lost(s.Lost, s.Ideal)
	}
	t.Linef("answer     %s, served or not", percentiles(s.Answer))
	if s.Attempts > spends.Requested.Count {
		t.Linef("attempts   %d for %s; %s charged twice", s.Attempts, figures.Count(spends.Requested.Count, "order"), figures.Count(s.ChargedTwice, "unit"))
	}
	if s.Released > 0 {
		t.Linef("released   %d of the %s served were held and given back, and count as not sold", s.Released, figures.Count(spends.Served.Units, "unit"))
	}
	if s.Unconfirmed > 0 {
		t.Linef("           the design never confirmed the return of %d of them, which may be gone", s.Unconfirmed)
	}
	if b := s.Baskets; b.Count > 0 {
		t.Linef("baskets    %s of %d had every line served, against %s under the ideal counter; each line is served or refused on its own",
			figures.Share(b.Whole, b.Count), b.Count, figures.Share(b.Ideal, b.Count))
	}
}

func (t *Text) shares(s sim.Spends) {
	t.Linef("served     %s of the units requested; %s of served spends waited for no message",
		figures.Share(s.Served.Units, s.Requested.Units), figures.Share(s.Local.Count, s.Served.Count))
	if refused := s.Refused.All(); refused.Count > 0 {
		t.Linef("refused    %s as sold out, and %s while enough existed (partition, late, down)",
			figures.Share(s.Refused.SoldOut.Units, s.Requested.Units), figures.Share(s.Refused.Avoidable().Units, s.Requested.Units))
	}
}
