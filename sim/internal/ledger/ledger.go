// Package ledger is the simulator's own account of a run: what clients asked and were told,
// beside what nodes say that they hold. A replica's own sums prove nothing, since they still add
// up after a bug has counted budget twice. So the invariants floor, rights and total-avail are
// checked here.
//
// A ledger is told facts and returns what they broke. It knows nothing of time, links or nodes.
package ledger

import (
	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Ledger keeps running sums, so that a check costs the same whatever the size of the cluster.
// Each is at all times what a recount of the requests and the pages would give, and every
// change of one sets changed.
type Ledger struct {
	sc      *scenario.Scenario
	budgets int64 // Σ of the first budgets, and excused
	excused int64 // what old disks have sold or granted a second time

	// What clients know.
	served    int64 // units of the spends that were served
	probed    int64 // the part of those that probes took
	deposited int64 // units of the deposits that were not refused
	lowest    int64 // the least that change() has been
	// A pending or unanswered request has taken effect once or not at all.
	pending, unanswered doubt
	pendingCount        int
	unansweredAmounts   amounts

	// What nodes say.
	firsts     []Page  // of the first identities
	successors []*Page // of the later ones, in order of birth
	spendable  int64   // Σ of the balances of the pages that are heeded, where above zero
	held       int64   // Σ of the balances of all pages
	inTransit  int64   // Σ sent − Σ received
	transfers  int64   // how often an account has changed
	noAccounts bool    // some budget moves with no account to show it
	anyLost    bool
	pool       *pool // nil unless the design has one
	islands    islandSums

	changed bool // since the last Check
	broken  struct{ floor, rights, total bool }
	moved   Moved // the memory of what EnterAccounts returns
}

// doubt is the units of requests whose effect is not known.
type doubt struct{ spends, deposits int64 }

func (d *doubt) add(kind node.Type, units int64) {
	switch kind {
	case node.Spend:
		d.spends += units
	case node.Deposit:
		d.deposits += units
	}
}

// Init gives each replica a page with its first budget. No process runs yet.
func (l *Ledger) Init(sc *scenario.Scenario) {
	l.sc = sc
	l.firsts = make([]Page, len(sc.Replicas))
	for i, replica := range sc.Replicas {
		l.firsts[i] = Page{identity: node.Identity(i), replica: i, balance: replica.Budget}
		l.budgets += replica.Budget
	}
	l.held = l.budgets
}

// Open enters a request that a client has sent.
func (l *Ledger) Open(r *node.Request) {
	l.changed = true
	l.pendingCount++
	l.pending.add(r.Type, r.Amount)
	if r.Type == node.Deposit {
		l.deposited += r.Amount
	}
}

// Close enters how an open request ended. A probe is a spend that leaves the value alone.
func (l *Ledger) Close(r *node.Request, outcome node.Outcome, probe bool) {
	l.changed = true
	l.pendingCount--
	l.pending.add(r.Type, -r.Amount)
	switch {
	case outcome == node.Unknown:
		l.unanswered.add(r.Type, r.Amount)
		l.unansweredAmounts.add(r)
	case outcome == node.Served && r.Type == node.Spend:
		l.served += r.Amount
		if probe {
			l.probed += r.Amount
		}
	case outcome == node.Refused && r.Type == node.Deposit:
		l.deposited -= r.Amount
	}
	l.lowest = min(l.lowest, l.change())
}

// Reopen makes a request whose outcome was unknown pending again.
func (l *Ledger) Reopen(r *node.Request) {
	l.changed = true
	l.pendingCount++
	l.pending.add(r.Type, r.Amount)
	l.unanswered.add(r.Type, -r.Amount)
	l.unansweredAmounts.remove(r)
}

// change returns by how much clients have changed the value.
func (l *Ledger) change() int64 { return l.deposited - l.served + l.probed }

// Value returns the counter as clients know it, and the lowest that it has been.
func (l *Ledger) Value() (now, lowest int64) {
	return l.sc.Initial + l.change(), l.sc.Initial + l.lowest
}

// Sums is a ledger's running sums, in units.
type Sums struct {
	// Budgets is the first budgets. Deposited is the deposits that were not refused.
	Budgets, Deposited, Served int64
	// Held is the balances of all identities, and Spendable those that could be spent now.
	Held, Spendable, InTransit int64
}

// Sums returns the running sums.
func (l *Ledger) Sums() Sums {
	return Sums{Budgets: l.budgets, Deposited: l.deposited, Served: l.served, Held: l.held, Spendable: l.spendable, InTransit: l.inTransit}
}

// confirmed returns the budget that exists if no request in doubt has taken effect.
func (l *Ledger) confirmed() int64 {
	return l.budgets + l.deposited - l.pending.deposits - l.unanswered.deposits - l.served
}

// Existing returns the budget that is left. Whether an unanswered request took
// effect shows in what the replicas hold. So does a pending spend that has, if
// nodes report what is in transit. Neither shows in a pool.
func (l *Ledger) Existing() int64 {
	confirmed := l.confirmed()
	inDoubt := l.unanswered.spends
	if l.pool != nil {
		inDoubt = 0
	} else if !l.noAccounts {
		inDoubt += l.pending.spends
	}
	return min(max(l.held+l.inTransit, confirmed-inDoubt), confirmed+l.unanswered.deposits)
}

// DepositedEarly returns what balances count beyond Existing for deposits that await their answer.
func (l *Ledger) DepositedEarly() int64 {
	return min(max(l.held+l.inTransit-l.Existing(), 0), l.pending.deposits)
}

// Missing returns the most that spends in doubt can have taken, going by what the replicas hold.
func (l *Ledger) Missing() int64 {
	return max(l.confirmed()+l.unanswered.deposits-l.held-l.inTransit, 0)
}

// Stranded returns what dead identities hold, and what is in transit to or from them,
// with the pool if it is dead. Where balances overlap, what the living can spend is not stranded.
func (l *Ledger) Stranded() (units int64) {
	beyondReach := l.budgets + l.deposited - l.served
	count := func(p *Page) {
		if p.dead() {
			units += p.balance
		} else {
			beyondReach = max(beyondReach-max(p.balance, 0), 0)
		}
		for _, account := range p.accounts {
			if peer := l.PageOf(account.Peer); p.dead() || peer.dead() {
				units += account.Sent - peer.Account(p.identity).Received
			}
		}
	}
	for i := range l.firsts {
		count(&l.firsts[i])
	}
	for _, p := range l.successors {
		count(p)
	}
	if l.poolIsDead() {
		units += l.Pooled()
	}
	return max(min(units, beyondReach), 0)
}

// Name names an identity for people. A replica's number is also its first identity.
func (l *Ledger) Name(id node.Identity) string {
	return identity.Name(id, len(l.firsts), func(replica int) string { return l.sc.Replicas[replica].Name })
}
