package advise

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/internal/mirror"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// ErrCutShort reports that the run reached a limit, or broke an invariant, before the moment in question.
var ErrCutShort = errors.New("no advice")

// moment is the state of a run at one time, as its events tell it.
type moment struct {
	at      time.Duration
	groupOf []int
	mirror  *mirror.Mirror
	// restartSteps has, for each replica that was down, the step of its first restart after the moment.
	restartSteps []int64
	// known holds each grant's total on the merge of the views in its receiver's group.
	known map[grant]int64
	// flying holds the messages under way that would raise such a total.
	flying map[int64]*flight
	// startStep is that of the last replica's start, which comes before even the time 0.
	startStep int64
}

type grant struct{ from, to node.Identity }

type flight struct {
	from, to, copies int
	totals           map[grant]int64
}

func capture(ctx context.Context, s Subject, groupOf []int) (*moment, error) {
	if s.At < 0 || s.At > s.Scenario.Duration && !endsWithItsScript(s.Scenario) {
		return nil, outsideRun(s)
	}
	m := &moment{
		at: s.At, groupOf: groupOf, mirror: mirror.New(s.Scenario), restartSteps: make([]int64, len(groupOf)),
		known: map[grant]int64{}, flying: map[int64]*flight{}, startStep: math.MaxInt64,
	}
	s.Options.Observe = m.observe
	result, err := sim.Run(ctx, until(s.Scenario, s.At), s.Design, s.Options)
	switch {
	case err != nil:
		return nil, err
	case result.Limit != "":
		return nil, fmt.Errorf("%w: %s; see --max-events", ErrCutShort, result.Limit)
	case len(result.Violations) > 0 && result.Violations[0].Time <= s.At:
		return nil, fmt.Errorf("%w: %s broke, so balances mean nothing: %s", ErrCutShort, result.Violations[0].Invariant, result.Violations[0].Detail)
	}
	return m, nil
}

// endsWithItsScript reports that only the last step, if there is one, sets the
// duration, so that a later time is as well defined as an earlier one.
func endsWithItsScript(sc *scenario.Scenario) bool {
	var last time.Duration
	if len(sc.Script) > 0 {
		last = sc.Script[len(sc.Script)-1].At
	}
	return last == sc.Duration && len(sc.Streams)+len(sc.Orders) == 0 && sc.Faults == scenario.Faults{}
}

// until returns a scenario whose run is the same before a time, and then settles.
func until(original *scenario.Scenario, at time.Duration) *scenario.Scenario {
	sc := *original
	sc.Duration = at
	sc.Drain = false
	sc.Streams = nil
	sc.Script = sc.Script[:firstFrom(sc.Script, at, stepTime)]
	sc.Orders = sc.Orders[:firstFrom(sc.Orders, at, orderTime)]
	if at == 0 {
		sc.Faults = scenario.Faults{}
		return &sc
	}
	for _, stream := range original.Streams {
		// The others draw their arrivals by their places, so one that has yet to start
		// stays, as the slowest stream there is for the shortest time.
		if stream.From >= at {
			stream.From = at - 1
			stream.Rate = scenario.Rate{Count: 1, Per: 365 * quantity.Day}
		}
		stream.Until = min(stream.Until, at)
		sc.Streams = append(sc.Streams, stream)
	}
	return &sc
}

func (m *moment) observe(e *sim.Event) {
	if e.Kind == sim.EventStart && e.Replica == len(m.mirror.Replicas)-1 {
		m.startStep = e.Step
	}
	if e.Time >= m.at && e.Step > m.startStep {
		m.observeLater(e)
		return
	}
	m.mirror.Observe(e)
	switch e.Kind {
	case sim.EventSend:
		m.launch(e)
	case sim.EventDuplicate, sim.EventDeliver, sim.EventDrop:
		m.follow(e)
	}
}

// observeLater takes an event after the moment. A crash may have undone a change, so only
// its restart shows what a replica that was down holds.
func (m *moment) observeLater(e *sim.Event) {
	switch e.Kind {
	case sim.EventRestart:
		if m.mirror.Replicas[e.Replica].Down() && m.restartSteps[e.Replica] == 0 {
			m.restartSteps[e.Replica] = e.Step
		}
	case sim.EventBalance, sim.EventAccounts:
		if m.restartSteps[e.Replica] == e.Step {
			m.mirror.Observe(e)
		}
	}
}

func (m *moment) launch(e *sim.Event) {
	message, isEscrow := e.Message.(*wire.Message)
	if !isEscrow {
		return
	}
	for _, cell := range message.Cells {
		to, isGrant := cell.Receiver()
		g := grant{node.Identity(cell.Owner), node.Identity(to)}
		if !isGrant || m.groupOf[m.home(g.to)] != m.groupOf[e.Peer] || cell.Total <= m.known[g] {
			continue
		}
		if m.flying[e.Msg] == nil {
			m.flying[e.Msg] = &flight{from: e.Replica, to: e.Peer, copies: 1, totals: map[grant]int64{}}
		}
		m.flying[e.Msg].totals[g] = cell.Total
	}
}

func (m *moment) follow(e *sim.Event) {
	f := m.flying[e.Msg]
	switch {
	case f == nil:
	case e.Kind == sim.EventDuplicate:
		f.copies++
	case e.Kind == sim.EventDeliver:
		m.land(f)
		delete(m.flying, e.Msg)
	default:
		f.copies--
		if f.copies == 0 {
			delete(m.flying, e.Msg)
		}
	}
}

func (m *moment) land(f *flight) {
	for g, total := range f.totals {
		m.known[g] = max(m.known[g], total)
	}
}

func (m *moment) home(id node.Identity) int { return identity.Replica(id, len(m.mirror.Replicas)) }

// inFlight returns, for each replica, what it has been granted and can still learn
// of from within its group, and the part of that whose donor is not there to repeat it.
func (m *moment) inFlight() (units, hearsay []int64) {
	for _, f := range m.flying {
		// What has yet to cross the partition is lost, but a paused replica may have it waiting.
		if m.groupOf[f.from] == m.groupOf[f.to] || m.mirror.Replicas[f.to].Paused {
			m.land(f)
		}
	}
	for i, donor := range m.mirror.Replicas {
		for _, account := range donor.Accounts {
			if m.groupOf[m.home(account.Peer)] == m.groupOf[i] {
				m.known[grant{donor.Identity, account.Peer}] = account.Sent
			}
		}
	}
	units = make([]int64, len(m.mirror.Replicas))
	hearsay = make([]int64, len(m.mirror.Replicas))
	for g, total := range m.known {
		from, to := m.home(g.from), m.home(g.to)
		if m.mirror.Replicas[to].Identity != g.to {
			continue
		}
		coming := max(total-received(m.mirror.Replicas[to].Accounts, g.from), 0)
		units[to] += coming
		if m.groupOf[from] != m.groupOf[to] || m.mirror.Replicas[from].Identity != g.from {
			hearsay[to] += coming
		}
	}
	return units, hearsay
}

func received(accounts []node.Account, from node.Identity) int64 {
	i, found := slices.BinarySearchFunc(accounts, from, func(a node.Account, peer node.Identity) int { return int(a.Peer - peer) })
	if !found {
		return 0
	}
	return accounts[i].Received
}
