package sim

import (
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/model/node"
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
	for i := range w.hosts {
		if h := &w.hosts[i]; h.node != nil {
			spendable += max(h.node.Balance(), 0)
			if r.balances[h.holder.identity] = h.node.Balance(); h.accountant != nil {
				r.accounts[h.holder.identity] = h.accountant.AppendAccounts(nil)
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
	l := &w.ledger
	if got, want := [...]int64{l.served, l.deposited, l.spendable, l.held, l.inTransit},
		[...]int64{served, deposited + doubtful, spendable, held, inTransit}; got != want {
		t.Fatalf("%s, seed %d, step %d: the ledger has %v, and a recount %v", w.sc.Design.Name, w.Seed, w.step, got, want)
	}
	exact := l.budgets + deposited - served
	total = total && exact-r.units(node.Spend, node.Unknown) <= held+inTransit && held+inTransit <= exact+doubtful
	return w.sc.Initial+deposited+doubtful-served >= w.sc.Floor, served+spendable <= l.budgets+deposited+doubtful, total || l.noAccountant
}

func checkIslandBudgets(t *testing.T, w *world) {
	h := &w.hosts[int(w.step)%len(w.hosts)]
	kept := w.outOfReach(h)
	if w.network.changed(); w.outOfReach(h) != kept {
		t.Fatalf("%s, seed %d, step %d: %d is out of reach, and by a recount %d", w.sc.Design.Name, w.Seed, w.step, kept, w.outOfReach(h))
	}
}

func TestIncrementalChecksMatchAFullRecount(t *testing.T) {
	var caught invariantSet
	for _, entry := range designs.All() {
		for seed := range uint64(60) {
			s, err := newStage(entry.Enter(Swarm(seed), seed), entry.Design)
			if err != nil {
				t.Fatal(err)
			}
			r := recount{map[node.Op]node.Request{}, map[node.Op]node.Outcome{}, map[node.Identity]int64{}, map[node.Identity][]node.Account{}}
			w := newWorld(s, Options{Seed: seed, Observe: r.observe, MaxEvents: 5000}) // a recount grows with the run
			for w.begin(); !w.over; w.advance() {
				floor, rights, total := r.verdicts(t, w)
				if !floor && !w.broken.floor || !rights && !w.broken.rights || !total && !w.broken.totalAvail ||
					entry.Safe && w.broken != (invariantSet{}) {
					t.Fatalf("%s, seed %d, step %d: %+v, but a recount says %v %v %v", entry.Name, seed, w.step, w.broken, floor, rights, total)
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
