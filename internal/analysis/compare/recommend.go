package compare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/figures"
)

// Recommendation is the row that the [Ranking] picks.
type Recommendation struct {
	Name string `json:"name"`
	// Why is Reasons and Unless, as one text.
	Why string `json:"why"`
	// Tied names the rows that cannot be told from the pick, and first the pick.
	Tied   []string `json:"tied"`
	Server *Server  `json:"escrowd"`

	Row *Row `json:"-"`
	// Reasons say why it is picked, and Unless what would change that.
	Reasons, Unless []string `json:"-"`
}

// Ranked returns the rows in order of merit: the pick, those tied with it, the other safe ones within
// the limits, those beyond them, the unsafe ones, and those with partial figures. The loss orders each group.
func (r *Report) Ranked() []*Row { return slices.Clone(r.ranked) }

func (r *Report) rank(tied []*Row) {
	group := func(row *Row) int {
		return slices.Index([]bool{
			len(tied) > 0 && row == tied[0], slices.Contains(tied, row), row.Warning() == "" && len(row.Misses) == 0, row.Warning() == "", row.CutShort == 0, true,
		}, true)
	}
	r.ranked = r.all()
	slices.SortStableFunc(r.ranked, func(a, b *Row) int {
		if group(a) != group(b) {
			return group(a) - group(b)
		}
		return cmp.Or(byLoss(a, b), cmp.Compare(Wait(a.Answer), Wait(b.Answer)), cmp.Compare(a.messagesPerSeed(), b.messagesPerSeed()))
	})
}

// recommend sets Recommended, or else WhyNone.
func (r *Report) recommend(ctx context.Context, heat Heat) (err error) {
	tied := Careful.Tied(r.all())
	switch {
	case !slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Ordered.Count > 0 || row.CutShort > 0 }):
		r.WhyNone = "Nothing was ordered."
	case len(tied) == 0:
		r.WhyNone = "Each row can oversell, failed a check or was cut short."
	case len(tied[0].Misses) > 0:
		r.WhyNone = fmt.Sprintf("No safe row meets the scenario's limits. The nearest is %s, which lost %s: %s. Loosen the limits, or let tune search other settings.",
			tied[0].Label, tied[0].lostText(), strings.Join(tied[0].Misses, "; "))
	}
	if r.WhyNone != "" {
		r.rank(nil)
		return nil
	}
	r.rank(tied)
	pick := tied[0]
	advice := &Recommendation{Name: pick.Name, Row: pick, Reasons: r.reasons(tied)}
	advice.Unless = append(r.bench.Unless(pick, "the pick", r.ranked), r.tradeoffs(tied)...)
	advice.Why = strings.Join(slices.Concat(advice.Reasons, advice.Unless), " ")
	for _, row := range r.ranked[:len(tied)] {
		advice.Tied = append(advice.Tied, row.Name)
	}
	r.Recommended = advice
	advice.Server, err = r.bench.Confirm(ctx, heat, pick, r.ranked)
	return err
}

func (r *Report) reasons(tied []*Row) []string {
	pick := tied[0]
	sentences := []string{fmt.Sprintf("It lost %s of what could be sold (%s of %s units in a mean run), and clients waited %s.",
		pick.lostText(), pick.PerRun(pick.Lost.Units), pick.PerRun(pick.Ideal.Units), pick.waitsText())}
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if pick.ChargedTwice > 0 {
		say("It charged %s units twice.", pick.PerRun(pick.ChargedTwice))
	}
	if pick.Stranded > 0 {
		say("It stranded %s units for good.", pick.PerRun(pick.Stranded))
	}
	if pick.candidate.splitByDemand {
		say("Its first budgets knew the demand in advance, so it does this well only if you do too.")
	}
	if len(tied) > 1 {
		_, reasons := breakTie(without(tied, func(row *Row) bool { return row.isFitted() != pick.isFitted() }))
		if len(reasons) == 0 && !pick.isFitted() && slices.ContainsFunc(tied, (*Row).isFitted) {
			reasons = []string{"It does not need to know the demand in advance."}
		}
		say("It is tied with %s: the gaps are too small to matter, or to tell from luck. %s", listed(r.ranked[1:len(tied)]), strings.Join(reasons, " "))
	}
	beaten := without(r.ranked[len(tied):], func(row *Row) bool { return row.Warning() != "" || isBetterByForesight(row, pick) })
	if i := slices.IndexFunc(beaten, func(row *Row) bool { return row.candidate.own }); i >= 0 {
		say("The scenario's own %s %s.", beaten[i].Label, beaten[i].shortfall(pick))
	} else if len(beaten) > 0 && len(beaten[0].Misses) == 0 {
		say("Next is %s, which %s.", beaten[0].Label, beaten[0].shortfall(pick))
	}
	if pick.Seeds == 1 && pick.hasLuck {
		say("One seed cannot tell a small gap from luck.")
	}
	for i := range sentences {
		sentences[i] = strings.TrimSpace(sentences[i])
	}
	return sentences
}

