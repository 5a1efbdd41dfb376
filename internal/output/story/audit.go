package story

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/mirror"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// audit keeps books on each identity, to find whose are wrong.
type audit struct {
	sc          *scenario.Scenario
	mirror      *mirror.Mirror
	books       []*book // in order of birth
	current     []*book // by replica
	hasAccounts bool
	begun       bool // a request or a message has reached some replica
	// moved is by how much the last event changed the totals of each account.
	moved []node.Account
	// repeats holds the duplicated messages that are on their way, and whether one copy has arrived.
	repeats  map[int64]bool
	repeatAt int64 // the last step in which a second copy arrived
	// transfers holds the last sendings of transfers, by any replica.
	transfers []transfer
	post      post
}

type transfer struct {
	stamp
	to int
}

// lastTransfers is how many sendings are searched for concurrent ones.
const lastTransfers = 32

func newAudit(sc *scenario.Scenario) *audit {
	a := &audit{sc: sc, mirror: mirror.New(sc), repeats: map[int64]bool{}, repeatAt: -1}
	for i, replica := range sc.Replicas {
		a.books = append(a.books, &book{Page: a.mirror.Replicas[i].Page, replica: i, budget: replica.Budget, ownWritten: replica.Budget})
	}
	a.current = slices.Clone(a.books)
	return a
}

func (a *audit) observe(e *sim.Event, at stamp) {
	b := a.current[e.Replica]
	a.moved = a.moved[:0]
	if !a.begun && (e.Kind == sim.EventRequest || e.Kind == sim.EventDeliver) {
		a.begin()
	}
	before := b.Balance
	a.mirror.Observe(e)
	switch e.Kind {
	case sim.EventRequest, sim.EventRetry, sim.EventAnswer:
		b.noteRequest(e, at)
	case sim.EventBalance:
		if b.Balance != before {
			b.noteBalance(before, at, a.post.moved(e.Replica, e.Step))
		}
		if !a.hasAccounts {
			b.checkRestart(e.Step)
		}
	case sim.EventAccounts:
		a.setAccounts(b, e, at)
		b.checkRestart(e.Step)
	case sim.EventDamage:
		b.lied = true
	case sim.EventRestart:
		a.restart(b, e, at)
	case sim.EventSend, sim.EventDuplicate, sim.EventDeliver, sim.EventDrop:
		a.follow(e, at)
	}
	a.followDisk(b, e, at)
}

// begin takes the first balances for the budgets if they only share the same sum out otherwise, as under a leader.
func (a *audit) begin() {
	var excess int64
	for _, b := range a.books {
		excess += b.Balance - b.budget
	}
	for _, b := range a.books {
		if excess == 0 {
			b.budget = b.Balance
		}
	}
	a.begun = true
}

func (a *audit) restart(b *book, e *sim.Event, at stamp) {
	r := &restart{step: e.Step, excess: max(b.excess(), 0), writes: []stamp{b.debit, at}, crash: b.crash}
	if !b.debit.isConcurrentWith(at) {
		r.writes[0] = b.serving
	}
	if e.Identity != b.Identity {
		r.replaced = b
		r.excess = 0
		b = &book{Page: a.mirror.Replicas[e.Replica].Page, replica: e.Replica}
		a.books = append(a.books, b)
		a.current[e.Replica] = b
	}
	b.restart = r
}

func (a *audit) follow(e *sim.Event, at stamp) {
	switch arrived, repeated := a.repeats[e.Msg]; {
	case e.Kind == sim.EventSend && e.Class == node.Transfer:
		a.transfers = append(a.transfers[max(len(a.transfers)-lastTransfers+1, 0):], transfer{at, e.Peer})
	case e.Kind == sim.EventDuplicate:
		a.repeats[e.Msg] = false
	case e.Kind == sim.EventDrop:
		delete(a.repeats, e.Msg)
	case arrived:
		delete(a.repeats, e.Msg)
		a.repeatAt = e.Step
	case repeated:
		a.repeats[e.Msg] = true
	}
	if at.sending != nil {
		keepLast(&a.post.deliveries, lastDeliveries, &delivery{e.Msg, e.Replica, e.Peer, *at.sending, at})
	}
	if receiver := a.current[e.Peer]; e.Kind == sim.EventDeliver && e.Class == node.Transfer {
		receiver.lender = nil
		if receiver.waiting > 0 {
			receiver.lender = a.current[e.Replica]
		}
	}
}

func (a *audit) setAccounts(b *book, e *sim.Event, at stamp) {
	a.hasAccounts = true
	totals := make(map[node.Identity]node.Account, len(e.Accounts))
	for _, account := range e.Accounts {
		totals[account.Peer] = account
	}
	for _, d := range b.dealings {
		a.setAccount(b, d, totals[d.Peer], e.Step, at)
		delete(totals, d.Peer)
	}
	for _, account := range e.Accounts {
		if _, isNew := totals[account.Peer]; isNew {
			b.dealings = append(b.dealings, &dealing{Account: node.Account{Peer: account.Peer}})
			a.setAccount(b, b.dealings[len(b.dealings)-1], account, e.Step, at)
		}
	}
}

func (a *audit) setAccount(b *book, d *dealing, now node.Account, step int64, at stamp) {
	moved := node.Account{Peer: d.Peer, Sent: now.Sent - d.Sent, Received: now.Received - d.Received}
	switch {
	case moved.Sent > 0:
		d.gave = at
		if !b.restartsIn(step) {
			b.undurable.unwritten = &at
		}
	case moved.Sent < 0 && b.restartsIn(step):
		d.forgotten -= moved.Sent
		d.lost = d.gave
		d.forgot = at
		d.forgotGiving = b.crash
	case moved.Sent < 0:
		d.takenBack -= moved.Sent
		d.tookBack = at
	}
	if moved.Received > 0 {
		d.received = at
		d.arrival = a.post.moved(b.replica, step)
		if step == a.repeatAt {
			d.receivedTwice += moved.Received
		}
	} else if moved.Received < 0 && b.restartsIn(step) {
		d.forgotTakingIn = b.crash
	}
	d.Sent, d.Received = now.Sent, now.Received
	a.moved = append(a.moved, moved)
}

func (a *audit) name(b *book) string { return sim.IdentityName(a.sc, b.Identity) }
