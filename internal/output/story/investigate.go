package story

import (
	"context"
	"errors"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// process is one life of a replica.
type process struct {
	replica   int
	lastWrite stamp
}

// maxFaults is how many wrong entries an explanation names.
const maxFaults = 3

// investigate runs a seed again, once for all the violations.
func investigate(ctx context.Context, sc *scenario.Scenario, design node.Design, run sim.Options, violations ...*sim.Violation) ([]*findings, error) {
	var all []*findings
	run.MaxEvents = 1
	for _, v := range violations {
		all = append(all, &findings{violation: v, origin: -1, involved: make([]bool, len(sc.Replicas)), messages: map[int64]bool{}})
		run.MaxEvents = max(run.MaxEvents, v.Step)
	}
	open := slices.Clone(all)
	clocks := newClocks(sc)
	audit := newAudit(sc)
	processes := map[string]process{}
	run.Observe = func(e *sim.Event) {
		at := clocks.observe(e)
		audit.observe(e, at)
		if isWrite(e) {
			processes[at.process] = process{e.Replica, at}
		}
		for _, f := range open {
			if f.origin < 0 && f.isOrigin(e) {
				f.origin = e.Step
				f.faults = audit.faults(e)
				f.fromStart = !audit.begun
				f.keepMessages(audit)
			}
			if f.isTarget(e) {
				f.conclude(audit, e)
				f.trace(clocks, processes, e.Replica)
			}
		}
		open = slices.DeleteFunc(open, func(f *findings) bool { return f.isTarget(e) })
	}
	if _, err := sim.Run(ctx, sc, design, run); err != nil {
		return nil, err
	}
	if len(open) > 0 {
		return nil, errors.New("the violation did not happen again; the design must depend on nothing but its inputs")
	}
	return all, nil
}

// conclude takes what the books say at the violation.
func (f *findings) conclude(a *audit, e *sim.Event) {
	f.sum = a.sum()
	if f.fromStart && len(f.faults) > 0 {
		f.faults[0].writes = a.racingDebits(e.Replica) // no write made the fault, but these spent it
	}
	for _, fault := range f.named() {
		f.causes = append(f.causes, fault.cause)
	}
	if broke := f.violation.Invariant; len(f.faults) == 0 && (broke == sim.TotalAvail || broke == sim.Converged) {
		f.causes = a.losses(e.Step)
	}
	f.keepMessages(a)
	for _, c := range f.causes {
		f.steps = append(f.steps, c.steps...)
		for _, msg := range c.messages {
			f.messages[msg] = true
		}
	}
	f.crashes = make([]bool, len(a.current))
	for _, b := range a.books {
		f.crashes[b.replica] = f.crashes[b.replica] || b.crash != nil
	}
}

func (f *findings) keepMessages(a *audit) {
	for i := range a.post.notable.Len() {
		f.messages[*a.post.notable.At(i)] = true
	}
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
			f.concurrent = append(f.concurrent, w[0].moment, w[1].moment)
			f.past = f.past.Merge(w[0].clock).Merge(w[1].clock)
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