// shortfall says how a safe row fell behind the pick.
func (row *Row) shortfall(pick *Row) string {
	switch {
	case len(row.Misses) > 0:
		return "is ruled out: " + row.Misses[0]
	case losesAsLittle(row, pick):
		return "lost about the same, but its clients waited " + row.waitsText()
	case Careful.LosesMore(row, pick):
		return "lost " + row.lostText()
	}
	return fmt.Sprintf("lost %s, and its clients waited %s", row.lostText(), row.waitsText())
}

// tradeoffs names a row that a limit ruled out though it lost less, one that does better by foresight, and one that is quicker for a little more.
func (r *Report) tradeoffs(tied []*Row) (sentences []string) {
	pick := tied[0]
	ruledOut := without(r.ranked, func(row *Row) bool {
		return row.Warning() != "" || len(row.Misses) == 0 || !Careful.LosesMore(pick, row)
	})
	if len(ruledOut) > 0 {
		best := preferred(without(ruledOut, func(row *Row) bool { return !losesAsLittle(row, ruledOut[0]) }))
		sentences = append(sentences, fmt.Sprintf("%s lost only %s, but the scenario's expect rules it out: %s.", best.Label, best.lostText(), best.Misses[0]))
	}
	if i := slices.IndexFunc(r.ranked, func(row *Row) bool { return isBetterByForesight(row, pick) }); i >= 0 {
		seer := r.ranked[i]
		sentences = append(sentences, fmt.Sprintf("If you know the demand in advance, %s lost %s, with a p99 of %s ms.", seer.Label, seer.lostText(), figures.Brief(seer.Answer.P99)))
	}
	if rivals := without(r.ranked, func(row *Row) bool { return !row.IsQuickRival(pick) || isBetterByForesight(row, pick) }); len(rivals) > 0 {
		best := Careful.Tied(rivals)[0]
		sentences = append(sentences, fmt.Sprintf("If the wait matters more, %s has a p99 of %s ms, and lost %s.", best.Label, figures.Brief(best.Answer.P99), best.lostText()))
	}
	return sentences
}

func isBetterByForesight(row, pick *Row) bool {
	return row.isFitted() && row.Warning() == "" && len(row.Misses) == 0 && Careful.beats(row, pick)
}

func listed(rows []*Row) string {
	const mostNamed = 3
	var labels []string
	for _, row := range rows[:min(len(rows), mostNamed)] {
		labels = append(labels, row.Label)
	}
	if len(rows) > mostNamed {
		labels = append(labels, fmt.Sprint(len(rows)-mostNamed, " more"))
	}
	if last := len(labels) - 1; last > 0 {
		return strings.Join(labels[:last], ", ") + " and " + labels[last]
	}
	return labels[0]
}

// PerRun spells the mean of a sum over the row's seeds.
func (row *Row) PerRun(sum int64) string { return figures.Brief(float64(sum) / float64(row.Seeds)) }

func (row *Row) lostText() string { return figures.Percent(row.Shares.Lost.Share) }

func (row *Row) waitsText() string {
	return fmt.Sprintf("%s ms at the median and %s ms at p99", figures.Brief(row.Answer.P50), figures.Brief(row.Answer.P99))
}
