package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/designs/escrowd"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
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
	servers  *escrowd.Cluster
	links    links
	steps    []step // in order of time
	counters []counter
	// settleAt is when faults end, and clients stop trying again.
	settleAt time.Duration
	// quotaPeriod is what spends name as their period, if the counters are the server's quotas.
	quotaPeriod      string
	depositsHaveKeys bool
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
	// Of a hold, which gives units back.
	heldFor   time.Duration
	givenBack int64
}

// counter stands for one part of the scenario: a counter in a period.
type counter struct {
	name    string // which the periods of a quota share
	budgets []scenario.Replica
	expires time.Duration // or 0 for never
}

func (c *counter) hasExpiredBy(at time.Duration) bool { return c.expires > 0 && at >= c.expires }

func (c *counter) total() (total int64) {
	for _, replica := range c.budgets {
		total += replica.Budget
	}
	return total
}

// NewPlan simulates a scenario, and refuses one that is too large to act out. It runs the design
// escrowd with the scenario's settings or, on a network that only the relays can stand in for, escrow.
func NewPlan(ctx context.Context, given *scenario.Scenario, options sim.Options) (_ *Plan, err error) {
	sc := new(*given)
	if len(sc.Replicas) > maxReplicas {
		return nil, fmt.Errorf("live starts a server for each replica, up to %d, and there are %d; use fewer", maxReplicas, len(sc.Replicas))
	}
	if err := checkLength(sc.Duration); err != nil {
		return nil, err
	}
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	r := newRecorder(sc, refuse)
	r.chooseQuotas()
	design := r.chooseDesign()
	options.CountBytes = true
	options.Observe = r.observe
	r.Simulated, err = sim.Run(ctx, sc, design, options)
	if err == nil && r.hasParts {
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
	r.depositsHaveKeys = r.told.Load().Retries
	r.NotActedOut = r.differences()
	r.servers, err = escrowd.Translate(r.meshConfig())
	return r.Plan, err
}

// chooseQuotas uses the server's where they can do what the scenario does, and then simulates their even shares.
// Otherwise each period is a counter of its own.
func (r *recorder) chooseQuotas() {
	period, err := escrowd.QuotaPeriod(r.sc)
	if err != nil || period != "" && r.sc.Drain { // which spends from periods that have ended
		r.note(stockedPeriods, true)
		return
	}
	if waitsLong(r.sc) {
		r.note(distantPeriods, true)
		return
	}
	r.quotaPeriod = period
	if period != "" && !escrowd.SplitsEvenly(r.sc) {
		r.note(evenShares, true)
		*r.sc = *r.sc.SplitBy(slices.Repeat([]int64{1}, len(r.sc.Replicas)))
		r.catalogue.Replicas = r.sc.Replicas
		r.catalogue.Split = r.sc.Split
	}
}

// waitsLong reports that the run passes the end of a long period, for which the server would have to wait.
func waitsLong(sc *scenario.Scenario) bool {
	const longestWait = time.Minute
	return sc.Periods() > 1 && sc.Period > longestWait && (sc.Expiry() < sc.Period || sc.Period > maxLength)
}

// chooseDesign returns one that also keeps what the first of the run's replicas were told.
func (r *recorder) chooseDesign() node.Design {
	design := escrowd.Design
	r.sc.Design.Name = designs.Server
	if r.links.someMissing || r.sc.GossipScope == scenario.NeighbourScope {
		design = replica.Design
		r.sc.Design.Name = "escrow"
	}
	return func(config *node.Config) (func() node.Node, error) {
		r.told.CompareAndSwap(nil, config)
		return design(config)
	}
}

// meshConfig returns that with the relays' links, and the budgets of the counters on average, as all share one policy.
func (r *recorder) meshConfig() *node.Config {
	config := *r.told.Load()
	config.NeighboursOnly = false
	config.Links = make([][]node.Link, len(config.Names))
	config.Budgets = make([]int64, len(config.Names))
	for from, latencies := range r.links.latency {
		for to, there := range latencies {
			if to != from {
				config.Links[from] = append(config.Links[from], node.Link{Peer: to, There: there, Back: r.links.latency[to][from]})
			}
		}
		for _, c := range r.counters {
			config.Budgets[from] += c.budgets[from].Budget
		}
		config.Budgets[from] /= int64(max(len(r.counters), 1))
	}
	return &config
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
	sc.Faults.Ambushes = scenario.Ambushes{}
	sc.Script = slices.DeleteFunc(slices.Clone(sc.Script), isAimed)
	return &sc
}

func isAimed(s scenario.Step) bool { return s.Action == scenario.Crash && s.When != scenario.Now }
