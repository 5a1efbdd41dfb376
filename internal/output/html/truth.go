package html

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// state is the cluster at one instant.
type state struct {
	// Slack is the true value less the floor.
	Slack    amount   `json:"slack"`
	Balances []amount `json:"balances"`
	Down     []bool   `json:"down"`
	Paused   []bool   `json:"paused"`
	// Groups is the partition, if there is one. Cuts holds each cut's sender and receiver.
	Groups [][]int  `json:"groups,omitempty"`
	Cuts   [][2]int `json:"cuts,omitempty"`
}

// truth follows the state of a run through its events.
type truth struct {
	state
	outages  int    // replicas that are down or paused
	stranded amount // what identities held when their disks were replaced
	waiting  map[node.Op]arrival
	// The units of the deposits that await an answer, and of those that were left without one.
	depositing, unanswered amount
}

// arrival is how things stood when a spend came.
type arrival struct {
	step int64
	time time.Duration
	held amount
}

func newTruth(sc *scenario.Scenario) *truth {
	n := len(sc.Replicas)
	t := &truth{waiting: map[node.Op]arrival{}}
	t.Slack, t.Down, t.Paused = amount(sc.Initial-sc.Floor), make([]bool, n), make([]bool, n)
	for _, replica := range sc.Replicas {
		t.Balances = append(t.Balances, amount(replica.Budget))
	}
	return t
}

func (t *truth) snapshot() state {
	return state{t.Slack, slices.Clone(t.Balances), slices.Clone(t.Down), slices.Clone(t.Paused), t.Groups, slices.Clone(t.Cuts)}
}

func (t *truth) observe(e *sim.Event) {
	switch e.Kind {
	case sim.EventRequest, sim.EventRetry, sim.EventAnswer:
		t.client(e)
	case sim.EventBalance:
		t.Balances[e.Replica] = amount(e.Amount)
	case sim.EventCrash, sim.EventRestart, sim.EventPause, sim.EventResume:
		t.process(e)
	case sim.EventHalt, sim.EventLose:
		t.stranded += t.Balances[e.Replica]
	case sim.EventPartition:
		t.Groups = e.Groups
	case sim.EventHeal:
		t.Groups = nil
	case sim.EventCut:
		t.Cuts = append(t.Cuts, [2]int{e.Replica, e.Peer})
	case sim.EventMend:
		t.Cuts = slices.DeleteFunc(t.Cuts, func(cut [2]int) bool { return cut == [2]int{e.Replica, e.Peer} })
	}
}

// client counts a deposit from when it is asked for, as the floor invariant does.
func (t *truth) client(e *sim.Event) {
	units, answered := amount(e.Request.Amount), e.Kind == sim.EventAnswer
	switch kind := e.Request.Type; {
	case kind == node.Spend && !answered:
		t.waiting[e.Request.Op] = arrival{e.Step, e.Time, t.Balances[e.Replica]}
	case kind == node.Spend:
		if delete(t.waiting, e.Request.Op); e.Outcome == node.Served {
			t.Slack -= units
		}
	case kind != node.Deposit:
	case e.Kind == sim.EventRequest:
		t.Slack, t.depositing = t.Slack+units, t.depositing+units
	case e.Kind == sim.EventRetry:
		t.unanswered, t.depositing = t.unanswered-units, t.depositing+units
	default:
		if t.depositing -= units; e.Outcome == node.Refused {
			t.Slack -= units
		} else if e.Outcome == node.Unknown {
			t.unanswered += units
		}
	}
}

func (t *truth) process(e *sim.Event) {
	if t.isOut(e.Replica) {
		t.outages--
	}
	t.Down[e.Replica], t.Paused[e.Replica] = e.Kind == sim.EventCrash, e.Kind == sim.EventPause
	if t.isOut(e.Replica) {
		t.outages++
	}
	if e.Kind == sim.EventRestart && e.Reason != "" {
		t.stranded, t.Balances[e.Replica] = t.stranded+t.Balances[e.Replica], 0
	}
}

func (t *truth) isOut(replica int) bool { return t.Down[replica] || t.Paused[replica] }
