package html

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/mirror"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// state is the cluster at one instant, as the page has it.
type state struct {
	// Slack is the true value less the floor.
	Slack    amount   `json:"slack"`
	Balances []amount `json:"balances"`
	Down     []bool   `json:"down"`
	Paused   []bool   `json:"paused"`
	Halted   []bool   `json:"halted"`
	Leads    []bool   `json:"leads"`
	// Groups is the partition, if there is one. Cuts holds each cut's sender and receiver.
	Groups [][]int  `json:"groups,omitempty"`
	Cuts   [][2]int `json:"cuts,omitempty"`
}

// truth is the mirror of a run, with how things stood when each open spend came.
type truth struct {
	*mirror.Mirror
	waiting   map[node.Op]arrival
	waitingAt []int // how many of those each replica has
}

type arrival struct {
	step int64
	time time.Duration
	held amount
}

func newTruth(sc *scenario.Scenario) *truth {
	return &truth{Mirror: mirror.New(sc), waiting: map[node.Op]arrival{}, waitingAt: make([]int, len(sc.Replicas))}
}

func (t *truth) snapshot() state {
	s := state{Slack: amount(t.Slack), Groups: t.Groups, Cuts: slices.Clone(t.Cuts)}
	for _, r := range t.Replicas {
		s.Balances = append(s.Balances, amount(r.Balance))
		s.Down = append(s.Down, r.Crashed)
		s.Paused = append(s.Paused, r.Paused)
		s.Halted = append(s.Halted, r.Halted)
		s.Leads = append(s.Leads, r.Leads)
	}
	return s
}

func (t *truth) observe(e *sim.Event) {
	t.Observe(e)
	if e.Request.Type != node.Spend {
		return
	}
	switch e.Kind {
	case sim.EventRequest, sim.EventRetry:
		t.waiting[e.Request.Op] = arrival{e.Step, e.Time, amount(t.Replicas[e.Replica].Balance)}
		t.waitingAt[e.Replica]++
	case sim.EventAnswer:
		delete(t.waiting, e.Request.Op)
		t.waitingAt[e.Replica]--
	}
}
