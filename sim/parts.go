package sim

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// PartOf returns one counter of a catalogue, one period, or both, as a scenario that under
// the seed runs just as that part of the whole does. Time 0 of a period is its start.
// It keeps the expectations of steps, but not those about the whole.
func PartOf(ctx context.Context, sc *scenario.Scenario, seed uint64, which scenario.Part) (*scenario.Scenario, error) {
	switch periods := sc.Periods(); {
	case which.Period != 0 && periods == 0:
		return nil, errors.New("the scenario has no period to pick from")
	case which.Period < 0 || which.Period > periods:
		return nil, fmt.Errorf("there is no period %d, as the scenario has %d", which.Period, periods)
	}
	s, err := newStage(sc, idleDesign)
	if err != nil {
		return nil, err
	}
	if which.Period > 0 {
		sc = periodOf(ctx, sc, newHistory(s, Options{Seed: seed}), which.Period).sc
	}
	if which.Counter != "" {
		index, err := sc.FindCounter(which.Counter)
		if err != nil {
			return nil, err
		}
		sc = sc.ForCounter(index)
	}
	if which != (scenario.Part{}) {
		sc.Expect = scenario.Expect{}
	}
	return sc, ctx.Err()
}

func hasParts(sc *scenario.Scenario) bool { return len(sc.Counters) > 0 || sc.Periods() > 0 }

// part is one counter in one period.
type part struct {
	sc      *scenario.Scenario
	counter int
	start   time.Duration
	// origins has, for each step of a period's script, its index in the whole script or noOrigin.
	origins []int
	// last is set in the last period, in which every counter runs, since its final value counts.
	last bool
}

// partsOf yields the parts in order of period and counter, but for those before the last period
// with no request and no step. h is nil if there are no periods.
func partsOf(ctx context.Context, sc *scenario.Scenario, h *history) iter.Seq[part] {
	return func(yield func(part) bool) {
		if h == nil {
			eachCounter(part{sc: sc, last: true}, yield)
			return
		}
		for number := int64(1); number <= sc.Periods() && !h.over; number++ {
			start := time.Duration(number-1) * sc.Period
			if (number == sc.Periods() || isEventful(sc, start, start+sc.Period)) && !eachCounter(periodOf(ctx, sc, h, number), yield) {
				return
			}
		}
	}
}

func isEventful(sc *scenario.Scenario, start, end time.Duration) bool {
	return len(ordersBetween(sc, start, end)) > 0 ||
		slices.ContainsFunc(sc.Streams, func(stream scenario.Stream) bool { return stream.From < end && stream.Until > start }) ||
		len(between(sc.Script, start, end, stepTime)) > 0
}

func stepTime(step *scenario.Step) time.Duration { return step.At }

func ordersBetween(sc *scenario.Scenario, start, end time.Duration) []scenario.Order {
	return between(sc.Orders, start, end, func(order *scenario.Order) time.Duration { return order.At })
}

func between[T any](sorted []T, start, end time.Duration, timeOf func(*T) time.Duration) []T {
	first := func(at time.Duration) int {
		return sort.Search(len(sorted), func(i int) bool { return timeOf(&sorted[i]) >= at })
	}
	return sorted[first(start):first(end)]
}

// periodOf returns a period with all its counters.
func periodOf(ctx context.Context, whole *scenario.Scenario, h *history, number int64) part {
	sc, start := *whole, time.Duration(number-1)*whole.Period
	p, end := part{sc: &sc, start: start, last: number == whole.Periods()}, start+whole.Period
	sc.Part.Period, sc.Duration, sc.Faults = number, min(end-1, whole.Duration)-start, withoutOutages(sc.Faults)
	sc.Orders, sc.Streams = slices.Clone(ordersBetween(whole, start, end)), nil
	for i := range sc.Orders {
		sc.Orders[i].At -= start
	}
	for _, stream := range whole.Streams {
		if stream.From, stream.Until = max(stream.From-start, 0), min(stream.Until-start, sc.Duration); stream.From < stream.Until {
			sc.Streams = append(sc.Streams, stream)
		}
	}
	if sc.Script, p.origins = h.during(ctx, start, end); len(sc.Script) > 0 {
		sc.Duration = max(sc.Duration, sc.Script[len(sc.Script)-1].At)
	}
	return p
}

// eachCounter yields a period's counters, and reports whether yield wants more.
func eachCounter(period part, yield func(part) bool) bool {
	all := period.sc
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
	for counter := 0; counter < len(all.Counters) && (period.last || len(keys) > 0); counter++ {
		if !period.last {
			counter = int(keys[0] >> 32)
		}
		for own.Orders = own.Orders[:0]; len(keys) > 0 && int(keys[0]>>32) == counter; keys = keys[1:] {
			own.Orders = append(own.Orders, all.Orders[uint32(keys[0])])
		}
		if period.sc, period.counter = own.ForCounter(counter), counter; !yield(period) {
			return false
		}
	}
	return true
}
