package html

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// refusal answers why a spend was refused. It rests on the simulator's ledger and
// on balances, which every design reports, and so holds for any design.
type refusal struct {
	Cause  sim.Cause `json:"cause"`
	Reason string    `json:"reason"`
	// Arrived is when the spend came, and Held is the replica's balance just before.
	Arrived time.Duration `json:"arrived"`
	Held    amount        `json:"held"`
	Existed amount        `json:"existed"`
	// Least is the least that existed while the order was open, if it was sold out.
	Least amount `json:"least"`
	// Near and Far are the places within reach and beyond it. They add up to Existed.
	Near []place `json:"near,omitempty"`
	Far  []place `json:"far,omitempty"`
	// Unheld is the part of Near that no replica reports.
	Unheld amount `json:"unheld"`
	// Open is what the true value counts above the floor, beside Existed.
	Open []place `json:"open,omitempty"`
}

type place struct {
	Name  string `json:"name"`
	Note  string `json:"note,omitempty"`
	Units amount `json:"units"`
}

// maxPlaces is how many replicas are named on each side.
const maxPlaces = 5

func explainRefusal(sc *scenario.Scenario, t *truth, e *sim.Event) *refusal {
	where, came := e.Whereabouts, t.waiting[e.Request.Op]
	r := &refusal{Cause: e.Cause, Reason: e.Reason, Arrived: came.time, Held: came.held, Existed: amount(where.Existed), Least: amount(where.Least)}
	// What no replica holds is left over on each side.
	nearRest := amount(where.Counted - where.OutOfReach)
	farRest := amount(where.OutOfReach) - amount(t.Stranded)
	for replica, holder := range t.Replicas {
		balance := amount(holder.Balance)
		p := place{Name: sc.Replicas[replica].Name, Units: balance}
		switch {
		case balance == 0:
		case where.Islands[replica] == where.Islands[e.Replica]:
			r.Near = append(r.Near, p)
			nearRest -= balance
		default:
			p.Note = obstacle(t, e.Replica, replica)
			r.Far = append(r.Far, p)
			farRest -= balance
		}
	}
	unheld := place{Name: "in no balance", Note: "taken for a spend that awaits its answer, on its way unreported, or lost", Units: amount(where.Existed - where.Counted - where.Pool)}
	if unheld.Units < 0 {
		unheld.Name, unheld.Note = "counted, but not there", "a deposit that awaits its answer, or budget counted twice"
	}
	r.Near = appendPlaces(largest(r.Near), place{Name: "in transit", Units: nearRest})
	r.Far = appendPlaces(largest(r.Far), place{Name: "in transit", Units: farRest}, place{"stranded", "on a disk that was replaced or lost", amount(t.Stranded)})
	if pool := (place{Name: "the pool", Units: amount(where.Pool)}); where.PoolInReach {
		r.Near = appendPlaces(r.Near, pool)
	} else {
		pool.Note = "too few of its keepers are within reach"
		r.Far = appendPlaces(r.Far, pool)
	}
	if t.Replicas[e.Replica].Crashed {
		r.Far = appendPlaces(r.Far, unheld)
	} else { // the simulator counts it as within reach, since it cannot tell where it is
		r.Near = appendPlaces(r.Near, unheld)
		r.Unheld = max(unheld.Units, 0)
	}
	taken := place{"taken for spends", "their clients have not been told, and after a crash may never be", amount(t.Slack-t.Depositing) - r.Existed}
	if t.Unanswered > 0 {
		taken.Name = "taken for spends, or lost with deposits"
	}
	r.Open = appendPlaces(nil, taken, place{Name: "being deposited", Units: amount(t.Depositing)})
	return r
}

// obstacle says what keeps a holder's budget from a replica.
func obstacle(t *truth, replica, holder int) string {
	switch {
	case t.Replicas[holder].Crashed:
		return "down"
	case t.Replicas[holder].Paused:
		return "paused"
	case t.Replicas[replica].Crashed:
		return ""
	case slices.ContainsFunc(t.Groups, func(group []int) bool { return slices.Contains(group, replica) != slices.Contains(group, holder) }):
		return "across the partition"
	}
	return "no working route"
}

// largest puts the largest places first, and makes one of those past maxPlaces.
func largest(places []place) []place {
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(b.Units, a.Units) })
	if len(places) <= maxPlaces+1 {
		return places
	}
	rest := place{Name: figures.Count(int64(len(places)-maxPlaces), "other replica")}
	for _, p := range places[maxPlaces:] {
		rest.Units += p.Units
	}
	return append(places[:maxPlaces], rest)
}

func appendPlaces(places []place, more ...place) []place {
	return append(places, slices.DeleteFunc(more, func(p place) bool { return p.Units == 0 })...)
}
