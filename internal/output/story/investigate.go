package story

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/model/causal"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// findings is what must be known about a violation before its story can be told.
type findings struct {
	violation *sim.Violation
	// origin is the step at which faults were found. For the floor, that is when
	// the budget was fabricated, which may be long before it was spent.
	origin int64
	faults []fault
	sum    string
	// past covers the violating event and all writes of the replicas whose books
	// are wrong. The invariants are sums over processes that need not have heard
	// of each other, so the past of the event alone would miss half of a race.
	past       causal.VectorClock
	concurrent []moment
	// By replica: whether it has an event in the past, and whether it ever crashes.
	involved, crashes []bool
}

// process is one life of a replica.
type process struct {
	replica   int
	lastWrite stamp
}

// maxFaults is how many wrong entries an explanation names.
const maxFaults = 3

func investigate(ctx context.Context, sc *scenario.Scenario, design node.Design, run sim.Options, v *sim.Violation) (*findings, error) {
	f := &findings{violation: v, origin: -1, involved: make([]bool, len(sc.Replicas)), crashes: make([]bool, len(sc.Replicas))}
	clocks, audit, processes := newClocks(sc), newAudit(sc), map[string]process{}
	var reached, fromStart bool
	run.MaxEvents = max(v.Step, 1)
	run.Observe = func(e *sim.Event) {
		if reached {
			return
		}
		at := clocks.observe(e)
		audit.observe(e, at)
		if isWrite(e) {
			processes[at.process] = process{e.Replica, at}
		}
		f.crashes[e.Replica] = f.crashes[e.Replica] || e.Kind == sim.EventCrash
		if f.origin < 0 && f.isOrigin(e) {
			f.origin, f.faults, fromStart = e.Step, audit.faults(e), !audit.begun
		}
		if reached = f.isTarget(e); reached {
			if f.sum = audit.sum(); fromStart && len(f.faults) > 0 {
				f.faults[0].writes = audit.racingDebits(e.Replica) // no write made the fault, but these spent it
			}
			f.trace(clocks, processes, e.Replica)
		}
	}
	if _, err := sim.Run(ctx, sc, design, run); err != nil {
		return nil, err
	}
	if !reached {
		return nil, errors.New("the violation did not happen again; the design must depend on nothing but its inputs")
	}
	return f, nil
}

// isWrite reports that an event changes what a replica holds, or commits it to a change.
func isWrite(e *sim.Event) bool {
	switch e.Kind {
	case sim.EventStart, sim.EventRestart, sim.EventBalance, sim.EventAccounts, sim.EventStore:
		return true
	}
	return e.Kind == sim.EventSend && e.Class == node.Transfer || e.Kind == sim.EventAnswer && e.Outcome == node.Served
}

func (f *findings) isOrigin(e *sim.Event) bool {
	switch f.violation.Invariant {
	case sim.Floor:
		return f.isTarget(e) || e.Kind == sim.EventViolation && e.Violation.Invariant == sim.Rights
	case sim.Rights, sim.TotalAvail:
		return f.isTarget(e)
	}
	return false
}

// trace finds the past and the concurrent writes. A violation that no fault explains
// may owe to any replica's silence, so then its past is all that has happened.
func (f *findings) trace(c *clocks, processes map[string]process, last int) {
	suspects := make([]bool, len(c.machines))
	for _, fault := range f.named() {
		for _, replica := range fault.replicas {
			suspects[replica] = true
		}
		if w := fault.writes; len(w) == 2 && w[0].isConcurrentWith(w[1]) {
			f.concurrent, f.past = append(f.concurrent, w[0].moment, w[1].moment), f.past.Merge(w[0].clock).Merge(w[1].clock)
		}
	}
	for i := range c.machines {
		if i == last || len(f.faults) == 0 {
			f.past = f.past.Merge(c.machines[i].now)
		}
	}
	for _, p := range processes { // merges commute, so their order does not matter
		if suspects[p.replica] || len(f.faults) == 0 {
			f.past = f.past.Merge(p.lastWrite.clock)
		}
	}
	for id, p := range processes {
		f.involved[p.replica] = f.involved[p.replica] || f.past.Get(id) > 0
	}
}

func (f *findings) named() []fault { return f.faults[:min(len(f.faults), maxFaults)] }

// explanation puts the violation into plain words.
func (f *findings) explanation() []string {
	sentences := []string{f.sum}
	if f.sum == "" || f.origin < 0 {
		sentences[0] = fmt.Sprintf("%s broke: %s.", f.violation.Invariant, f.violation.Detail)
	}
	if len(f.faults) > 0 && f.origin != f.violation.Step {
		sentences = append(sentences, fmt.Sprintf("The first excess arose at step %d:", f.origin))
	}
	if len(f.faults) > maxFaults {
		sentences = append(sentences, fmt.Sprintf("%d entries are wrong, among them:", len(f.faults)))
	}
	for _, fault := range f.named() {
		sentences = append(sentences, fault.sentence)
	}
	return sentences
}

func (f *findings) isConcurrent(at stamp) bool { return slices.Contains(f.concurrent, at.moment) }

func (f *findings) isTarget(e *sim.Event) bool {
	return e.Kind == sim.EventViolation && e.Violation.Invariant == f.violation.Invariant
}

// ledTo reports whether an event belongs to the violation's story.
func (f *findings) ledTo(e *sim.Event, at stamp) bool {
	switch e.Kind {
	case sim.EventCrash, sim.EventBackup, sim.EventDamage:
		return f.involved[e.Replica] // nothing learns of these, but they decide what a restart knows
	case sim.EventCut, sim.EventMend:
		return f.involved[e.Replica] && f.involved[e.Peer]
	}
	return at.process == "" || at.count <= f.past.Get(at.process)
}
