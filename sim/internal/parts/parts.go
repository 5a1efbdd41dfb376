// Package parts cuts a scenario with many counters or with periods into parts: one counter in
// one period. Each is an ordinary scenario, which runs in a world of its own.
package parts

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/sim/internal/network"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Part is one counter in one period.
type Part struct {
	Scenario *scenario.Scenario
	Counter  int
	// Start is the time in the whole that is its time 0.
	Start time.Duration
	// Last is set in the last period, in which every counter runs, since its final value counts.
	Last bool
	// origins has, for each step of a period's script, its index in the whole script or NoOrigin.
	origins []int
}

// NoOrigin stands for a step that is not in the script of the whole.
const NoOrigin = -1

// Origin returns where a step of the part's script is in that of the whole, or NoOrigin.
func (p *Part) Origin(step int) int {
	if p.origins == nil {
		return step
	}
	return p.origins[step]
}

// Has reports whether a scenario is to be cut into parts.
func Has(sc *scenario.Scenario) bool { return len(sc.Counters) > 0 || sc.Periods() > 0 }

// All yields the parts in order of period and counter, but for those before the last period
// with no request and no step. h is nil if there are no periods.
func All(sc *scenario.Scenario, h *History) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		if h == nil {
			eachCounter(Part{Scenario: sc, Last: true}, yield)
			return
		}
		periods := sc.Periods()
		for number := int64(1); number <= periods && !h.player.GaveUp(); number++ {
			start, end := sc.PeriodSpan(number)
			if number < periods && !isEventful(sc, start, end) {
				continue
			}
			more := eachCounter(h.Period(number), yield)
			if !more {
				return
			}
		}
	}
}

func isEventful(sc *scenario.Scenario, start, end time.Duration) bool {
	return len(ordersBetween(sc, start, end)) > 0 || len(stepsBetween(sc, start, end)) > 0 ||
		slices.ContainsFunc(sc.Streams, func(stream scenario.Stream) bool { return stream.From < end && stream.Until > start })
}

func stepsBetween(sc *scenario.Scenario, start, end time.Duration) []scenario.Step {
	return between(sc.Script, start, end, func(step *scenario.Step) time.Duration { return step.At })
}

func ordersBetween(sc *scenario.Scenario, start, end time.Duration) []scenario.Order {
	return between(sc.Orders, start, end, func(order *scenario.Order) time.Duration { return order.At })
}

func between[T any](sorted []T, start, end time.Duration, timeOf func(*T) time.Duration) []T {
	first := func(at time.Duration) int {
		return sort.Search(len(sorted), func(i int) bool { return timeOf(&sorted[i]) >= at })
	}
	return sorted[first(start):first(end)]
}

// eachCounter yields a period's counters, and reports whether yield wants more.
func eachCounter(period Part, yield func(Part) bool) (more bool) {
	all := period.Scenario
	if len(all.Counters) == 0 {
		return yield(period)
	}
	keys := make([]uint64, len(all.Orders)) // each an order's counter and its index
	for i, order := range all.Orders {
		keys[i] = uint64(order.Counter)<<32 | uint64(i)
	}
	slices.Sort(keys)
	own := *all
	own.Orders = nil
	for counter := 0; counter < len(all.Counters) && (period.Last || len(keys) > 0); counter++ {
		if !period.Last {
			counter = int(keys[0] >> 32)
		}
		own.Orders = own.Orders[:0]
		for ; len(keys) > 0 && int(keys[0]>>32) == counter; keys = keys[1:] {
			own.Orders = append(own.Orders, all.Orders[uint32(keys[0])])
		}
		period.Scenario = own.ForCounter(counter)
		period.Counter = counter
		if !yield(period) {
			return false
		}
	}
	return true
}

// Sides returns the outage in which a period begins, from the steps that its script starts
// with, in the form of [node.Config.Sides]. It returns nil if there is none.
func Sides(sc *scenario.Scenario) []int {
	if sc.Part.Period <= 1 {
		return nil
	}
	var groups, stopped []int
	for _, step := range stepsBetween(sc, 0, 1) {
		switch step.Action {
		case scenario.Partition, scenario.Heal:
			groups = network.NumberGroups(groups, step.Groups, len(sc.Replicas))
		case scenario.Crash, scenario.Pause, scenario.Lose:
			if step.When == scenario.Now {
				stopped = append(stopped, step.Replica)
			}
		case scenario.Restart, scenario.Resume:
			stopped = slices.DeleteFunc(stopped, func(replica int) bool { return replica == step.Replica })
		}
	}
	if len(groups)+len(stopped) == 0 {
		return nil
	}
	sides := slices.Repeat([]int{1}, len(sc.Replicas))
	for replica, group := range groups {
		sides[replica] += group
	}
	for _, replica := range stopped {
		sides[replica] = 0
	}
	return sides
}
