package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/sim"
)

// Gaps that are too small to matter.
const (
	// slightLoss is between lost shares, and slightWhatIf between those of the what-if runs, which are few.
	slightLoss, slightWhatIf = 0.001, 0.02
	// Beside a loss that is large anyway, a further fifth of it is slight too, up to a point.
	slightOfLoss, mostSlightOfLoss = 0.2, 0.004
	// plainLoss is a gap that matters beside any loss.
	plainLoss = slightLoss + mostSlightOfLoss
	// A wait is longer only by over both a fifth and some milliseconds.
	slightWaitShare, slightWait = 0.2, 5.0
	// farLonger is a factor between waits.
	farLonger = 5
)

// Ranking is how report and tune choose among rows that ran from the same first seed:
//
//  1. Only safe rows count, and of these only those within the scenario's limits, or else the nearest.
//  2. A row is out if it loses more than another.
//  3. It is then out if its clients wait longer than those of one that loses as little.
//  4. The rest are tied, and [preferred] orders them.
//
// First budgets that know the demand in advance put no other row out, unless they beat all that are left.
//
// A gap counts only if it matters, and the seeds tell it from luck. Rows may have had more
// or fewer seeds. A gap must then show both in all that each had, and in those that they share.
type Ranking struct {
	// Sure is a gap between lost shares that is never put down to luck, or few seeds would make all rows equal.
	Sure float64
}

// Careful is the ranking of all that is shown to users.
var Careful = Ranking{Sure: 0.05}

// Tied returns the pick, and after it the rows that cannot be told from it. It returns none if no row is safe.
func (k Ranking) Tied(rows []*Row) []*Row {
	field := Eligible(rows)
	tied := k.unbeaten(without(field, (*Row).isFitted))
	fitted := k.unbeaten(without(field, func(row *Row) bool { return !row.isFitted() }))
	winners := without(fitted, func(row *Row) bool {
		return slices.ContainsFunc(tied, func(other *Row) bool { return !k.beats(row, other) })
	})
	if len(winners) > 0 {
		tied = winners
	}
	if len(tied) == 0 {
		return nil
	}
	pick := preferred(tied)
	if len(winners) == 0 {
		tied = append(tied, without(fitted, func(row *Row) bool { return k.beats(row, pick) || k.beats(pick, row) })...)
	}
	return slices.Insert(without(tied, func(row *Row) bool { return row == pick }), 0, pick)
}

// isFitted reports first budgets that were chosen with the demand in view.
func (row *Row) isFitted() bool { return row.candidate.split != nil }

func (k Ranking) beats(row, other *Row) bool {
	left := k.unbeaten([]*Row{row, other})
	return len(left) == 1 && left[0] == row
}

// unbeaten takes steps 2 and 3. A row that looks no better than one that is out goes with it,
// or it would be picked for being the less predictable of the two.
func (k Ranking) unbeaten(field []*Row) []*Row {
	for _, row := range slices.SortedStableFunc(slices.Values(field), byLoss) {
		if slices.ContainsFunc(field, func(other *Row) bool { return k.LosesMore(row, other) }) {
			field = without(field, func(other *Row) bool { return byLoss(other, row) >= 0 })
			break
		}
	}
	for _, wait := range waits {
		quickestFirst := slices.SortedStableFunc(slices.Values(field), func(a, b *Row) int { return cmp.Compare(wait(a.Answer), wait(b.Answer)) })
		for _, quick := range quickestFirst {
			looksSlower := func(row *Row) bool { return wait.decides(quick, row) }
			first := slices.IndexFunc(quickestFirst, func(row *Row) bool { return looksSlower(row) && wait.isLonger(row, quick) })
			if first >= 0 && slices.Contains(field, quick) {
				field = without(field, func(row *Row) bool {
					return looksSlower(row) && !wait.looksLonger(quickestFirst[first].Answer, row.Answer)
				})
			}
		}
	}
	return field
}

// Outruns reports that a row which could be picked clearly beats another on the loss or the wait,
// and is no worse on either, unless the other is quick by refusing a tenth more.
// More seeds for the other, or other settings, would be wasted.
func (k Ranking) Outruns(row, other *Row) bool {
	if row.Warning() != "" || len(row.Misses) > 0 || !losesAsLittle(row, other) {
		return false
	}
	losesMore := k.LosesMore(other, row) && mostSeeds(other, row, func(own, others seedFigures) bool { return own.lost > others.lost })
	var isQuicker bool
	for _, wait := range waits {
		if wait.looksLonger(row.Answer, other.Answer) && !isQuicker {
			return other.Shares.Lost.Share-row.Shares.Lost.Share > 2*k.Sure && losesMore
		}
		isQuicker = isQuicker || wait.decides(row, other) && wait.isLonger(other, row) &&
			mostSeeds(other, row, func(own, others seedFigures) bool { return wait.looksLonger(own.wait, others.wait) })
	}
	return losesMore || isQuicker && !mayLoseLess(other, row)
}

