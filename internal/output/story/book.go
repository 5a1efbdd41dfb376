package story

import (
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// book is what one identity has been given, and what it has done with that.
type book struct {
	identity                           node.Identity
	replica                            int
	budget, deposited, served, balance int64
	lied                               bool // its disk has
	running                            bool
	dealings                           []*dealing // in order of first sight
	waiting                            int        // spends
	lender                             *book      // who last sent it a transfer while a spend was waiting
	// When its balance last fell, and when it last served a spend.
	debit, serving stamp
	// restart is its last one, and relapse the last that left it claiming more than before.
	restart, relapse *restart
	undurable        undurable
	ownWritten       int64     // what own was at its last write, or restart
	crash            *crash    // its last
	gainedBy         *delivery // the last that raised its balance
}

type restart struct {
	step int64
	// replaced is the identity that it ended, if the disk was restored or wiped.
	replaced *book
	// excess is how far the claim went beyond what was given, before the restart.
	excess int64
	// writes holds the last write of the old process, and the restart.
	writes []stamp
	crash  *crash
}

// dealing is one side of an account.
type dealing struct {
	node.Account
	takenBack, forgotten, receivedTwice int64
	// When it last did each. lost is the sending that it last forgot.
	gave, received, tookBack, forgot, lost stamp
	// arrival is the message in which it last received, if it was one.
	arrival *delivery
	// The last crashes after which it had forgotten each.
	forgotGiving, forgotTakingIn *crash
}

// enter counts a deposit from when it is asked for, as the invariants do.
func (b *book) enter(e *sim.Event, at stamp) {
	switch amount := e.Request.Amount; {
	case e.Request.Type == node.Deposit && e.Kind == sim.EventRequest:
		b.deposited += amount
	case e.Request.Type == node.Deposit && e.Kind == sim.EventAnswer && e.Outcome == node.Refused:
		b.deposited -= amount
	case e.Request.Type != node.Spend:
	case e.Kind != sim.EventAnswer:
		b.waiting++
	default:
		if b.waiting--; e.Outcome == node.Served {
			b.served, b.serving = b.served+amount, at
		}
	}
}

// setBalance takes the message that has just come, if one has.
func (b *book) setBalance(balance int64, at stamp, heard *delivery) {
	if balance > b.balance && heard != nil {
		b.gainedBy = heard
	} else if balance < b.balance {
		if b.debit = at; !b.restartsIn(at.step) {
			b.undurable.unwritten = &at
		}
	}
	b.balance = balance
}

func (b *book) restartsIn(step int64) bool { return b.restart != nil && b.restart.step == step }

func (b *book) checkRestart(step int64) {
	if !b.restartsIn(step) {
		return
	}
	if b.ownWritten = b.own(); b.excess() > b.restart.excess {
		b.relapse = b.restart
	}
}

func (b *book) dealingWith(peer node.Identity) *dealing {
	if i := slices.IndexFunc(b.dealings, func(d *dealing) bool { return d.Peer == peer }); i >= 0 {
		return b.dealings[i]
	}
	return &dealing{}
}

// claimed is what the identity has served and still says that it holds.
func (b *book) claimed() int64 { return b.served + b.balance }

// own is its balance, leaving aside what it has sent and received.
func (b *book) own() int64 { return b.balance - b.given() + b.budget + b.deposited }

func (b *book) excess() int64 { return b.claimed() - b.given() }

// given is what has come to the identity, by its own accounts.
func (b *book) given() int64 {
	given := b.budget + b.deposited
	for _, d := range b.dealings {
		given += d.Received - d.Sent
	}
	return given
}
