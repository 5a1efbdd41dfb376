package advise

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// A stream counts at its mean, and orders and scripted spends as they stand. Deposits
// do not count. Products are converted before they are summed, so that no
// architecture fuses the two and rounds otherwise.

func stepTime(step scenario.Step) time.Duration    { return step.At }
func orderTime(order scenario.Order) time.Duration { return order.At }

// firstFrom returns the index of the first item that is not before a time.
func firstFrom[T any](sorted []T, at time.Duration, timeOf func(T) time.Duration) int {
	return sort.Search(len(sorted), func(i int) bool { return timeOf(sorted[i]) >= at })
}

// unitsPerSecond returns a stream's mean demand at each of its replicas.
func unitsPerSecond(s *scenario.Stream) float64 {
	if s.Deposit {
		return 0
	}
	return float64(s.Rate.Count) * float64(s.Amount.Min+s.Amount.Max) / 2 / s.Rate.Per.Seconds()
}

// eachSpend visits the orders and scripted spends from a time on, in order.
func eachSpend(sc *scenario.Scenario, from time.Duration, visit func(at time.Duration, replica int, amount int64)) {
	orders := sc.Orders[firstFrom(sc.Orders, from, orderTime):]
	steps := sc.Script[firstFrom(sc.Script, from, stepTime):]
	for len(orders)+len(steps) > 0 {
		if len(steps) == 0 || len(orders) > 0 && orders[0].At < steps[0].At {
			if !orders[0].Deposit {
				visit(orders[0].At, int(orders[0].Replica), orders[0].Amount)
			}
			orders = orders[1:]
			continue
		}
		if steps[0].Action == scenario.Spend && steps[0].Amount != scenario.All {
			visit(steps[0].At, steps[0].Replica, steps[0].Amount)
		}
		steps = steps[1:]
	}
}

// demandFrom returns the units that each replica is asked for in the rest of the run.
func demandFrom(sc *scenario.Scenario, from time.Duration) []int64 {
	means := make([]float64, len(sc.Replicas))
	for i := range sc.Streams {
		stream := &sc.Streams[i]
		for _, replica := range stream.Replicas {
			means[replica] += float64(unitsPerSecond(stream) * max(stream.Until-max(stream.From, from), 0).Seconds())
		}
	}
	units := make([]int64, len(sc.Replicas))
	for replica, mean := range means {
		units[replica] = int64(math.Round(mean))
	}
	eachSpend(sc, from, func(_ time.Duration, replica int, amount int64) { units[replica] += amount })
	return units
}

// tank is a supply that demand drains.
type tank struct {
	left, perSecond float64
	streams         int           // that are running
	now             time.Duration // since the start of the drain
	lasts           *time.Duration
}

// horizon is as good as never, and within a Duration.
const horizon = 200 * 365 * 24 * time.Hour

func (t *tank) advance(to time.Duration) {
	drained := float64(t.perSecond * (to - t.now).Seconds())
	if t.lasts == nil && drained > t.left {
		t.lasts = new(t.now + time.Duration(math.Round(t.left/t.perSecond*1e6))*time.Microsecond)
	}
	t.left -= drained
	t.now = to
}

func (t *tank) take(at time.Duration, amount int64) {
	t.advance(at)
	t.left -= float64(amount)
	if t.left < 0 && t.lasts == nil {
		t.lasts = &at
	}
}

// turn starts a stream, or with a sign of −1 ends it.
type turn struct {
	at     time.Duration
	stream *scenario.Stream
	sign   int
}

func (t *tank) apply(at time.Duration, change turn) {
	t.advance(at)
	t.perSecond += float64(float64(change.sign) * unitsPerSecond(change.stream))
	t.streams += change.sign
	if t.streams == 0 {
		t.perSecond = 0 // whatever rounding has left
	}
}

// lifetimes returns how long each supply meets the demand of the replicas that draw
// on it, or nil for one that always does. A stream that runs to the end of the
// scenario is taken to go on, until its period ends.
func lifetimes(sc *scenario.Scenario, from time.Duration, supplies []int64, supplyOf func(replica int) int) []*time.Duration {
	tanks := make([]tank, len(supplies))
	for i, supply := range supplies {
		tanks[i].left = float64(supply)
	}
	turns := turnsFrom(sc, from)
	turnUpTo := func(at time.Duration) {
		for ; len(turns) > 0 && turns[0].at <= at; turns = turns[1:] {
			for _, replica := range turns[0].stream.Replicas {
				tanks[supplyOf(replica)].apply(turns[0].at-from, turns[0])
			}
		}
	}
	eachSpend(sc, from, func(at time.Duration, replica int, amount int64) {
		turnUpTo(at)
		tanks[supplyOf(replica)].take(at-from, amount)
	})
	turnUpTo(sc.Duration)
	lasts := make([]*time.Duration, len(tanks))
	end := horizon
	if sc.Period > 0 {
		end = max(sc.Expiry(), sc.Duration) - from
	}
	for i := range tanks {
		tanks[i].advance(end)
		lasts[i] = tanks[i].lasts
	}
	return lasts
}

func turnsFrom(sc *scenario.Scenario, from time.Duration) (turns []turn) {
	for i := range sc.Streams {
		stream := &sc.Streams[i]
		ends := stream.Until < sc.Duration
		if unitsPerSecond(stream) == 0 || ends && stream.Until <= from {
			continue
		}
		turns = append(turns, turn{max(stream.From, from), stream, +1})
		if ends {
			turns = append(turns, turn{stream.Until, stream, -1})
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.at, b.at) })
	return turns
}
