package live

import (
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// recorder makes a plan of a run's events.
type recorder struct {
	*Plan
	refuse   func(error)
	hasParts bool
	told     atomic.Pointer[node.Config]
	seen     map[difference]bool

	catalogue scenario.Scenario // without orders, which ForCounter would go through
	indexes   map[string]int    // in its Counters
	parts     map[scenario.Part]int
	settled   map[scenario.Part]bool
	perSecond map[time.Duration]int
	orders    int
}

func newRecorder(sc *scenario.Scenario, refuse func(error)) *recorder {
	r := &recorder{
		Plan: &Plan{sc: sc, links: linksOf(sc)}, refuse: refuse, hasParts: len(sc.Counters) > 0 || sc.Periods() > 0, seen: map[difference]bool{},
		catalogue: *sc, indexes: map[string]int{}, parts: map[scenario.Part]int{}, settled: map[scenario.Part]bool{}, perSecond: map[time.Duration]int{},
	}
	r.catalogue.Orders = nil
	for i, c := range sc.Counters {
		r.indexes[c.Name] = i
	}
	return r
}

func (r *recorder) observe(e *sim.Event) {
	r.noteDifference(e)
	switch e.Kind {
	case sim.EventRequest:
		if e.Attempt <= 1 && !e.Release && !r.settled[e.Part] && e.Request.Type != node.Grant {
			r.addOrder(e)
		}
	case sim.EventSettle: // after which come only probes and the drain
		if r.settled[e.Part] = true; r.sc.Drain {
			r.counterOf(e.Part)
		}
	}
	if !r.hasParts {
		r.observeFault(e)
	}
}

func (r *recorder) observeFault(e *sim.Event) {
	switch e.Kind {
	case sim.EventSettle:
		r.settleAt = e.Time
	case sim.EventPartition, sim.EventHeal, sim.EventCut, sim.EventMend, sim.EventCrash, sim.EventRestart, sim.EventPause, sim.EventResume:
		r.steps = append(r.steps, step{at: e.Time, kind: e.Kind, replica: e.Replica, peer: e.Peer, groups: e.Groups})
	}
}

func (r *recorder) addOrder(e *sim.Event) {
	r.orders++
	if r.perSecond[e.Time/time.Second]++; r.orders > maxOrders || r.perSecond[e.Time/time.Second] > maxOrdersPerSec {
		r.refuse(errors.New(figures.Grouped.Sprintf("live sends up to %d orders, and %d in a second, and the scenario has more; lower its rates or its duration", maxOrders, maxOrdersPerSec)))
		return
	}
	s := step{
		at: e.Time, kind: e.Kind, replica: e.Replica, counter: r.counterOf(e.Part),
		amount: e.Request.Amount, deposit: e.Request.Type == node.Deposit, heldFor: e.HeldFor, givenBack: e.GivenBack,
	}
	end := s.at + s.heldFor
	if expires := r.counters[s.counter].expires; expires > 0 {
		end = min(end, expires)
	}
	r.steps, r.Length = append(r.steps, s), max(r.Length, end)
}

func (r *recorder) counterOf(part scenario.Part) int {
	index, known := r.parts[part]
	if known {
		return index
	}
	c := counter{name: strconv.Itoa(len(r.counters)), budgets: r.sc.Replicas, expires: r.sc.Expiry()}
	if r.sc.Periods() > 0 {
		_, c.expires = r.sc.PeriodSpan(part.Period)
	}
	if r.quotaPeriod != "" {
		c.name = strconv.Itoa(r.indexes[part.Counter])
	}
	if len(r.sc.Counters) > 0 {
		c.budgets = r.catalogue.ForCounter(r.indexes[part.Counter]).Replicas
	}
	if r.parts[part], r.counters = len(r.counters), append(r.counters, c); len(r.counters) > maxCounters {
		r.refuse(errors.New(figures.Grouped.Sprintf("live stocks up to %d counters, counting each period, and the scenario uses more; pick a --counter or a --period", maxCounters)))
	}
	return r.parts[part]
}
