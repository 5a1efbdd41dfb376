package story

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/mirror"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

// book is what one identity has been given, and what it has done with that.
type book struct {
	*mirror.Page
	replica  int
	budget   int64
	lied     bool       // its disk has
	dealings []*dealing // in order of first sight
	waiting  int        // spends
	lender   *book      // who last sent it a transfer while a spend was waiting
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

func (b *book) noteRequest(e *sim.Event, at stamp) {
	if e.Request.Type != node.Spend {
		return
	}
	if e.Kind != sim.EventAnswer {
		b.waiting++
		return
	}
	b.waiting--
	if e.Outcome == node.Served {
		b.serving = at
	}
}

// noteBalance takes the balance before a change, and the message that has just come, if one has.
func (b *book) noteBalance(before int64, at stamp, heard *delivery) {
	if b.Balance > before && heard != nil {
		b.gainedBy = heard
	} else if b.Balance < before {
		b.debit = at
		if !b.restartsIn(at.step) {
			b.undurable.unwritten = &at
		}
	}
}

func (b *book) restartsIn(step int64) bool { return b.restart != nil && b.restart.step == step }

func (b *book) checkRestart(step int64) {
	if !b.restartsIn(step) {
		return
	}
	b.ownWritten = b.own()
	if b.excess() > b.restart.excess {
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
func (b *book) claimed() int64 { return b.Served + b.Balance }

// own is its balance, leaving aside what it has sent and received.
func (b *book) own() int64 { return b.Balance - b.given() + b.budget + b.Deposited }

func (b *book) excess() int64 { return b.claimed() - b.given() }

// given is what has come to the identity, by its own accounts.
func (b *book) given() int64 {
	given := b.budget + b.Deposited
	for _, d := range b.dealings {
		given += d.Received - d.Sent
	}
	return given
}
