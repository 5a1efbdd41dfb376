package sim

import (
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// recount keeps each request's fate from the events alone, and asks the nodes for the rest.
type recount struct {
	requests map[node.Op]node.Request
	outcomes map[node.Op]node.Outcome // Unknown while pending, too
	// What each identity said last.
	balances map[node.Identity]int64
	accounts map[node.Identity][]node.Account
}

func (r *recount) observe(e *Event) {
	switch e.Kind {
	case EventRequest:
		r.requests[e.Request.Op], r.outcomes[e.Request.Op] = e.Request, node.Unknown
	case EventAnswer:
		r.outcomes[e.Request.Op] = e.Outcome
	case EventBalance:
		r.balances[e.Identity] = e.Amount
	case EventAccounts:
		r.accounts[e.Identity] = append([]node.Account(nil), e.Accounts...)
	}
}

func (r *recount) units(kind node.Type, outcome node.Outcome) (units int64) {
	for op, request := range r.requests {
		if request.Type == kind && r.outcomes[op] == outcome {
			units += request.Amount
		}
	}
	return units
}

// verdicts computes from scratch whether floor, rights and total-avail hold, and compares the sums with the ledger's.
func (r *recount) verdicts(t *testing.T, w *world) (floor, rights, total bool) {
	var spendable, held, inTransit int64
	for i := range w.fleet.hosts {
		if h := &w.fleet.hosts[i]; h.node != nil {
			spendable += max(h.node.Balance(), 0)
			r.balances[h.page.Identity()] = h.node.Balance()
			if h.accountant != nil {
				r.accounts[h.page.Identity()] = h.accountant.AppendAccounts(nil)
			}
		}
	}
	transit := map[[2]node.Identity]int64{}
	for id, balance := range r.balances {
		held += balance
		for _, account := range r.accounts[id] {
			transit[[2]node.Identity{id, account.Peer}] += account.Sent
			transit[[2]node.Identity{account.Peer, id}] -= account.Received
		}
	}
	total = true
	for _, units := range transit {
		inTransit, total = inTransit+units, total && units >= 0
	}
	served, deposited := r.units(node.Spend, node.Served), r.units(node.Deposit, node.Served)
	doubtful := r.units(node.Deposit, node.Unknown)
	l := w.ledger.Sums()
	if got, want := [...]int64{l.Served, l.Deposited, l.Spendable, l.Held, l.InTransit},
		[...]int64{served, deposited + doubtful, spendable, held, inTransit}; got != want {
		t.Fatalf("%s, seed %d, step %d: the ledger has %v, and a recount %v", w.run.sc.Design.Name, w.run.seed, w.run.step, got, want)
	}
	exact := l.Budgets + deposited - served
	total = total && exact-r.units(node.Spend, node.Unknown) <= held+inTransit && held+inTransit <= exact+doubtful
	return w.run.sc.Initial+deposited+doubtful-served >= w.run.sc.Floor, served+spendable <= l.Budgets+deposited+doubtful, total || !w.ledger.HasAccounts()
}

func checkIslandBudgets(t *testing.T, w *world) {
	h := &w.fleet.hosts[int(w.run.step)%len(w.fleet.hosts)]
	outOfReach := func() int64 { return w.ledger.OutOfReach(h.page, w.fleet.islands()) }
	kept := outOfReach()
	w.fleet.reachChanged()
	if outOfReach() != kept {
		t.Fatalf("%s, seed %d, step %d: %d is out of reach, and by a recount %d", w.run.sc.Design.Name, w.run.seed, w.run.step, kept, outOfReach())
	}
}

type invariantSet struct{ floor, rights, totalAvail bool }

func TestIncrementalChecksMatchAFullRecount(t *testing.T) {
	var caught invariantSet
	for _, entry := range designs.All() {
		for seed := range uint64(60) {
			world := Swarm(seed)
			if entry.Name == designs.Server { // which needs a mesh
				world = SwarmFor(entry.Design)(seed)
				// A recount asks each process, and one on an old or damaged disk does not know what its identity holds.
				world.Faults.RollbackEvery, world.Faults.CorruptEvery = 0, 0
				world.Script = slices.DeleteFunc(world.Script, func(step scenario.Step) bool { return step.Unannounced })
			}
			s, err := newStage(entry.Enter(world, seed), entry.Design)
			if err != nil {
				t.Fatal(err)
			}
			r := recount{map[node.Op]node.Request{}, map[node.Op]node.Outcome{}, map[node.Identity]int64{}, map[node.Identity][]node.Account{}}
			w := newWorld(s, Options{Seed: seed, Observe: r.observe, MaxEvents: 5000}) // a recount grows with the run
			for w.begin(); !w.run.over; w.advance() {
				floor, rights, total := r.verdicts(t, w)
				broken := invariantSet{broke(w.run.violations, Floor), broke(w.run.violations, Rights), broke(w.run.violations, TotalAvail)}
				if !floor && !broken.floor || !rights && !broken.rights || !total && !broken.totalAvail ||
					entry.Safe && broken != (invariantSet{}) {
					t.Fatalf("%s, seed %d, step %d: %+v, but a recount says %v %v %v", entry.Name, seed, w.run.step, broken, floor, rights, total)
				}
				checkIslandBudgets(t, w)
				caught = invariantSet{caught.floor || !floor, caught.rights || !rights, caught.totalAvail || !total}
			}
		}
	}
	if caught != (invariantSet{true, true, true}) {
		t.Errorf("the recount saw only %+v fail", caught)
	}
}
