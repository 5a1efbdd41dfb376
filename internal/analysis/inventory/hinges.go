package inventory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Hinges says what may decide a comparison without the author's meaning it to: an order that is much of
// the demand, and how much outage there is. unstruck names the faults that are known not to have struck.
func Hinges(sc *scenario.Scenario, units []Units, unstruck []string) []string {
	sentences := largeOrders(sc, units)
	switch chance, isListed := chanceOfOutage(sc, units, unstruck); {
	case len(sc.Replicas) == 1 && !isListed:
	case !isListed:
		return append(sentences, "The scenario has no outage, and outages are what tells designs apart.")
	case chance == 0:
		return append(sentences, "No outage strikes within the run, and outages are what tells designs apart.")
	case chance < 0.5:
		sentences = append(sentences, "Most runs meet no outage: about "+figures.Percent(chance)+" do.")
	}
	return append(sentences, whoIsOut(units)...)
}

// largeOrders names those that are a tenth of all demand, and far above the mean of the others.
func largeOrders(sc *scenario.Scenario, units []Units) []string {
	const leastShare, timesTheMean, mostNamed = 10, 5, 3
	var demand int64
	for _, u := range units {
		demand += u.Requested
	}
	var large []scenario.Order
	var count float64
	consider := func(order scenario.Order) {
		count++
		if order.Amount*leastShare >= demand {
			large = append(large, order)
		}
	}
	for _, order := range sc.Orders {
		if !order.Deposit {
			consider(order)
		}
	}
	for _, step := range sc.Script {
		if step.Action == scenario.Spend && step.Amount != scenario.All {
			consider(scenario.Order{At: step.At, Amount: step.Amount, Replica: int32(step.Replica), Counter: scripted})
		}
	}
	for _, stream := range sc.Streams {
		if !stream.Deposit {
			count += 2 * float64(stream.MeanUnits()) * float64(len(stream.Replicas)) / float64(stream.Amount.Min+stream.Amount.Max)
		}
	}
	slices.SortStableFunc(large, func(a, b scenario.Order) int { return cmp.Compare(b.Amount, a.Amount) })
	// The large ones are the most that stand out from all the rest.
	named := 0
	for i, order := range large {
		demand -= order.Amount
		count--
		if count >= 1 && float64(order.Amount)*count >= timesTheMean*float64(demand) {
			named = i + 1
		}
	}
	sentences := []string{}
	for _, order := range large {
		demand += order.Amount
	}
	for _, order := range large[:min(named, mostNamed)] {
		sentences = append(sentences, describeOrder(sc, order, demand))
	}
	return sentences
}

// scripted stands for the counter of an order that is a step of the script.
const scripted = -1

func describeOrder(sc *scenario.Scenario, order scenario.Order, demand int64) string {
	what := figures.Count(order.Amount, "unit")
	if len(sc.Counters) > 0 && order.Counter != scripted {
		what += " of " + wording.Quote(sc.Counters[order.Counter].Name)
	}
	text := fmt.Sprintf("One order is %s of all demand: %s, at %s after %s.",
		figures.Share(order.Amount, demand), what, sc.Replicas[order.Replica].Name, quantity.FormatDuration(order.At.Round(time.Millisecond)))
	if order.Counter != scripted {
		text += " If it was no real sale, leave it out with except."
	}
	return text
}

// chanceOfOutage returns the chance that a run meets one, and whether the scenario lists any.
func chanceOfOutage(sc *scenario.Scenario, units []Units, unstruck []string) (chance float64, isListed bool) {
	f := &sc.Faults
	if slices.ContainsFunc(sc.Script, BeginsOutage) || f.MidTransferCrashes.Chance > 0 || f.Ambushes.Chance > 0 {
		return 1, true
	}
	for i, log := range f.Logs() {
		isListed = true
		if !slices.Contains(unstruck, fmt.Sprintf("faults.outages (log %d)", i+1)) && slices.Max(sharesOutBy(log, len(units), sc.Duration)) > 0 {
			return 1, true
		}
	}
	var expected float64
	for _, random := range []struct {
		key   string
		every time.Duration
	}{
		{"partitions", f.Partitions.Every}, {"cuts", f.Cuts.Every}, {"crashes", f.Crashes.Every}, {"pauses", f.Pauses.Every},
		{"restores", f.RestoreEvery}, {"wipes", f.WipeEvery}, {"corruptions", f.CorruptEvery}, {"rollbacks", f.RollbackEvery},
	} {
		isListed = isListed || random.every > 0
		if random.every > 0 && !slices.Contains(unstruck, "faults."+random.key) {
			expected += float64(sc.Duration) / float64(random.every)
		}
	}
	return rounded(-math.Expm1(-expected)), isListed
}

// BeginsOutage reports a step that takes a replica or a link out of service.
func BeginsOutage(step scenario.Step) bool {
	switch step.Action {
	case scenario.Partition, scenario.Cut, scenario.Crash, scenario.Pause, scenario.Lose, scenario.Wipe, scenario.Restore, scenario.Corrupt:
		return true
	}
	return false
}

func whoIsOut(units []Units) []string {
	const mostNamed = 5
	out := slices.DeleteFunc(slices.Clone(units), func(u Units) bool { return u.Out == 0 })
	slices.SortStableFunc(out, func(a, b Units) int { return cmp.Compare(b.Out, a.Out) })
	switch {
	case len(out) == 0:
		return nil
	case len(out) > 1 && len(out) == len(units) && out[0].Out == out[len(out)-1].Out:
		return []string{"Each replica is cut off or down for about " + figures.Percent(out[0].Out) + " of the time."}
	}
	var parts []string
	for _, u := range out[:min(len(out), mostNamed)] {
		parts = append(parts, u.Replica+" "+figures.Percent(u.Out))
	}
	if len(out) > mostNamed {
		parts = append(parts, figures.Grouped.Sprintf("and %d more for up to %s", len(out)-mostNamed, figures.Percent(out[mostNamed].Out)))
	}
	return []string{"Share of the time cut off or down: " + strings.Join(parts, ", ") + "."}
}
