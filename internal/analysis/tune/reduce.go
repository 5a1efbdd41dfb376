package tune

import (
	"context"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// fitWorld measures a run of the scenario's own choice. If the effort would allow only a
// few dozen of those, the search runs a smaller world that is like it.
func (s *search) fitWorld(ctx context.Context) error {
	const pilotShare, runsWanted = 2, 150
	whole := s.bench.World
	rows, err := s.heat([]*candidate{s.own}, whole, s.nextSeed, 1, pilotShare).Run(ctx)
	if err != nil {
		return err
	}
	pilot := &rows[0]
	s.own.cost = compare.Cost(whole, whole.Design.Name, pilot.Events)
	s.world = whole
	s.reduced = 1
	s.meanOrder = pilot.Ordered.Units / max(pilot.Ordered.Count, 1)
	if pilot.CutShort == 0 || pilot.Events < s.percent(pilotShare) {
		return nil
	}
	var demand int64
	for _, units := range s.bench.Demand {
		demand += units
	}
	wholeCost := max(muldiv.Floor(s.own.cost, demand, max(pilot.Ordered.Units, 1)), s.own.cost)
	// With fewer orders than this, luck would decide.
	const fewestOrders = 1000
	parts := min(wholeCost/max(s.Effort/runsWanted, 1), demand/max(s.meanOrder, 1)/fewestOrders)
	const tooLong = "One run takes too much of the effort, so the search ran %s. The check ran the whole."
	switch counters, periods := int64(len(whole.Counters)), whole.Periods(); {
	case parts < 2:
		return nil
	case counters >= 4*parts:
		s.world = someCounters(whole, int(parts))
		s.assume(tooLong, figures.Grouped.Sprintf("%d of the %d counters", len(s.world.Counters), counters))
	case periods >= 4*parts:
		_, end := whole.PeriodSpan(periods / parts)
		s.world = beginning(whole, end)
		s.assume(tooLong, "the first "+quantity.FormatDuration(s.world.Duration)+", and met no later outage")
	default:
		s.world = thin(whole, parts)
		s.thinned = true
		s.assume(tooLong, figures.Grouped.Sprintf("1 in %d of the orders against as much of the stock", parts))
	}
	s.reduced = parts
	s.own.cost = max(wholeCost/parts, 1)
	return nil
}

// someCounters keeps one counter in every so many, by their number of orders, so that busy and idle ones are both there.
func someCounters(whole *scenario.Scenario, every int) *scenario.Scenario {
	sc := *whole
	orders := make([]int, len(whole.Counters))
	for _, order := range whole.Orders {
		orders[order.Counter]++
	}
	sc.Counters, sc.Orders = nil, nil
	kept := map[int32]int32{}
	ranked := highest(orders, len(orders))
	for rank := every / 2; rank < len(ranked); rank += every {
		kept[int32(ranked[rank])] = int32(len(sc.Counters))
		sc.Counters = append(sc.Counters, whole.Counters[ranked[rank]])
	}
	for _, order := range whole.Orders {
		if index, isKept := kept[order.Counter]; isKept {
			order.Counter = index
			order.Basket = 0
			sc.Orders = append(sc.Orders, order)
		}
	}
	return &sc
}

// beginning keeps what happens before a time.
func beginning(whole *scenario.Scenario, end time.Duration) *scenario.Scenario {
	sc := *whole
	sc.Duration = end
	sc.Streams = nil
	sc.Orders = nil
	sc.Script = slices.DeleteFunc(slices.Clone(sc.Script), func(step scenario.Step) bool { return step.At >= end })
	for _, order := range whole.Orders {
		order.Basket = 0
		if order.At < end {
			sc.Orders = append(sc.Orders, order)
		}
	}
	for _, stream := range whole.Streams {
		stream.Until = min(stream.Until, end)
		if stream.From < stream.Until {
			sc.Streams = append(sc.Streams, stream)
		}
	}
	return &sc
}

// thin keeps one spend in every so many, and as much of the stock and the deposits. So budgets
// run out when they would have, and each outage meets the same part of the sale.
func thin(whole *scenario.Scenario, every int64) *scenario.Scenario {
	sc := *whole
	less := func(value int64) int64 { return sc.Floor + (value-sc.Floor)/every }
	sc.Initial = less(sc.Initial)
	sc.Orders = nil
	sc.Replicas = slices.Clone(sc.Replicas)
	sc.Counters = slices.Clone(sc.Counters)
	sc.Streams = slices.Clone(sc.Streams)
	sc.Script = nil
	for i := range sc.Replicas {
		sc.Replicas[i].Budget /= every
	}
	for i := range sc.Counters {
		sc.Counters[i].Initial = less(sc.Counters[i].Initial)
	}
	for i := range sc.Streams {
		switch stream := &sc.Streams[i]; {
		case stream.Deposit && stream.Amount.Min >= 100*every: // lumps stay lumps
			stream.Amount = scenario.Range[int64]{Min: stream.Amount.Min / every, Max: stream.Amount.Max / every}
		default:
			stream.Rate.Per = min(muldiv.Floor(stream.Rate.Per, time.Duration(every), 1), 365*quantity.Day)
		}
	}
	owed := map[[3]int32]int64{} // what rounding has held back, of each kind of request at each place
	keep := func(amount int64, deposit bool, replica, counter int32) int64 {
		key := [3]int32{replica, counter, 0}
		step := int64(1)
		if deposit {
			key[2] = 1
			step = amount
		}
		due := (owed[key] + step) / every
		owed[key] = (owed[key] + step) % every
		if deposit {
			return due
		}
		return due * amount
	}
	for _, order := range whole.Orders {
		order.Amount = keep(order.Amount, order.Deposit, order.Replica, order.Counter)
		order.Basket = 0
		if order.Amount > 0 {
			sc.Orders = append(sc.Orders, order)
		}
	}
	for _, step := range whole.Script {
		if step.Action == scenario.Spend || step.Action == scenario.Deposit || step.Action == scenario.Grant {
			step.Amount = keep(step.Amount, step.Action != scenario.Spend, int32(step.Replica), 0)
			if step.Amount == 0 {
				continue
			}
		}
		sc.Script = append(sc.Script, step)
	}
	return &sc
}
