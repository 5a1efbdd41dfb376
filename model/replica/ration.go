package replica

import (
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// rationing is the hook behind [Policy.Ration], and all that the rest of the replica knows
// of it. It is nil under any other policy. It moves budget only by ordinary grants, and so has no
// say in safety: a reader of the protocol can skip it, and the files ration_*.go that implement it.
type rationing interface {
	// admit is told of each spend, and reports whether it may go on to be served or to wait.
	admit(amount int64) bool
	// noteAnswer is told how a spend has ended.
	noteAnswer(amount int64, served bool)
	// shareDeposit is told of a deposit that was made here.
	shareDeposit(amount int64)
	// isScarce reports that nearly all budget is about to be spent where it lies.
	isScarce() bool

	// tell returns what a link's next message says, and hear takes in what its newest said.
	tell(l *link) wire.Supply
	hear(l *link, supply wire.Supply)
	// noteRecovery is told that a link works again, and forget that a link's peer has restarted.
	noteRecovery()
	forget(l *link)
	// wake is called whenever the replica's timer rings.
	wake()
}