// mostSeeds reports that something holds under over half of the seeds that two rows share. Among
// few seeds, one with a rare outage would else stand for all.
func mostSeeds(row, other *Row, holds func(own, others seedFigures) bool) bool {
	shared := min(len(row.bySeed), len(other.bySeed))
	var count int
	for i := range shared {
		if holds(row.bySeed[i], other.bySeed[i]) {
			count++
		}
	}
	return 2*count > shared
}

// mayLoseLess reports that the seeds leave room for a row to lose less than another, by a gap that would count.
func mayLoseLess(row, other *Row) bool {
	gap := row.LostBeyond(other)
	return other.Shares.Lost.Share > plainLoss && gap.Interval != nil && gap.Interval[0] < -plainLoss
}

// IsLike reports that two rows have had the same seeds, and differed in none by anything that matters.
func (row *Row) IsLike(other *Row) bool {
	return slices.EqualFunc(row.bySeed, other.bySeed, func(a, b seedFigures) bool {
		return a.lost == b.lost && !waits[0].looksLonger(a.wait, b.wait) && !waits[0].looksLonger(b.wait, a.wait)
	})
}

// ShowsPromise reports that a row did better than another in some way, under the seeds that they share.
func (row *Row) ShowsPromise(other *Row) bool {
	var own, others sim.Latency // the means of the seeds
	shared := min(len(row.bySeed), len(other.bySeed))
	for i := range shared {
		own.P99 += Wait(row.bySeed[i].wait) / float64(shared)
		others.P99 += Wait(other.bySeed[i].wait) / float64(shared)
	}
	return row.excess < other.excess || row.LostBeyond(other).Share < 0 || waits[0].looksLonger(others, own)
}

// Eligible returns the safe rows that are within the limits or, if there are none, those nearest to them.
func Eligible(rows []*Row) []*Row {
	safe := without(rows, func(row *Row) bool { return row.Warning() != "" })
	if len(safe) == 0 {
		return nil
	}
	nearest := slices.MinFunc(safe, func(a, b *Row) int { return cmp.Compare(a.excess, b.excess) })
	return without(safe, func(row *Row) bool { return row.excess > nearest.excess })
}

// Warning says in a few words why a row is not safe to recommend, or is empty.
func (row *Row) Warning() string {
	switch entry := row.candidate.entry; {
	case row.Oversold > 0:
		return "oversold"
	case entry.Name != "" && !entry.Safe:
		return "can oversell"
	case len(row.FailedBy) > 0 && slices.ContainsFunc(append(sim.Invariants(), sim.Determinism), func(i sim.Invariant) bool { return row.FailedBy[i] > 0 }):
		return "failed a check"
	case row.CutShort > 0:
		return "cut short"
	}
	return ""
}

func byLoss(a, b *Row) int { return cmp.Compare(a.Shares.Lost.Share, b.Shares.Lost.Share) }

func losesAsLittle(row, other *Row) bool {
	return row.Shares.Lost.Share-other.Shares.Lost.Share <= slightLoss
}

// LosesMore reports a gap that counts. It asks the whole interval to matter. Between that and losesAsLittle lie the gaps that
// other seeds might put on either side, and two rows with such a gap are tied whatever their waits.
func (k Ranking) LosesMore(row, other *Row) bool {
	if losesAsLittle(row, other) {
		return false
	}
	matters := slightLoss + min(max(row.Shares.Lost.Share, 0)*slightOfLoss, mostSlightOfLoss)
	switch gap := row.LostBeyond(other); {
	case gap.Share > k.Sure:
		return true
	case min(row.Seeds, other.Seeds) == 1 && row.hasLuck:
		return false
	case gap.Interval == nil:
		return gap.Share > matters
	default:
		return gap.Interval[0] > matters
	}
}

// wait is a figure of how long clients waited, in milliseconds.
type wait func(sim.Latency) float64

// waits decide in this order. The second tells rows apart whose slowest orders all met the timeout.
var waits = [...]wait{Wait, func(l sim.Latency) float64 { return l.P50 }}

// Wait is the figure by which waits are first compared.
func Wait(l sim.Latency) float64 { return l.P50 + l.P99 }

func (w wait) looksLonger(l, other sim.Latency) bool {
	return w(l)-w(other) > max(w(other)*slightWaitShare, slightWait)
}

