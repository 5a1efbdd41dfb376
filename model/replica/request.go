package replica

import (
	"errors"
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/wire"
	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/model/node"
)

// The replica's words for a refusal.
const (
	reasonUnreachable  = "unreachable"  // no surplus lies on links that it still trusts
	reasonDeadline     = "deadline"     // budget was on its way, but not in time
	reasonInsufficient = "insufficient" // it holds too little, and may not ask for more
	reasonScarce       = "scarce"       // what is left is about to be spent by others
	reasonOverflow     = "overflow"
	reasonInvalid      = "invalid"
	reasonHalted       = "halted"
	reasonConflict     = "conflict"  // its op is that of another request
	reasonForgotten    = "forgotten" // with an unknown outcome: it may have been served long ago
)

var errNoLink = errors.New("no link leads to the receiver")

func (r *replica) handleRequest(request *node.Request, wall time.Duration) {
	if r.halted != nil {
		r.turnAway(request.Op)
		return
	}
	r.line.reconsider()
	if handled := r.handleRepeat(request); handled {
		return
	}
	switch request.Type {
	case node.Spend:
		r.handleSpend(request, wall)
	case node.Deposit:
		r.conclude(request, r.deposit(request.Amount))
	case node.Grant:
		r.conclude(request, r.grantTo(request.To, request.Amount))
	default:
		r.refuse(request.Op, reasonInvalid)
	}
}

// handleRepeat deals with a request if its op has come before, and reports whether it has.
// One that is still waiting gets a single answer, when it ends.
func (r *replica) handleRepeat(request *node.Request) bool {
	if earlier := r.line.find(request.Op); earlier != nil {
		if request.Type != node.Spend || request.Amount != earlier.amount {
			// A refusal could be taken for the answer to the first, which may yet be served.
			r.out.Answers = append(r.out.Answers, node.Answer{Op: request.Op, Outcome: node.Unknown, Reason: reasonConflict})
		}
		return true
	}
	if !r.Retries {
		return false
	}
	answer, known := r.file.served.recall(request)
	if known {
		r.out.Answers = append(r.out.Answers, answer)
	}
	return known
}

// handleSpend serves a spend, refuses it, or puts it in the line.
func (r *replica) handleSpend(request *node.Request, wall time.Duration) {
	amount := request.Amount
	if amount <= 0 {
		r.refuse(request.Op, reasonInvalid)
		return
	}
	if r.moving.mover != nil {
		r.observe(amount)
	}
	admitted := r.rationing == nil || r.rationing.admit(amount)
	switch {
	case !admitted && !request.Insists:
		r.refuseSpend(request, reasonScarce)
	case amount <= r.Balance() && !r.line.reserved, !r.policy.Wait:
		r.conclude(request, r.spend(amount))
	case r.poll.rulesOut(amount + min(r.line.spendUnits, math.MaxInt64-amount)):
		r.poll.renewIfDue()
		r.refuseSpend(request, reasonUnreachable)
	default:
		if queued := r.line.enqueue(request, wall); !queued {
			r.refuseSpend(request, reasonOverflow)
		}
	}
}

// conclude answers a request by the result of the change that it asked for.
func (r *replica) conclude(request *node.Request, err error) {
	switch op := request.Op; {
	case err == nil:
		if r.Retries {
			r.file.addServed(request)
			r.listDebit(request)
		}
		r.noteAnswer(request, true)
		r.out.Answers = append(r.out.Answers, node.Answer{Op: op, Outcome: node.Served})
	case errors.Is(err, model.ErrInsufficient):
		r.refuseSpend(request, reasonInsufficient)
	case errors.Is(err, model.ErrOverflow):
		r.refuse(op, reasonOverflow)
	case errors.Is(err, errNoLink):
		r.refuse(op, reasonUnreachable)
	default:
		r.refuse(op, reasonInvalid)
	}
}

// ListsDebits implements [node.Debtor].
func (*replica) ListsDebits() bool { return true }

func (r *replica) listDebit(request *node.Request) {
	if request.Type == node.Spend {
		r.out.Debits = append(r.out.Debits, node.Debit{Op: request.Op})
	}
}

func (r *replica) noteAnswer(request *node.Request, served bool) {
	if r.rationing != nil && request.Type == node.Spend {
		r.rationing.noteAnswer(request.Amount, served)
	}
}

func (r *replica) refuse(op node.Op, reason string) {
	r.out.Answers = append(r.out.Answers, node.Answer{Op: op, Outcome: node.Refused, Reason: reason})
}

// refuseSpend also says whether the counter is sold out.
func (r *replica) refuseSpend(request *node.Request, reason string) {
	r.noteAnswer(request, false)
	soldOut := request.Type == node.Spend && !r.scope.mayHold(request.Amount)
	r.out.Answers = append(r.out.Answers, node.Answer{Op: request.Op, Outcome: node.Refused, Reason: reason, SoldOut: soldOut})
}

func (r *replica) spend(amount int64) error {
	verdict, err := r.books.state.TrySpend(amount)
	if err != nil {
		return err
	}
	if verdict.NeedsRebalance() {
		return model.ErrInsufficient
	}
	r.changed(model.Spent, amount)
	return nil
}

func (r *replica) deposit(amount int64) error {
	if err := r.books.state.Deposit(amount); err != nil {
		return err
	}
	r.changed(model.Deposited, amount)
	if r.rationing != nil {
		r.rationing.shareDeposit(amount)
	}
	return nil
}

// grantTo gives budget that nobody asked for. If the receiver is not a
// neighbour, gossip must carry the total to it.
func (r *replica) grantTo(replica int, amount int64) error {
	if uint(replica) >= uint(len(r.Budgets)) {
		return model.ErrIdentity
	}
	if l := r.linkTo(replica); l != nil {
		return r.transfer(l, amount, wire.AtOnce)
	}
	if id, reached := r.scope.farIdentity(replica); reached {
		return r.grant(id, amount)
	}
	return errNoLink
}

// transfer grants to a neighbour, and tells it in this step.
func (r *replica) transfer(l *link, amount int64, reply wire.Urgency) error {
	if err := r.grantOn(l, amount); err != nil {
		return err
	}
	r.send(l, reply)
	return nil
}

// grantOn grants to a neighbour, which hears of it with the link's next message.
func (r *replica) grantOn(l *link, amount int64) error {
	if err := r.grant(l.peer.ID, amount); err != nil {
		return err
	}
	l.totals.lastGrant = r.lastSeq
	return nil
}

func (r *replica) grant(to model.ID, amount int64) error {
	if r.isLeaving(to) {
		return errNoLink
	}
	if err := r.books.state.Grant(to, amount); err != nil {
		return err
	}
	r.changed(model.Column(to), amount)
	return nil
}

// changed stores a cell of the replica's own row, and makes it news.
func (r *replica) changed(column model.Column, rise int64) {
	r.books.mark += uint64(rise)
	r.enter(r.books.state.Cell(r.session.ID, column))
	r.postOwn()
	r.planSoon()
}

// enter puts a cell in the books, and keeps the totals of its link in step with them.
func (r *replica) enter(cell model.Cell) {
	account := r.books.enter(cell)
	if account != nil {
		if l := r.linkTo(r.Replica(account.Peer)); l != nil && l.peer.ID == model.ID(account.Peer) {
			l.totals.sent, l.totals.received = account.Sent, account.Received
		}
	}
}
