package tables

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/timestamp"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Act is a counter or a period in which much was lost, with the command that shows it.
type Act struct{ Text, Command string }

// Acts is where one row lost most.
type Acts struct {
	Row   *compare.Row
	Title string
	Acts  []Act
}

// MostActs is how many counters, and how many periods, are listed.
const MostActs = 5

// WhereToAct returns where the first row lost most, and the scenario's own. It leaves out one that has no such place.
func WhereToAct(r *compare.Report) (all []Acts) {
	for i, row := range r.Ranked() {
		if i > 0 && !row.IsOwn() {
			continue
		}
		acts := Acts{Row: row, Title: "Where " + row.Label + " lost most"}
		for _, loss := range slices.Concat(row.Losses[:min(len(row.Losses), MostActs)], row.WorstPeriods[:min(len(row.WorstPeriods), MostActs)]) {
			act := Act{Text: DescribeLoss(r.World(), loss.Part, row.PerRun(loss.Lost)+" units in a mean run", loss.Replica)}
			if r.Show != nil {
				act.Command = r.Show(row, loss)
			}
			acts.Acts = append(acts.Acts, act)
		}
		if acts.Acts != nil {
			all = append(all, acts)
		}
	}
	return all
}

// DescribeLoss gives the whole name of a counter or else a period, how much it lost, and where if that is known.
func DescribeLoss(sc *scenario.Scenario, part scenario.Part, amount, replica string) string {
	text := "counter " + strconv.Quote(part.Counter)
	if part.Period > 0 {
		start, _ := sc.PeriodSpan(part.Period)
		from := quantity.FormatDuration(start)
		if date, isDated := sc.DateAt(start); isDated {
			from = timestamp.Format(date)
		}
		text = fmt.Sprintf("period %d, from %s", part.Period, from)
	}
	text += ": " + amount
	if replica != "" {
		text += ", most at " + replica
	}
	return text
}
