package replica

import (
	"errors"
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
	reasonOverflow     = "overflow"
	reasonInvalid      = "invalid"
	reasonHalted       = "halted"
)

var errNoLink = errors.New("no link leads to the receiver")

func (r *replica) handleRequest(request *node.Request, wall time.Duration) {
	r.waiting.reconsider()
	switch {
	case r.halted:
		r.refuse(request.Op, reasonHalted)
	case r.Retries && r.books.wasServed(request):
		r.out.Answers = append(r.out.Answers, node.Answer{Op: request.Op, Outcome: node.Served})
	case request.Type == node.Deposit:
		r.conclude(request.Op, r.deposit(request.Amount))
	case request.Type == node.Grant:
		r.conclude(request.Op, r.grantTo(request.To, request.Amount))
	default:
		r.handleSpend(request, wall)
	}
}

func (r *replica) handleSpend(request *node.Request, wall time.Duration) {
	if r.moving.mover != nil && request.Amount > 0 {
		r.observe(request.Amount)
	}
	switch covered := request.Amount <= r.Balance(); {
	case covered && !r.waiting.reserved, request.Amount <= 0, !r.policy.Wait:
		r.conclude(request.Op, r.spend(request.Amount))
	case !covered && r.fetcher.isHopeless(request.Amount):
		r.refuse(request.Op, reasonUnreachable)
	case !r.waiting.enqueue(request, wall):
		r.refuse(request.Op, reasonOverflow)
	}
}

// conclude answers a request by the result of the change that it asked for.
func (r *replica) conclude(op node.Op, err error) {
	switch {
	case err == nil:
		if r.Retries {
			r.books.markServed(op)
		}
		r.out.Answers = append(r.out.Answers, node.Answer{Op: op, Outcome: node.Served})
	case errors.Is(err, model.ErrInsufficient):
		r.refuse(op, reasonInsufficient)
	case errors.Is(err, model.ErrOverflow):
		r.refuse(op, reasonOverflow)
	case errors.Is(err, errNoLink):
		r.refuse(op, reasonUnreachable)
	default:
		r.refuse(op, reasonInvalid)
	}
}

func (r *replica) refuse(op node.Op, reason string) {
	r.out.Answers = append(r.out.Answers, node.Answer{Op: op, Outcome: node.Refused, Reason: reason})
}

func (r *replica) spend(amount int64) error {
	verdict, err := r.books.state.TrySpend(amount)
	if err != nil {
		return err
	}
	if verdict.NeedsRebalance() {
		return model.ErrInsufficient
	}
	r.changed(model.Spent)
	return nil
}

func (r *replica) deposit(amount int64) error {
	if err := r.books.state.Deposit(amount); err != nil {
		return err
	}
	r.changed(model.Deposited)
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

func (r *replica) transfer(l *link, amount int64, reply wire.Urgency) error {
	if err := r.grant(l.peer.ID, amount); err != nil {
		return err
	}
	l.granted = r.lastSeq
	r.send(l, reply)
	return nil
}

func (r *replica) grant(to model.ID, amount int64) error {
	if err := r.books.state.Grant(to, amount); err != nil {
		return err
	}
	r.changed(model.Column(to))
	return nil
}

// changed stores a cell of the replica's own row, and makes it news.
func (r *replica) changed(column model.Column) {
	r.enter(r.books.state.Cell(r.session.ID, column))
	r.postOwn()
	r.stir()
}

// enter puts a cell in the books, and keeps the totals of its link in step with them.
func (r *replica) enter(cell model.Cell) {
	if account := r.books.enter(cell); account != nil {
		if l := r.linkTo(r.Replica(account.Peer)); l != nil && l.peer.ID == model.ID(account.Peer) {
			l.sent, l.received = account.Sent, account.Received
		}
	}
}
