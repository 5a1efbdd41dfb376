package pool

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/internal/designs/diskcheck"
	"github.com/escrowsim/escrowsim/internal/designs/relay"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// Process is a [node.Node] that is made of a front and, at some replicas, a keeper.
type Process[T any, N relay.Body[T]] struct {
	varint.Codec[relay.Packet[message[T, N], *message[T, N]], *relay.Packet[message[T, N], *message[T, N]]]
	diskcheck.Check
	group     *Group
	newFront  func(Desk) Front
	newKeeper func(node.Identity, *Clock, Post[N]) Keeper[N]

	here            int
	front           Front
	keeper          Keeper[N] // or nil
	courier         courier
	router          *relay.Router[message[T, N], *message[T, N]]
	file            file
	gate            node.Gate
	clock           Clock
	written, synced int64

	// The current step.
	out       *node.Effects
	hasSynced bool
	toSelf    fifo.Queue[*message[T, N]]
	replies   []reply
}

// reply gathers the verdicts of one step for one replica.
type reply struct {
	to       int
	verdicts []Verdict
}

// NewProcess returns a process that has not started. newKeeper is called only at the group's
// keepers, and returns nil for an identity that must not be one.
func NewProcess[T any, N relay.Body[T]](g *Group, newFront func(Desk) Front, newKeeper func(node.Identity, *Clock, Post[N]) Keeper[N]) *Process[T, N] {
	return &Process[T, N]{group: g, newFront: newFront, newKeeper: newKeeper}
}

// Step implements [node.Node].
func (p *Process[T, N]) Step(in *node.Input, out *node.Effects) {
	if p.Stops(p.group.Config, in, out) {
		return
	}
	p.out = out
	p.hasSynced = in.Kind == node.WritesSynced
	p.clock.begin(in)
	if in.Kind == node.Start {
		p.start(in)
	}
	p.router.Begin(in.Now, out)
	switch {
	case in.Kind == node.Requested && in.Request.Type == node.Grant:
		p.answer(node.Answer{Op: in.Request.Op, Outcome: node.Refused, Reason: "unsupported"})
	case in.Kind == node.Requested:
		p.front.Request(in.Request)
	case in.Kind == node.Received:
		if from, m := p.router.Receive(in.From, in.Message.(*relay.Packet[message[T, N], *message[T, N]])); m != nil {
			p.receive(from, m)
		}
	case in.Kind == node.WritesSynced:
		p.synced = in.Synced
	}
	for p.advance(); p.toSelf.Len() > 0; p.advance() {
		p.receive(p.here, p.toSelf.Pop())
	}
	p.clock.end(out)
	p.file.store(out)
	p.written += int64(len(out.Writes))
	p.gate.Pass(in, out)
}

func (p *Process[T, N]) start(in *node.Input) {
	g := p.group
	p.here = g.Replica(in.Identity)
	p.router = relay.NewRouter[message[T, N]](g.Map, p.here, in.Wall)
	p.front = p.newFront(Desk{g, &p.clock, in.Identity, g.Usual(p.here, g.Keepers[0]) == nil, p.submit, p.answer, p.Debit})
	p.courier = courier{Group: g, clock: &p.clock, wire: p, front: p.front, leader: -1, doubtAt: Never}
	p.courier.follow(g.Keepers[0])
	p.file = file{self: in.Identity, parts: []Stored{p.front}}
	if slices.Contains(g.Keepers, p.here) {
		p.keeper = p.newKeeper(in.Identity, &p.clock, p)
	}
	if p.keeper != nil {
		p.file.parts = append(p.file.parts, p.keeper)
	}
	p.file.load(in.Disk)
	if p.keeper != nil {
		p.keeper.Start()
	}
}

func (p *Process[T, N]) submit(m Command, sent bool) {
	m.Origin = p.file.self
	p.courier.submit(m, sent)
}

func (p *Process[T, N]) answer(a node.Answer) { p.out.Answers = append(p.out.Answers, a) }

// Debit implements [Post].
func (p *Process[T, N]) Debit(debit node.Debit) {
	if p.group.Retries {
		p.out.Debits = append(p.out.Debits, debit)
	}
}

// ListsDebits implements [node.Debtor].
func (*Process[T, N]) ListsDebits() bool { return true }

func (p *Process[T, N]) receive(from int, m *message[T, N]) {
	switch {
	case m.purpose == decided:
		p.courier.hearLeader(from, m.verdicts, p.file.self)
	case m.purpose == notLeading:
		p.courier.hearNotLeading(from)
	case m.purpose == forward:
		if p.keeper == nil || !p.keeper.Decide(m.commands) {
			p.Decline(from)
		}
	case p.keeper == nil:
	case m.purpose == seek:
		p.keeper.Sought(from, m.commands)
	default:
		p.keeper.Hear(from, m.note)
	}
}

func (p *Process[T, N]) advance() {
	p.courier.advance() // first, so that the front hears of what is given up
	p.front.Advance()
	p.courier.advance()
	if p.keeper != nil {
		p.keeper.Advance()
	}
	for _, r := range p.replies {
		p.send(p.router.Reply, r.to, &message[T, N]{purpose: decided, verdicts: r.verdicts})
	}
	p.replies = p.replies[:0]
}

// Balance implements [node.Node].
func (p *Process[T, N]) Balance() (units int64) {
	if p.front != nil { // it has not halted
		units = p.front.Balance()
	}
	if p.keeper != nil {
		units += p.keeper.Balance()
	}
	return units
}

// Leads implements [node.Leader].
func (p *Process[T, N]) Leads() bool { return p.keeper != nil && p.Halted() == nil && p.keeper.Leads() }

// Claims implements [node.Claimer].
func (*Process[T, N]) Claims() node.Claims { return node.Quiet | node.DetectsDamage }

// AppendView implements [node.Viewer]. No replica keeps track of another's balance.
func (*Process[T, N]) AppendView(view []node.Holding) []node.Holding { return view }

// TakesRepeats implements [node.Repeater]: the pool decides each op once.
func (*Process[T, N]) TakesRepeats() {}
