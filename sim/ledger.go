package sim

import (
	"sort"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// ledger is the simulator's own account of what clients asked and were told,
// beside what nodes say that they hold. It is kept as running sums, so that
// checking costs the same whatever the size of the cluster.
type ledger struct {
	budgets int64 // Σ of the first budgets

	served    int64 // units of the spends that were served
	probed    int64 // the part of those that probes took
	deposited int64 // units of the deposits that were not refused
	// A pending or unanswered request has taken effect once or not at all.
	pending, unanswered doubt
	pendingCount        int
	unansweredAmounts   amounts

	holders      []holder  // the first identities
	successors   []*holder // the later ones, in order of birth
	spendable    int64     // Σ of the balances of running processes, where above zero
	held         int64     // Σ of the balances of all identities
	inTransit    int64     // Σ sent − Σ received
	transfers    int64     // how often an account has changed
	lowest       int64     // the least that change() has been
	noAccountant bool      // some node does not say what it has moved
	pool         *pool     // nil unless the design has one
	anyLost      bool      // so faults never wholly end
	changed      bool      // a sum has, since it was last checked
}

// doubt is the units of requests whose effect is not known.
type doubt struct{ spends, deposits int64 }

func (d *doubt) add(r *request, sign int64) {
	switch r.Type {
	case node.Spend:
		d.spends += sign * r.Amount
	case node.Deposit:
		d.deposits += sign * r.Amount
	}
}

// holder is what an identity last said that it holds. A crash leaves it as it
// was: whatever the disk lost had not been revealed, or a check will show it.
type holder struct {
	identity  node.Identity
	successor *holder
	halted    bool // its last process did
	lost      bool // its replica is, for good
	balance   int64
	accounts  []node.Account
	spare     []node.Account
}

func (l *ledger) init(sc *scenario.Scenario) {
	l.holders = make([]holder, len(sc.Replicas))
	for i, replica := range sc.Replicas {
		l.holders[i] = holder{identity: node.Identity(i), balance: replica.Budget}
		l.budgets += replica.Budget
	}
	l.held = l.budgets
}

func (l *ledger) open(r *request) {
	l.changed = true
	l.pendingCount++
	l.pending.add(r, +1)
	if r.Type == node.Deposit {
		l.deposited += r.Amount
	}
}

func (l *ledger) close(r *request, outcome node.Outcome) {
	l.changed = true
	l.pendingCount--
	l.pending.add(r, -1)
	switch {
	case outcome == node.Unknown:
		l.unanswered.add(r, +1)
		l.unansweredAmounts.add(r)
	case outcome == node.Served && r.Type == node.Spend:
		if l.served += r.Amount; r.probe {
			l.probed += r.Amount
		}
	case outcome == node.Refused && r.Type == node.Deposit:
		l.deposited -= r.Amount
	}
	l.lowest = min(l.lowest, l.change())
}

// change returns by how much clients have changed the value.
func (l *ledger) change() int64 { return l.deposited - l.served + l.probed }

// reopen makes an unanswered request pending again.
func (l *ledger) reopen(r *request) {
	l.changed = true
	l.pendingCount++
	l.pending.add(r, +1)
	l.unanswered.add(r, -1)
	l.unansweredAmounts.remove(r)
}

// confirmed returns the budget that exists if no request in doubt has taken effect.
func (l *ledger) confirmed() int64 {
	return l.budgets + l.deposited - l.pending.deposits - l.unanswered.deposits - l.served
}

func (l *ledger) noteStart(h *host) {
	l.spendable, h.ignored = l.spendable+max(h.holder.balance, 0), false
	l.noAccountant = l.noAccountant || h.accountant == nil
}

// ignore leaves an identity's page as it is, and no longer counts its balance as spendable.
func (l *ledger) ignore(h *host) {
	if !h.ignored {
		l.spendable, h.ignored = l.spendable-max(h.holder.balance, 0), true
	}
}

// dead reports an identity that will never spend again. One that never existed is not dead.
func (h *holder) dead() bool { return h != nil && (h.successor != nil || h.halted || h.lost) }

// succeed gives a replica that is down a new identity.
func (l *ledger) succeed(h *host, replicas int) {
	h.holder.successor = &holder{identity: identity.Next(h.holder.identity, replicas)}
	h.holder = h.holder.successor
	l.successors = append(l.successors, h.holder)
}

// holderOf returns nil for an identity that never existed.
func (l *ledger) holderOf(id node.Identity) *holder {
	if uint(id) < uint(len(l.holders)) {
		return &l.holders[id]
	}
	if id < 0 {
		return nil
	}
	h := &l.holders[identity.Replica(id, len(l.holders))]
	for h != nil && h.identity != id {
		h = h.successor
	}
	return h
}

func (h *holder) account(peer node.Identity) node.Account {
	if h == nil {
		return node.Account{}
	}
	i := sort.Search(len(h.accounts), func(i int) bool { return h.accounts[i].Peer >= peer })
	if i < len(h.accounts) && h.accounts[i].Peer == peer {
		return h.accounts[i]
	}
	return node.Account{}
}

// maxBalance is far above any budget, and keeps the sums of a design that
// fabricates without bound from overflowing.
const maxBalance = 1 << 56

func (w *world) enterBalance(h *host, balance int64) {
	l := &w.ledger
	balance = min(max(balance, -maxBalance), maxBalance)
	l.spendable += max(balance, 0) - max(h.holder.balance, 0)
	l.held, l.changed = l.held+balance-h.holder.balance, true
	w.enterOnIsland(h.replica, balance-h.holder.balance)
	h.holder.balance = balance
	if w.Observe != nil {
		w.emitAt(h, Event{Kind: EventBalance, Amount: balance})
	}
}

// enterAccounts takes a node's accounts anew, and checks those that have changed.
func (w *world) enterAccounts(h *host) {
	holder, old := h.holder, h.holder.accounts
	w.inNode = true
	holder.accounts, holder.spare = h.accountant.AppendAccounts(holder.spare[:0]), old
	w.inNode = false
	if w.Observe != nil {
		w.emitAt(h, Event{Kind: EventAccounts, Accounts: holder.accounts})
	}

	var gave, took bool
	for fresh := holder.accounts; len(fresh) > 0 || len(old) > 0; {
		// An account that one list lacks is zero there.
		var was, is node.Account
		switch {
		case len(old) == 0 || len(fresh) > 0 && fresh[0].Peer < old[0].Peer:
			was.Peer, is, fresh = fresh[0].Peer, fresh[0], fresh[1:]
		case len(fresh) == 0 || old[0].Peer < fresh[0].Peer:
			is.Peer, was, old = old[0].Peer, old[0], old[1:]
		default:
			is, was, fresh, old = fresh[0], old[0], fresh[1:], old[1:]
		}
		if len(fresh) > 0 && fresh[0].Peer <= is.Peer {
			w.breach("the accounts of %s are not in order of peer", w.name(h.replica))
		}
		if is != was {
			units := (is.Sent - was.Sent) - (is.Received - was.Received)
			w.ledger.inTransit, w.ledger.changed = w.ledger.inTransit+units, true
			w.ledger.transfers++
			w.enterTransitOnIsland(h.replica, is.Peer, units)
			gave, took = gave || is.Sent > was.Sent, took || is.Received > was.Received
			w.checkTransit(holder, is)
			if is.Sent > was.Sent && w.input.Kind != node.Start {
				w.noticeTotal(was.Sent, is.Sent)
				w.checkReceiver(h, is.Peer, is.Sent-was.Sent)
			}
		}
	}

	switch {
	case w.input.Kind == node.Start:
	case gave:
		w.noticeGrant(holder, took)
		w.aim(h, scenario.AfterStore, scenario.BeforeSend, scenario.AfterSend)
	case took:
		w.aim(h, scenario.AfterStore)
	}
}

// stranded returns what dead identities hold, and what is in transit to or from them,
// with the pool if it is dead. Where balances overlap, what the living can spend is not stranded.
func (l *ledger) stranded() (units int64) {
	beyondReach := l.budgets + l.deposited - l.served
	count := func(h *holder) {
		if h.dead() {
			units += h.balance
		} else {
			beyondReach = max(beyondReach-max(h.balance, 0), 0)
		}
		for _, account := range h.accounts {
			if peer := l.holderOf(account.Peer); h.dead() || peer.dead() {
				units += account.Sent - peer.account(h.identity).Received
			}
		}
	}
	for i := range l.holders {
		count(&l.holders[i])
	}
	for _, h := range l.successors {
		count(h)
	}
	if l.poolIsDead() {
		units += l.pooled()
	}
	return max(min(units, beyondReach), 0)
}

func (h *holder) latest() *holder {
	for h.successor != nil {
		h = h.successor
	}
	return h
}
