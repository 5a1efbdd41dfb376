package ledger

import (
	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/model/node"
)

// Page is what an identity last said that it holds. A crash leaves it as it
// was: whatever the disk lost had not been revealed, or a check will show it.
//
// A page is heeded while its process runs and is believed. Only then is its balance spendable,
// and only then may anything be entered on it. Only a [Ledger] changes a page.
type Page struct {
	balance  int64
	identity node.Identity
	replica  int

	heeded  bool
	running bool // it has a process, which may be paused or halted
	halted  bool // its last process did
	lost    bool // its replica is, for good

	successor *Page
	accounts  Accounts
	spare     Accounts // the memory for the next ones
}

// Identity returns whose page it is.
func (p *Page) Identity() node.Identity { return p.identity }

// Replica returns the replica that has or had the identity.
func (p *Page) Replica() int { return p.replica }

// Balance returns what the identity said that it could spend.
func (p *Page) Balance() int64 { return p.balance }

// Heeded reports that the identity has a process whose word the ledger takes.
func (p *Page) Heeded() bool { return p.heeded }

// Halted reports that the identity's last process halted.
func (p *Page) Halted() bool { return p.halted }

// Lost reports that the replica is gone for good, under this identity.
func (p *Page) Lost() bool { return p.lost }

// Replaced reports that the replica has a later identity.
func (p *Page) Replaced() bool { return p.successor != nil }

// dead reports an identity that will never spend again. One that never existed is not dead.
func (p *Page) dead() bool { return p != nil && (p.successor != nil || p.halted || p.lost) }

// Replicas returns their number.
func (l *Ledger) Replicas() int { return len(l.firsts) }

// Current returns the page of a replica's latest identity.
func (l *Ledger) Current(replica int) *Page {
	p := &l.firsts[replica]
	for p.successor != nil {
		p = p.successor
	}
	return p
}

// PageOf returns nil for an identity that never existed.
func (l *Ledger) PageOf(id node.Identity) *Page {
	if uint(id) < uint(len(l.firsts)) {
		return &l.firsts[id]
	}
	if id < 0 {
		return nil
	}
	p := &l.firsts[identity.Replica(id, len(l.firsts))]
	for p != nil && p.identity != id {
		p = p.successor
	}
	return p
}

// Start enters a new process, which is heeded. keepsAccounts says whether it reports what it moves.
func (l *Ledger) Start(p *Page, keepsAccounts bool) {
	p.running = true
	l.noAccounts = l.noAccounts || !keepsAccounts
	l.Heed(p)
}

// Stop enters the end of a process.
func (l *Ledger) Stop(p *Page) {
	p.running = false
	l.Ignore(p)
}

// Heed begins to take the word of a running process that was ignored.
func (l *Ledger) Heed(p *Page) {
	p.heeded = true
	p.halted = false
	l.spendable += max(p.balance, 0)
}

// Ignore leaves a page as it is, and no longer counts its balance as spendable.
func (l *Ledger) Ignore(p *Page) {
	if p.heeded {
		p.heeded = false
		l.spendable -= max(p.balance, 0)
	}
}

// Halt enters that a process has halted. What it held is stranded.
func (l *Ledger) Halt(p *Page) {
	p.halted = true
	l.Ignore(p)
}

// Lose ends a replica that is down for good. Its identity is dead, and has no successor.
func (l *Ledger) Lose(p *Page) {
	p.lost = true
	l.anyLost = true
}

// AnyLost reports that a replica is lost, so that faults never wholly end.
func (l *Ledger) AnyLost() bool { return l.anyLost }

// Replace gives a replica that is down a new identity, and returns its empty page.
func (l *Ledger) Replace(p *Page) *Page {
	p.successor = &Page{identity: identity.Next(p.identity, len(l.firsts)), replica: p.replica}
	l.successors = append(l.successors, p.successor)
	return p.successor
}

// maxBalance is far above any budget, and keeps the sums of a design that
// fabricates without bound from overflowing.
const maxBalance = 1 << 56

// EnterBalance takes what a process says that it could spend.
func (l *Ledger) EnterBalance(p *Page, balance int64) {
	balance = min(max(balance, -maxBalance), maxBalance)
	l.changed = true
	l.spendable += max(balance, 0) - max(p.balance, 0)
	l.held += balance - p.balance
	l.islands.add(p.replica, balance-p.balance)
	p.balance = balance
}
