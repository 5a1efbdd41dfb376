package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// The limits of what is acted out.
const (
	maxReplicas     = 16
	maxLength       = time.Hour
	maxOrders       = 500_000
	maxOrdersPerSec = 10_000
	maxCounters     = 10_000
)

// Plan is what a simulated run's clients and faults did, to be done again for real.
type Plan struct {
	Simulated *sim.Result
	// Length is the time of the last order or release.
	Length time.Duration
	// NotActedOut says, a sentence each, where the real run will differ from the simulated one.
	NotActedOut []string

	sc       *scenario.Scenario
	peerWait time.Duration
	links    links
	steps    []step // in order of time
	counters []counter
	// settleAt is when faults end, and clients stop trying again.
	settleAt time.Duration
}

// step is an order or a fault.
type step struct {
	at      time.Duration
	kind    sim.EventKind
	replica int
	// Of a fault.
	peer   int
	groups [][]int
	// Of an order, whose kind is EventRequest.
	counter int
	amount  int64
	deposit bool
	heldFor time.Duration
}

// counter stands for one part of the scenario: a counter in a period.
type counter struct {
	budgets []scenario.Replica
	expires time.Duration // or 0 for never
}

// NewPlan simulates a scenario, and refuses one that is too large to act out. The design must be escrow.
// peerWait is the members' peer_wait; a simulated replica has none.
func NewPlan(ctx context.Context, sc *scenario.Scenario, design node.Design, options sim.Options, peerWait time.Duration) (_ *Plan, err error) {
	if len(sc.Replicas) > maxReplicas {
		return nil, fmt.Errorf("live starts a server for each replica, up to %d, and there are %d; use fewer", maxReplicas, len(sc.Replicas))
	}
	if err := checkLength(sc.Duration); err != nil {
		return nil, err
	}
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	r := newRecorder(sc, refuse)
	r.peerWait, options.CountBytes, options.Observe = peerWait, true, r.observe
	if r.Simulated, err = sim.Run(ctx, sc, design, options); err == nil && r.hasParts {
		options.Observe = r.observeFault
		_, err = sim.Run(ctx, outagesOf(sc), design, options)
	}
	if err := cmp.Or(context.Cause(ctx), err, checkLength(r.Length)); err != nil {
		return nil, err
	}
	if r.Simulated.Limit != "" {
		return nil, errors.New("the simulated run did not end: " + r.Simulated.Limit)
	}
	// Of an order and a fault at one time, that of the script's earlier line comes first; in parts, the fault.
	slices.SortStableFunc(r.steps, func(a, b step) int {
		if a.at == b.at && r.hasParts {
			return cmp.Compare(rank(a), rank(b))
		}
		return cmp.Compare(a.at, b.at)
	})
	r.NotActedOut = r.differences()
	return r.Plan, nil
}

func rank(s step) int {
	if s.kind == sim.EventRequest {
		return 1
	}
	return 0
}

func checkLength(length time.Duration) error {
	if length > maxLength {
		return fmt.Errorf("live runs in real time, for up to %s, and this would take %s; shorten the duration or the holds, or pick one --period",
			quantity.FormatDuration(maxLength), quantity.FormatDuration(length.Round(time.Second)))
	}
	return nil
}

// outagesOf returns a scenario of one part, with no demand. Under one seed it has the outages that all parts share.
func outagesOf(whole *scenario.Scenario) *scenario.Scenario {
	sc := *whole
	sc.Counters, sc.Split, sc.Period, sc.Orders, sc.Streams, sc.Holds = nil, nil, 0, nil, nil, nil
	sc.Faults.MidTransferCrashes = scenario.AimedCrashes{}
	sc.Script = slices.DeleteFunc(slices.Clone(sc.Script), isAimed)
	return &sc
}

func isAimed(s scenario.Step) bool { return s.Action == scenario.Crash && s.When != scenario.Now }

// recorder makes a plan of a run's events.
type recorder struct {
	*Plan
	refuse   func(error)
	hasParts bool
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
	switch {
	case e.Kind == sim.EventRequest:
		if e.Attempt <= 1 && !e.Release && !r.settled[e.Part] && e.Request.Type != node.Grant {
			r.addOrder(e)
		}
	case e.Kind == sim.EventSettle: // after which come only probes and the drain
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
		amount: e.Request.Amount, deposit: e.Request.Type == node.Deposit, heldFor: e.HeldFor,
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
	c := counter{budgets: r.sc.Replicas, expires: r.sc.Period}
	if r.sc.Periods() > 0 {
		c.expires *= time.Duration(part.Period)
	}
	if len(r.sc.Counters) > 0 {
		c.budgets = r.catalogue.ForCounter(r.indexes[part.Counter]).Replicas
	}
	if r.parts[part], r.counters = len(r.counters), append(r.counters, c); len(r.counters) > maxCounters {
		r.refuse(errors.New(figures.Grouped.Sprintf("live stocks up to %d counters, counting each period, and the scenario uses more; pick a --counter or a --period", maxCounters)))
	}
	return r.parts[part]
}

func (c *counter) total() (total int64) {
	for _, replica := range c.budgets {
		total += replica.Budget
	}
	return total
}
