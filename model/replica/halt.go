package replica

import (
	"errors"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// A replica halts with an error that wraps one of these, or [model.ErrRolledBack].
// docs/internals/hosting.md says what to do about each.
var (
	// ErrDamaged means that the file holds what neither a replica nor a crash would leave.
	ErrDamaged = journal.ErrDamaged
	// ErrForeign means that the file is that of another replica or another counter.
	ErrForeign = errors.New("the file is not this replica's")
)

var (
	errOldDisk  = fmt.Errorf("%w, so its file was restored, copied or lost", model.ErrRolledBack)
	errTwin     = fmt.Errorf("%w: another process has run under this identity, so its file was copied, restored or lost", model.ErrRolledBack)
	errReplaced = fmt.Errorf("%w: a later identity has taken its place", model.ErrRolledBack)
)

// haltReasons are those that a file records, by their place here.
var haltReasons = []error{errOldDisk, errTwin, errReplaced}

// acquaintance is what a link keeps so that its peer can find that its disk is old.
type acquaintance struct {
	heard wire.Heard // what the peer is told of itself
	met   wire.Seq   // when either side was last found to have restarted
}

// outdatedBy returns why a message shows that this process is not the only heir of all
// that its identity has done, or nil. Nothing leaves a process before its boot and its
// changes are durable, so a peer can know of none that a sound disk lacks.
func (r *replica) outdatedBy(m *wire.Message) error {
	switch heard := &m.Heard; {
	case m.To.ID < r.session.ID:
	case m.To.ID > r.session.ID:
		return errReplaced
	case heard.EarlierMark > r.books.firstMark, m.To.Boot < r.session.Boot && heard.Mark > r.books.firstMark:
		return errOldDisk
	case m.To.Boot > r.session.Boot:
		return errTwin
	case m.To.Boot == r.session.Boot && heard.Born != 0 && (heard.Born != r.born || m.Ack > r.lastSeq || heard.Mark > r.books.mark):
		return errTwin
	}
	return nil
}

// halt stops the replica for good: what it would spend now may already have been spent.
func (r *replica) halt(why error) {
	r.halted = why
	r.books.balance = 0
	if r.file != nil {
		r.file.writeHalt(why, r.out)
	}
	for r.line.spends.Len() > 0 {
		r.turnAway(r.line.dequeue().Op)
	}
}

// turnAway answers for a halted replica. It cannot say that a request took no effect
// if that may be a retry, since it cannot trust its list of those that did.
func (r *replica) turnAway(op node.Op) {
	outcome := node.Refused
	if r.Retries {
		outcome = node.Unknown
	}
	r.out.Answers = append(r.out.Answers, node.Answer{Op: op, Outcome: outcome, Reason: reasonHalted})
}

// withhold takes back what waited for the disk when the replica halted. Its changes are
// in a file that no longer counts.
func withhold(out *node.Effects) {
	out.Sends = out.Sends[:0]
	for i := range out.Answers {
		if answer := &out.Answers[i]; answer.Outcome == node.Served {
			answer.Outcome = node.Unknown
			answer.Reason = reasonHalted
		}
	}
}

// Halted implements [node.Halter].
func (r *replica) Halted() error { return r.halted }