// decides reports that a row looks quicker than another, and that their losses let this count.
// If it is only somewhat quicker, the seeds must show that it loses as little.
func (w wait) decides(quick, slow *Row) bool {
	if !w.looksLonger(slow.Answer, quick.Answer) || !losesAsLittle(quick, slow) {
		return false
	}
	if w.isFarLonger(slow, quick) {
		return true
	}
	gap := quick.LostBeyond(slow)
	return gap.Interval == nil || gap.Interval[1] <= slightLoss
}

func (w wait) isFarLonger(row, other *Row) bool { return w(row.Answer) > farLonger*w(other.Answer) }

// isLonger compares each seed's two waits by their ratio, since one outage makes a p99 a thousand times
// as long. The less far apart two rows look, the more the seeds must show.
func (w wait) isLonger(row, other *Row) bool {
	const whole = 1_000_000
	if !w.looksLonger(row.Answer, other.Answer) {
		return false
	}
	isFar := w.isFarLonger(row, other)
	if isFar && !losesAsLittle(row, other) {
		return true
	}
	var gaps ratio
	for i := range min(len(row.bySeed), len(other.bySeed)) {
		own, others := w(row.bySeed[i].wait)+slightWait, w(other.bySeed[i].wait)+slightWait
		gaps.add(int64(whole*(own-others)/(own+others)), whole)
	}
	gap := gaps.signedShare()
	switch {
	case gap.Interval == nil:
		return gap.Share > 0
	case isFar:
		const oneSided = 0.84 // of the interval's reach, for the same confidence in one direction
		return gap.Share > oneSided*(gap.Share-gap.Interval[0])
	}
	return gap.Interval[0] > slightWaitShare/(2+slightWaitShare) // which is that share, as such a gap
}

// LooksQuicker reports a gap in the wait that matters, whether or not it may be luck.
func (row *Row) LooksQuicker(other *Row) bool { return waits[0].looksLonger(other.Answer, row.Answer) }

// IsQuickRival reports a safe row that loses little more than a pick, and answers much sooner.
// One that is quick because it refuses is no rival.
func (row *Row) IsQuickRival(pick *Row) bool {
	const little = 0.01
	return row.Warning() == "" && len(row.Misses) == 0 && row.Shares.Lost.Share-pick.Shares.Lost.Share <= little &&
		math.Ceil(1.5*row.Answer.P99) < pick.Answer.P99 && row.LooksQuicker(pick)
}

// tieBreaks decide in this order among tied rows. Each keeps those whose figure is within some slack of the least.
var tieBreaks = [...]struct {
	figure func(*Row) float64
	slack  func(least float64) float64
	reason string
}{
	{func(r *Row) float64 { return oneIf(!r.candidate.own) }, none, "A tie keeps the scenario's own design."},
	{(*Row).lostIfStruck, func(float64) float64 { return slightWhatIf }, "None of them loses less over the two outages below, taken together."},
	{func(r *Row) float64 { return float64(r.candidate.settingsToKeep()) }, none, "It has the fewest settings."},
	{func(r *Row) float64 { return oneIf(r.candidate.neverWaits()) }, none, "It does not refuse a spend just because one replica is short."},
	{(*Row).messagesPerSeed, func(least float64) float64 { return least }, "It sends far fewer messages."},
	{func(r *Row) float64 { return r.Shares.Lost.Share }, func(float64) float64 { return slightLoss }, "The loss settles the rest."},
	{func(r *Row) float64 { return oneIf(r.candidate.hasPolicy() && !r.candidate.hasPolicy(policy.OnDemand)) }, none, "It has the default policy."},
}

func none(float64) float64 { return 0 }

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func preferred(tied []*Row) *Row {
	pick, _ := breakTie(tied)
	return pick
}

// breakTie also returns the reasons that counted.
func breakTie(tied []*Row) (pick *Row, reasons []string) {
	for _, tieBreak := range tieBreaks {
		least := tieBreak.figure(slices.MinFunc(tied, func(a, b *Row) int { return cmp.Compare(tieBreak.figure(a), tieBreak.figure(b)) }))
		kept := without(tied, func(row *Row) bool { return tieBreak.figure(row) > least+tieBreak.slack(least) })
		if len(kept) < len(tied) {
			reasons = append(reasons, tieBreak.reason)
		}
		tied = kept
	}
	return slices.MinFunc(tied, byLoss), reasons
}

func (row *Row) messagesPerSeed() float64 { return float64(row.Messages) / float64(row.Seeds) }

func without(rows []*Row, drop func(*Row) bool) []*Row {
	return slices.DeleteFunc(slices.Clone(rows), drop)
}
