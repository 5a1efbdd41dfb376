// Package reservation is escrow with mutable balances and two-phase transfers.
//
// A donor sets an amount aside under a new serial number, stores that, and offers
// it until it hears the receiver's decision. The receiver decides once for each
// serial, and stores that before it tells. When the donor has waited too long it
// asks to cancel instead, and the receiver's decision still settles it: so the
// amount never belongs to both. The price is that it stays set aside for as long
// as the receiver cannot be reached.
package reservation

import (
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/diskcheck"
	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// OnTimeout is what a donor does about an offer that gets no answer.
type OnTimeout uint8

// The choices. TakeBack is unsafe: the answer may be all that was lost.
const (
	AwaitCancel OnTimeout = iota
	TakeBack
)

// Design returns the reservation design.
func Design(onTimeout OnTimeout) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		borrows, err := policy.Borrows(config.Policy)
		if err != nil {
			return nil, err
		}
		return func() node.Node { return &replica{Config: config, onTimeout: onTimeout, borrows: borrows} }, nil
	}
}

const never = time.Duration(math.MaxInt64)

type replica struct {
	varint.Codec[message, *message]
	*node.Config
	onTimeout OnTimeout
	borrows   bool

	books
	diskcheck.Check
	journal journal.Writer
	gate    node.Gate
	links   []link
	search  search
	timerAt time.Duration

	// The current step.
	now     time.Duration
	out     *node.Effects
	changed bool
}

// link is what a process knows of a neighbour. None of it is on disk.
type link struct {
	replica   int
	peer      node.Identity // the newest that it has heard of
	roundTrip time.Duration
	wanted    want
	// Of the open reservation.
	tries             int
	resendAt, backoff time.Duration
}

func (*replica) Claims() node.Claims { return node.Quiet | node.DetectsDamage }

func (r *replica) Step(in *node.Input, out *node.Effects) {
	if r.Stops(r.Config, in, out) {
		return
	}
	r.now = in.Now
	r.out = out
	r.changed = false
	switch in.Kind {
	case node.Start:
		r.start(in)
	case node.Requested:
		r.handle(&in.Request, in.Wall)
	case node.Received:
		r.receive(r.linkTo(in.From), in.Message.(*message))
	case node.TimerFired:
		if time.Duration(in.Timer) == r.timerAt {
			r.timerAt = never
		}
	}
	if in.Kind != node.WritesSynced {
		// Offers that time out may free budget, and serving may open new ones.
		r.followOffers()
		if due := min(r.serve(), r.followOffers()); due < r.timerAt {
			r.timerAt = due
			out.Timers = append(out.Timers, node.Timer{ID: uint64(due), After: due - r.now})
		}
	}
	if r.changed {
		r.store(&r.journal, out)
	}
	r.gate.Pass(in, out)
}

func (r *replica) start(in *node.Input) {
	r.timerAt = never
	if !r.load(in.Disk, in.Identity) {
		r.books = books{self: in.Identity}
		if int(r.self) < len(r.Budgets) {
			r.balance = r.Budgets[r.self]
		}
	}
	for _, l := range r.Links[r.Replica(r.self)] {
		roundTrip := l.There + l.Back + 2*(r.Jitter+r.DiskSync) + time.Millisecond
		r.links = append(r.links, link{replica: l.Peer, peer: node.Identity(l.Peer), roundTrip: roundTrip})
	}
	for _, a := range r.accounts {
		r.linkTo(r.Replica(a.Peer)).peer = a.Peer // in order, so the newest comes last
	}
}

func (r *replica) linkTo(replica int) *link {
	if i, found := r.FindLink(r.Replica(r.self), replica); found {
		return &r.links[i]
	}
	return nil
}

func (r *replica) handle(request *node.Request, wall time.Duration) {
	r.served = slices.DeleteFunc(r.served, func(op node.Op) bool { return op < request.Oldest })
	switch l := r.linkTo(request.To); {
	case slices.Contains(r.served, request.Op):
		r.out.Answers = append(r.out.Answers, node.Answer{Op: request.Op, Outcome: node.Served})
	case request.Type == node.Deposit:
		r.apply(request.Op, request.Amount)
	case request.Amount > r.balance && request.Type == node.Spend && r.borrows && len(r.links) > 0:
		r.search.enqueue(spend{op: request.Op, amount: request.Amount, wall: wall, arrived: r.now})
	case request.Amount > r.balance:
		r.refuse(request.Op, "insufficient")
	case request.Type == node.Spend:
		r.apply(request.Op, -request.Amount)
	case l == nil || r.account(l.peer).open > 0:
		r.refuse(request.Op, "unreachable")
	default:
		r.reserve(l, request.Amount)
		r.apply(request.Op, 0)
	}
}

// apply serves a request, which changes the balance by amount.
func (r *replica) apply(op node.Op, amount int64) {
	r.balance += amount
	r.changed = true
	if r.Retries {
		r.served = append(r.served, op)
		if amount < 0 {
			r.out.Debits = append(r.out.Debits, node.Debit{Op: op})
		}
	}
	r.out.Answers = append(r.out.Answers, node.Answer{Op: op, Outcome: node.Served})
}

// ListsDebits implements [node.Debtor].
func (*replica) ListsDebits() bool { return true }

func (r *replica) refuse(op node.Op, reason string) {
	r.out.Answers = append(r.out.Answers, node.Answer{Op: op, Outcome: node.Refused, Reason: reason})
}
