// Package naive is the design that comes to mind first, and is wrong. A replica
// that is short reads its neighbours' budgets, writes one back lower, and counts
// the difference as its own once that write is acknowledged. Two borrowers can
// both read before either writes, and no merge of their writes undoes that.
//
// In all else it takes care: it stores before it tells, and ignores duplicates
// and retries.
package naive

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/model/node"
)

// Design returns the naive design with one way to merge.
func Design(merge Merge) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		borrows, err := policy.Borrows(config.Policy)
		if err != nil {
			return nil, err
		}
		return func() node.Node { return &replica{config: config, merge: merge, borrows: borrows} }, nil
	}
}

type replica struct {
	config  *node.Config
	merge   Merge
	borrows bool

	self    node.Identity
	budget  budget
	served  []node.Op // that may come again
	waiting []*borrow // in order of op
	gate    node.Gate

	// The current step.
	wall    time.Duration
	out     *node.Effects
	changed bool
}

// borrow is a spend that waits for budget.
type borrow struct {
	op            node.Op
	amount, short int64
	taken         map[int]int64 // by donor that was read: what is yet to be acknowledged
	open          int           // reads and writes without an answer
}

// disk is the whole file.
type disk struct {
	Identity node.Identity
	Budget   budget
	Served   []node.Op
}

func (r *replica) Balance() int64 { return r.budget.Value }

func (r *replica) Step(in *node.Input, out *node.Effects) {
	r.wall = in.Wall
	r.out = out
	r.changed = false
	switch in.Kind {
	case node.Start:
		r.start(in)
	case node.Requested:
		r.handle(in.Request)
	case node.Received:
		r.receive(in.From, in.Message.(message))
	case node.TimerFired:
		r.end(node.Op(in.Timer), "deadline")
	}
	if r.changed {
		if data, err := json.Marshal(disk{r.self, r.budget, r.served}); err == nil {
			out.Writes = append(out.Writes, node.Write{Data: data, Replace: true})
		}
	}
	r.gate.Pass(in, out)
}

func (r *replica) start(in *node.Input) {
	r.self = in.Identity
	var saved disk
	if json.Unmarshal(in.Disk, &saved) == nil && saved.Identity == r.self {
		r.budget, r.served = saved.Budget, saved.Served
	} else if int(r.self) < len(r.config.Budgets) {
		r.budget = budget{Value: r.config.Budgets[r.self], Wall: -1}
	}
}

func (r *replica) add(amount int64) {
	r.budget = r.merge.write(r.budget, r.budget.Value+amount, r.self, r.wall)
	r.changed = true
}

func (r *replica) handle(request node.Request) {
	links := r.config.Links[r.config.Replica(r.self)]
	r.served = slices.DeleteFunc(r.served, func(op node.Op) bool { return op < request.Oldest })
	switch {
	case slices.Contains(r.served, request.Op):
		r.serve(request.Op, 0)
	case request.Type == node.Grant:
		r.refuse(request.Op, "unsupported")
	case request.Type == node.Deposit:
		r.serve(request.Op, request.Amount)
	case request.Amount <= r.budget.Value || !r.borrows || len(links) == 0:
		r.spend(request.Op, request.Amount, "insufficient")
	default:
		i, _ := r.find(request.Op)
		r.waiting = slices.Insert(r.waiting, i, &borrow{
			op: request.Op, amount: request.Amount, short: request.Amount - r.budget.Value, taken: map[int]int64{}, open: len(links),
		})
		r.out.Timers = append(r.out.Timers, node.Timer{ID: uint64(request.Op), After: r.config.Timeout})
		for _, link := range links {
			r.send(link.Peer, message{Kind: read, Op: request.Op})
		}
	}
}

func (r *replica) receive(from int, m message) {
	switch m.Kind {
	case read:
		r.send(from, message{wasRead, m.Op, r.budget})
	case write:
		r.budget = r.merge.merge(r.budget, m.Budget)
		r.changed = true
		r.send(from, message{wasWritten, m.Op, r.budget})
	default:
		if i, found := r.find(m.Op); found {
			r.proceed(r.waiting[i], from, m)
		}
	}
}

func (r *replica) proceed(b *borrow, donor int, m message) {
	switch taken, known := b.taken[donor]; {
	case m.Kind == wasRead && !known:
		taken = min(b.short, m.Budget.Value)
		b.taken[donor] = taken
		b.short -= taken
		if taken > 0 {
			r.send(donor, message{write, b.op, r.merge.write(m.Budget, m.Budget.Value-taken, r.self, r.wall)})
			return
		}
		b.open--
	case m.Kind == wasWritten && taken > 0:
		r.add(taken)
		b.taken[donor] = 0
		b.open--
	}
	if b.open == 0 || b.amount <= r.budget.Value {
		r.end(b.op, "insufficient")
	}
}

// end serves a waiting spend if it can, and else refuses it for the given reason.
func (r *replica) end(op node.Op, reason string) {
	if i, found := r.find(op); found {
		r.spend(op, r.waiting[i].amount, reason)
		r.waiting = slices.Delete(r.waiting, i, i+1)
	}
}

func (r *replica) find(op node.Op) (int, bool) {
	return slices.BinarySearchFunc(r.waiting, op, func(b *borrow, op node.Op) int { return cmp.Compare(b.op, op) })
}

func (r *replica) spend(op node.Op, amount int64, reason string) {
	if amount > r.budget.Value {
		r.refuse(op, reason)
		return
	}
	r.serve(op, -amount)
}

// serve changes the budget by amount, and says so.
func (r *replica) serve(op node.Op, amount int64) {
	r.add(amount)
	if r.config.Retries {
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

func (r *replica) send(to int, m message) {
	r.out.Sends = append(r.out.Sends, node.Send{To: to, Class: m.Kind.class(), Message: m})
}
