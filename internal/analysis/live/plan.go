package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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

func (c *counter) total() (total int64) {
	for _, replica := range c.budgets {
		total += replica.Budget
	}
	return total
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
