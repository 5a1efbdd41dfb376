package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
)

// Recommendation is the safe row that lost least.
type Recommendation struct {
	Name string `json:"name"`
	// Why gives its price, and says whether the seeds tell it from the next.
	Why string `json:"why"`
}

// Ranked returns the rows by the units that they lost, then by the sum of the median and p99
// waits, and then by the messages. Those with partial figures come last.
func (r *Report) Ranked() (rows []*Row) {
	for i := range r.Rows {
		rows = append(rows, &r.Rows[i])
	}
	slices.SortStableFunc(rows, func(a, b *Row) int {
		return cmp.Or(cmp.Compare(min(a.CutShort, 1), min(b.CutShort, 1)), cmp.Compare(a.Shares.Lost.Share, b.Shares.Lost.Share),
			byWait(a, b), cmp.Compare(a.Messages, b.Messages))
	})
	return rows
}

// Warning says in a few words why a row cannot be recommended, or is empty.
func (row *Row) Warning() string {
	switch entry := row.candidate.entry; {
	case row.Oversold > 0:
		return "oversold"
	case entry.Name != "" && !entry.Safe:
		return "can oversell"
	case slices.ContainsFunc(append(sim.Invariants(), sim.Determinism), func(i sim.Invariant) bool { return row.FailedBy[i] > 0 }):
		return "failed a check"
	case row.CutShort > 0:
		return "cut short"
	}
	return ""
}

// recommend returns nil if no row is safe and whole, or nothing was ordered.
func (r *Report) recommend() *Recommendation {
	safe := slices.DeleteFunc(r.Ranked(), func(row *Row) bool { return row.Warning() != "" })
	if len(safe) == 0 || safe[0].Ordered.Units == 0 {
		return nil
	}
	best := safe[0]
	among := "Of the safe rows"
	if slices.ContainsFunc(r.Rows, func(row Row) bool { return row.CutShort > 0 }) {
		among += " that ran to their end"
	}
	sentences := []string{fmt.Sprintf("%s, %s lost least: %s of what could be sold. Its clients waited %s. It sent %s messages for each order.",
		among, best.Label, figures.Percent(best.Shares.Lost.Share), best.waits(), figures.Brief(float64(best.Messages)/float64(best.Ordered.Count)))}
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	perRun := func(units int64) string { return figures.Brief(float64(units) / float64(r.Seeds)) }
	if best.ChargedTwice > 0 {
		say("It charged %s units twice in a mean run.", perRun(best.ChargedTwice))
	}
	if worst := slices.MaxFunc(safe, func(a, b *Row) int { return cmp.Compare(a.Stranded, b.Stranded) }); worst.Stranded > 0 {
		say("The outages stranded %s of its units for good in a mean run, and up to %s in the safe rows.", perRun(best.Stranded), perRun(worst.Stranded))
	}
	if best.candidate.splitByDemand {
		say("Its first budgets knew the demand in advance, so it does this well only if you do too.")
	}
	if len(safe) > 1 {
		say("%s", r.versus(best, safe[1]))
	}
	if tied := slices.DeleteFunc(slices.Clone(safe), func(row *Row) bool { return row.Lost.Units != best.Lost.Units }); len(tied) > 2 {
		say("In all, %d safe rows lost the same.", len(tied))
	}
	if quickest := slices.MinFunc(safe, byWait); slices.Index(safe, quickest) > 1 {
		say("The quickest is %s, which lost %s, with waits of %s.", quickest.Label, figures.Percent(quickest.Shares.Lost.Share), quickest.waits())
	}
	return &Recommendation{best.Name, strings.Join(sentences, " ")}
}

func byWait(a, b *Row) int { return cmp.Compare(a.Answer.P50+a.Answer.P99, b.Answer.P50+b.Answer.P99) }

func (row *Row) waits() string {
	return fmt.Sprintf("%s ms at the median and %s ms at p99", figures.Brief(row.Answer.P50), figures.Brief(row.Answer.P99))
}

func (r *Report) versus(best, next *Row) string {
	text := fmt.Sprintf("Next is %s, which lost %s, with waits of %s.", next.Label, figures.Percent(next.Shares.Lost.Share), next.waits())
	switch more := next.LostBeyond(best); {
	case more.Share == 0:
		return text + " The two lost the same, so the wait and then the messages decide."
	case r.Seeds == 1:
		return text + " One seed cannot tell the two apart."
	case more.Interval == nil:
		return text + " The gap was the same in every seed."
	case more.Interval[0] <= 0:
		return text + " These seeds cannot tell the two apart: choose by the wait, or run more."
	default:
		return text + fmt.Sprintf(" The seeds tell the two apart: the gap is %s to %s of the units, with 95%% confidence.",
			figures.Percent(more.Interval[0]), figures.Percent(more.Interval[1]))
	}
}
