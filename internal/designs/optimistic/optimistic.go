// Package optimistic is the rival that never waits: each replica checks a spend
// against its own view of the whole counter, serves it, and gossips later. Every
// view stays at or above the floor until news comes, while the counter is already
// oversold; the overdraft shows only on merging, as a balance below zero.
//
// In all else it takes care: it stores before it tells, counts no retry twice, and
// its views converge.
package optimistic

import (
	"maps"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/diskcheck"
	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// Design is the optimistic counter as a [node.Design].
func Design(config *node.Config) (func() node.Node, error) {
	if _, err := policy.NameOf(config.Policy); err != nil { // none has any effect, but a slip is still one
		return nil, err
	}
	var slack int64
	mesh := true
	for i, budget := range config.Budgets {
		slack += budget
		mesh = mesh && len(config.Links[i]) == len(config.Budgets)-1
	}
	return func() node.Node {
		return &replica{Config: config, mesh: mesh, left: slack, rows: map[node.Identity]row{}, newest: map[int]node.Identity{}}
	}, nil
}

type replica struct {
	varint.Codec[message, *message]
	*node.Config
	mesh bool // every replica has a link to every other

	self   node.Identity
	boot   uint64
	rows   map[node.Identity]row
	newest map[int]node.Identity // of each replica that has had several identities
	left   int64                 // above the floor, by this view
	served []node.Op             // that may come again

	journal journal.Writer
	gate    node.Gate
	gossip
	diskcheck.Check

	// The current step.
	now time.Duration
	out *node.Effects
}

// row is the totals of one identity. Only it raises them, and views merge by max.
type row struct {
	owner            node.Identity
	spent, deposited int64
}

// A file is the identity and its count of starts, and then entries of this many
// numbers: a row, and an op that it served or 0.
const entryLength = 4

func (r *replica) Balance() int64 { return r.left }

// AppendView says that every replica could spend all that this one sees.
func (r *replica) AppendView(view []node.Holding) []node.Holding {
	for replica := range r.Budgets {
		view = append(view, node.Holding{Identity: node.Identity(replica), Balance: r.left})
	}
	return view
}

func (r *replica) Step(in *node.Input, out *node.Effects) {
	if r.Stops(r.Config, in, out) {
		r.left = 0
		return
	}
	r.now = in.Now
	r.out = out
	switch in.Kind {
	case node.Start:
		r.start(in)
	case node.Requested:
		out.Answers = append(out.Answers, r.handle(in.Request))
	case node.Received:
		r.receive(in.From, in.Message.(*message))
	case node.TimerFired:
		r.wake(time.Duration(in.Timer))
	}
	r.store()
	r.gate.Pass(in, out)
}

func (r *replica) start(in *node.Input) {
	r.self = in.Identity
	r.boot = 1
	records, _ := journal.Read(in.Disk)
	values := slices.Concat(records...)
	if len(values) > 0 && node.Identity(values[0]) == r.self {
		r.boot = values[1] + 1
	}
	r.openLinks()
	r.merge(row{owner: r.self})
	// A restored file holds facts too, whichever identity wrote it.
	for entry := range slices.Chunk(values[min(2, len(values)):], entryLength) {
		r.merge(row{node.Identity(entry[0]), int64(entry[1]), int64(entry[2])})
		if entry[3] != 0 && r.boot > 1 {
			r.served = append(r.served, node.Op(entry[3]))
		}
	}
}

func (r *replica) handle(request node.Request) node.Answer {
	r.served = slices.DeleteFunc(r.served, func(op node.Op) bool { return op < request.Oldest })
	own := r.rows[r.self]
	switch {
	case slices.Contains(r.served, request.Op):
	case request.Type == node.Grant:
		return node.Answer{Op: request.Op, Outcome: node.Refused, Reason: "unsupported"}
	case request.Type == node.Deposit:
		own.deposited += request.Amount
	case r.left < 0:
		return node.Answer{Op: request.Op, Outcome: node.Refused, Reason: "overdrawn", SoldOut: true}
	case r.left < request.Amount:
		return node.Answer{Op: request.Op, Outcome: node.Refused, Reason: "insufficient", SoldOut: true}
	default:
		own.spent += request.Amount
		if r.Retries {
			r.out.Debits = append(r.out.Debits, node.Debit{Op: request.Op})
		}
	}
	r.merge(own)
	if r.Retries {
		r.served = append(r.served, request.Op)
		r.put(own, request.Op)
	}
	return node.Answer{Op: request.Op, Outcome: node.Served}
}

// ListsDebits implements [node.Debtor].
func (*replica) ListsDebits() bool { return true }

// merge takes in a row, and if that changes the view, stores it and makes it news.
func (r *replica) merge(heard row) {
	old, known := r.rows[heard.owner]
	merged := row{heard.owner, max(old.spent, heard.spent), max(old.deposited, heard.deposited)}
	if known && merged == old {
		return
	}
	r.rows[merged.owner] = merged
	r.left += (merged.deposited - old.deposited) - (merged.spent - old.spent)
	r.put(merged, 0)
	r.noteIdentity(merged.owner)
	r.post(merged.owner)
}

func (r *replica) put(totals row, served node.Op) {
	r.journal.Put(uint64(totals.owner), uint64(totals.spent), uint64(totals.deposited), uint64(served))
}

func (r *replica) store() {
	if !r.journal.NeedsSnapshot() {
		r.journal.Append(r.out)
		return
	}
	r.journal.Discard()
	r.journal.Put(uint64(r.self), r.boot)
	for _, owner := range slices.Sorted(maps.Keys(r.rows)) {
		r.put(r.rows[owner], 0)
	}
	for _, op := range r.served {
		r.put(r.rows[r.self], op)
	}
	r.journal.Replace(r.out)
}
