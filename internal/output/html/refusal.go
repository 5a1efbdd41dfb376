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
	// Halted says that the replica had, and so was as good as down.
	Halted bool `json:"halted,omitempty"`
	// Near and Far are the places within reach and beyond it. No place is negative.
	Near []place `json:"near,omitempty"`
	Far  []place `json:"far,omitempty"`
	// Unheld is the part of Near that no replica reports.
	Unheld amount `json:"unheld"`
	// Open is what the true value counts above the floor, beside Existed.
	Open []place `json:"open,omitempty"`
	// Excess is what all those places count beyond the true value.
	Excess []place `json:"excess,omitempty"`
}

type place struct {
	Name  string `json:"name"`
	Note  string `json:"note,omitempty"`
	Units amount `json:"units"`
}

// maxPlaces is how many replicas are named on each side.
const maxPlaces = 5

func explainRefusal(sc *scenario.Scenario, t *truth, e *sim.Event) *refusal {
	where, came, here := e.Whereabouts, t.waiting[e.Request.Op], &t.Replicas[e.Replica]
	r := &refusal{
		Cause: e.Cause, Reason: e.Reason, Arrived: came.time, Held: came.held, Halted: here.Halted && !here.Crashed,
		Existed: amount(where.Existed), Least: amount(where.Least),
	}
	near, far := replicaPlaces(sc, t, e)
	// What no identity holds is left over on each side.
	nearTransit := amount(where.Counted-where.OutOfReach) - sumOf(near)
	farTransit := amount(where.OutOfReach-t.Stranded) - sumOf(far)
	overdrawn := slices.DeleteFunc(slices.Concat(near, far), func(p place) bool { return p.Units >= 0 })
	for i, p := range overdrawn {
		overdrawn[i] = place{p.Name, "its balance is below zero", -p.Units}
	}
	r.Near, r.Far, r.Excess = largest(near), largest(far), largest(overdrawn)

	const unsent = "received, but never sent"
	r.put(&r.Near, place{Name: "in transit", Units: nearTransit}, place{unsent, "within its reach", 0})
	r.put(&r.Far, place{Name: "in transit", Units: farTransit}, place{unsent, "out of its reach", 0})
	r.put(&r.Far, place{"stranded", "on a disk that was replaced", amount(t.Stranded)}, place{Name: "overdrawn on a disk that was replaced"})
	if where.PoolInReach {
		r.put(&r.Near, place{Name: "the pool", Units: amount(where.Pool)}, place{})
	} else {
		r.put(&r.Far, place{"the pool", "too few of its keepers are within reach", amount(where.Pool)}, place{})
	}

	unheld := place{"in no balance", "taken for a spend that awaits its answer, on its way unreported, or lost", amount(where.Existed - where.Counted - where.Pool)}
	side := &r.Far
	if !here.Crashed { // the simulator counts it as within reach, since it cannot tell where it is
		side = &r.Near
		r.Unheld = max(unheld.Units, 0)
	}
	twice := place{Name: "counted twice"}
	if -unheld.Units <= amount(t.Depositing) {
		twice.Note = "a deposit that awaits its answer is in a balance already"
	}
	r.put(side, unheld, twice)

	taken := place{"taken for spends", "their clients have not been told, and after a crash may never be", amount(t.Slack-t.Depositing) - r.Existed}
	if t.Unanswered > 0 {
		taken.Name = "taken for spends, or lost with deposits"
	}
	r.put(&r.Open, taken, place{Name: "on an old disk", Note: "it was spent or given away before the disk came back"})
	r.put(&r.Open, place{Name: "being deposited", Units: amount(t.Depositing)}, place{})
	return r
}

// put adds a place to a list. One below zero goes to Excess instead, under the words of its opposite.
func (r *refusal) put(list *[]place, p, opposite place) {
	if p.Units > 0 {
		*list = append(*list, p)
	} else if p.Units < 0 {
		opposite.Units = -p.Units
		r.Excess = append(r.Excess, opposite)
	}
}

// replicaPlaces returns what each replica's identity has, even if it can never spend that.
func replicaPlaces(sc *scenario.Scenario, t *truth, e *sim.Event) (near, far []place) {
	islands := e.Whereabouts.Islands
	for replica, holder := range t.Replicas {
		p := place{Name: sc.Replicas[replica].Name, Units: amount(holder.Balance + holder.Frozen)}
		isNear := islands[replica] == islands[e.Replica]
		switch {
		case holder.Lost:
			p.Note = "lost for good"
		case holder.Frozen != 0:
			p.Note = "halted"
		case !isNear:
			p.Note = obstacle(t, e.Replica, replica)
		}
		if isNear {
			near = append(near, p)
		} else {
			far = append(far, p)
		}
	}
	return near, far
}

func sumOf(places []place) (units amount) {
	for _, p := range places {
		units += p.Units
	}
	return units
}

// obstacle says what keeps a holder's budget from a replica.
func obstacle(t *truth, replica, holder int) string {
	switch {
	case t.Replicas[holder].Crashed:
		return "down"
	case t.Replicas[holder].Paused:
		return "paused"
	case t.Replicas[replica].Down():
		return ""
	case slices.ContainsFunc(t.Groups, func(group []int) bool { return slices.Contains(group, replica) != slices.Contains(group, holder) }):
		return "across the partition"
	}
	return "no working route"
}

// largest returns the places above zero, the largest first, and makes one of those past maxPlaces.
func largest(places []place) []place {
	places = slices.DeleteFunc(places, func(p place) bool { return p.Units <= 0 })
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(b.Units, a.Units) })
	if len(places) <= maxPlaces+1 {
		return places
	}
	rest := place{Name: figures.Count(int64(len(places)-maxPlaces), "other replica"), Units: sumOf(places[maxPlaces:])}
	return append(places[:maxPlaces], rest)
}
