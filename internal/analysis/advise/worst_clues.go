package advise

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// clues is what a run with no added outage shows of when one would hurt. Evenly spread
// times would miss a short burst of demand, or the moment at which one replica holds all.
type clues struct {
	sc    *scenario.Scenario
	lasts time.Duration
	// spends and deposits are in order of time, once the run has ended.
	spends, deposits []arrival
	// stakes is each replica's units: those that it starts with, and that reach it.
	stakes []int64
	// fullest is each replica's highest balance.
	fullest []arrival
	// common has the hints that hold for every place.
	common []time.Duration
}

type arrival struct {
	at      time.Duration
	units   int64
	replica int
}

func newClues(sc *scenario.Scenario, lasts time.Duration) *clues {
	c := &clues{sc: sc, lasts: lasts, fullest: make([]arrival, len(sc.Replicas))}
	for _, replica := range sc.Replicas {
		c.stakes = append(c.stakes, replica.Budget)
	}
	return c
}

func (c *clues) observe(e *sim.Event) {
	switch {
	case e.Kind == sim.EventBalance && e.Amount > c.fullest[e.Replica].units:
		c.fullest[e.Replica] = arrival{e.Time, e.Amount, e.Replica}
	case e.Kind != sim.EventRequest || e.Probe || e.Attempt > 1:
	case e.Request.Type == node.Spend:
		c.spends = append(c.spends, arrival{e.Time, e.Request.Amount, e.Replica})
	default:
		c.deposits = append(c.deposits, arrival{e.Time, e.Request.Amount, e.Replica})
	}
}

func (c *clues) finish() {
	for _, list := range [][]arrival{c.spends, c.deposits} {
		slices.SortStableFunc(list, func(a, b arrival) int { return cmp.Compare(a.at, b.at) })
		for _, a := range list {
			c.stakes[a.replica] += a.units
		}
	}
	everywhere := func(int) bool { return true }
	c.common = takeTurns(c.peaks(c.spends, everywhere, c.lasts), []time.Duration{c.sc.Duration, 0}, c.afterDeposits(), c.edges())
}

// hints returns the times at which an outage of some replicas is likely to hurt, the likeliest first.
func (c *clues) hints(replicas []int) []time.Duration {
	inside := make([]bool, len(c.stakes))
	for _, replica := range replicas {
		inside[replica] = true
	}
	here := func(replica int) bool { return inside[replica] }
	elsewhere := func(replica int) bool { return !inside[replica] }
	fullest := c.fullest[slices.MaxFunc(replicas, func(a, b int) int { return cmp.Compare(c.fullest[a].units, c.fullest[b].units) })].at
	// An order that comes within a timeout of the end may be served after it.
	felt := max(c.lasts-c.sc.Timeout, c.lasts/4)
	own := takeTurns(c.peaks(c.spends, here, c.lasts), c.peaks(c.spends, elsewhere, felt), []time.Duration{c.stored(fullest)},
		c.peaks(c.deposits, here, c.lasts), c.peaks(c.spends, here, felt))
	return takeTurns(own, c.common)
}

// stored is just after a change at some time is on disk.
func (c *clues) stored(at time.Duration) time.Duration { return at + c.sc.DiskSync + c.grain() }

// grain is what times are rounded to.
func (c *clues) grain() time.Duration {
	if c.lasts < 100*time.Millisecond {
		return time.Microsecond
	}
	return time.Millisecond
}

// peaks returns the starts of the few separate stretches of a length in which the most units arrive at some replicas.
func (c *clues) peaks(all []arrival, among func(replica int) bool, length time.Duration) (starts []time.Duration) {
	const most = 4
	list := slices.DeleteFunc(slices.Clone(all), func(a arrival) bool { return !among(a.replica) })
	sums := make([]int64, len(list))
	for first, end, sum := 0, 0, int64(0); first < len(list); first++ {
		for ; end < len(list) && list[end].at-list[first].at <= length; end++ {
			sum += list[end].units
		}
		sums[first] = sum
		sum -= list[first].units
	}
	for len(starts) < most && len(sums) > 0 && slices.Max(sums) > 0 {
		peak := list[slices.Index(sums, slices.Max(sums))].at
		starts = append(starts, peak-1) // a step of the script at the same time would come first
		for i, a := range list {
			if (a.at - peak).Abs() <= length/2 {
				sums[i] = 0
			}
		}
	}
	return starts
}

// afterDeposits returns the times around the largest lumps of stock: before each lands, and before it can spread.
func (c *clues) afterDeposits() (times []time.Duration) {
	for _, at := range c.peaks(c.deposits, func(int) bool { return true }, 0) {
		times = append(times, at, c.stored(at+1))
	}
	return times
}

// edges returns the times at which an outage begins or ends with a stream, a period or a step.
func (c *clues) edges() (times []time.Duration) {
	const most = 16
	var edges []time.Duration
	for _, stream := range c.sc.Streams {
		edges = append(edges, stream.From, stream.Until)
	}
	for period := range min(c.sc.Periods(), 3) {
		start, _ := c.sc.PeriodSpan(period + 1)
		edges = append(edges, start)
	}
	for _, step := range c.sc.Script {
		edges = append(edges, step.At)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	for i := 0; i < len(edges); i += (len(edges) + most - 1) / most {
		times = append(times, edges[i], edges[i]-c.lasts+c.grain())
	}
	return times
}

// takeTurns returns the first of each list, then the second of each, and so on.
func takeTurns(lists ...[]time.Duration) (merged []time.Duration) {
	for turn, more := 0, true; more; turn++ {
		more = false
		for _, list := range lists {
			if turn < len(list) {
				merged = append(merged, list[turn])
				more = true
			}
		}
	}
	return merged
}
