// Package mirror keeps the state of a run for an observer, from its events alone: what each
// identity holds and has done, and which replicas and links work.
package mirror

import (
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Mirror is a run as the events that it was given have left it. Its fields are only to be read.
type Mirror struct {
	Replicas []Replica
	// Out counts the replicas that are crashed or paused.
	Out int
	// Groups is the partition, or nil. Cuts holds each cut's sender and receiver, oldest first.
	Groups [][]int
	Cuts   [][2]int

	// Slack is the value less the floor, counted as the invariant floor does.
	Slack int64
	// Depositing is the units of the deposits that await an answer, and Unanswered of those that were left without one.
	Depositing, Unanswered int64
	// Stranded is what the identities held whose disks were replaced.
	Stranded int64
}

// Replica is a machine, with the page of its current identity.
type Replica struct {
	*Page
	// Each lasts until a restart, and a pause also until a crash or its end.
	Crashed, Halted, Paused bool
	// Lost is for good. Leads is by the replica's own word.
	Lost, Leads bool
}

// Down reports that the replica serves nothing until it is restarted.
func (r *Replica) Down() bool { return r.Crashed || r.Halted }

// Page is what one identity last said that it holds, and what clients did with it. It stays as it
// is once the replica has another identity.
type Page struct {
	Identity node.Identity
	Balance  int64
	Frozen   int64          // what it held when it halted or was lost, which is no longer in Balance
	Accounts []node.Account // in order of peer
	// Deposited counts a deposit from when it is asked for, unless it is refused.
	Deposited, Served int64
}

// New returns the mirror of a run that has yet to start, in which each replica holds its budget.
func New(sc *scenario.Scenario) *Mirror {
	m := &Mirror{Slack: sc.Initial - sc.Floor, Replicas: make([]Replica, len(sc.Replicas))}
	for i, replica := range sc.Replicas {
		m.Replicas[i].Page = &Page{Identity: node.Identity(i), Balance: replica.Budget}
	}
	return m
}

// Observe takes the next event.
func (m *Mirror) Observe(e *sim.Event) {
	switch r := &m.Replicas[e.Replica]; e.Kind {
	case sim.EventRequest, sim.EventRetry, sim.EventAnswer:
		m.enterRequest(e)
	case sim.EventBalance:
		m.follow(e)
		r.Balance = e.Amount
		if !r.Halted && !r.Lost { // damage may pass, as when a bit flips back
			r.Frozen = 0
		}
	case sim.EventAccounts:
		r.Accounts = append(r.Accounts[:0], e.Accounts...)
	case sim.EventCrash, sim.EventRestart, sim.EventPause, sim.EventResume:
		m.enterProcess(e)
	case sim.EventHalt:
		r.Halted = true
		r.Frozen += r.Balance
	case sim.EventLose:
		r.Lost = true
		r.Frozen += r.Balance
	case sim.EventLead, sim.EventStepDown:
		r.Leads = e.Kind == sim.EventLead
	case sim.EventPartition:
		m.Groups = e.Groups
	case sim.EventHeal:
		m.Groups = nil
	case sim.EventCut:
		m.Cuts = append(m.Cuts, [2]int{e.Replica, e.Peer})
	case sim.EventMend:
		m.Cuts = slices.DeleteFunc(m.Cuts, func(cut [2]int) bool { return cut == [2]int{e.Replica, e.Peer} })
	}
}

// follow gives a replica an empty page, if the event is of a new identity.
func (m *Mirror) follow(e *sim.Event) {
	r := &m.Replicas[e.Replica]
	if r.Identity != e.Identity {
		m.Stranded += r.Balance + r.Frozen
		r.Page = &Page{Identity: e.Identity}
	}
}

func (m *Mirror) enterProcess(e *sim.Event) {
	r := &m.Replicas[e.Replica]
	if r.Crashed || r.Paused {
		m.Out--
	}
	r.Crashed = e.Kind == sim.EventCrash
	r.Paused = e.Kind == sim.EventPause
	r.Leads = r.Leads && !r.Crashed
	if r.Crashed || r.Paused {
		m.Out++
	}
	if e.Kind == sim.EventRestart {
		r.Halted = false
		m.follow(e)
	}
}

func (m *Mirror) enterRequest(e *sim.Event) {
	p, units := m.Replicas[e.Replica].Page, e.Request.Amount
	if e.Request.Type == node.Spend && e.Kind == sim.EventAnswer && e.Outcome == node.Served {
		p.Served += units
		m.Slack -= units
	}
	if e.Request.Type != node.Deposit {
		return
	}
	switch e.Kind {
	case sim.EventRequest:
		p.Deposited += units
		m.Slack += units
		m.Depositing += units
	case sim.EventRetry:
		m.Unanswered -= units
		m.Depositing += units
	case sim.EventAnswer:
		m.Depositing -= units
		switch e.Outcome {
		case node.Refused:
			p.Deposited -= units
			m.Slack -= units
		case node.Unknown:
			m.Unanswered += units
		}
	}
}
