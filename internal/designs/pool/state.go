package pool

import (
	"cmp"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// State is the pool. The same commands in the same order always leave the same state.
type State struct {
	// Left is what can still be spent or drawn. It is never below zero.
	Left     int64
	accounts []account // by replica
}

// account is what the pool remembers of the latest identity of a replica.
type account struct {
	identity node.Identity
	oldest   node.Op // nobody waits for those below it
	// decisions are in order of op. They include refusals, or a copy of a refused spend
	// could be served after a deposit.
	decisions             []decision
	drawn, returned, held int64
}

type decision struct {
	op      node.Op
	outcome node.Outcome
}

// NewState returns a pool of all the first budgets, less the part of each that lease
// returns. That may be nil.
func NewState(budgets []int64, lease func(budget int64) int64) *State {
	s := &State{accounts: make([]account, len(budgets))}
	for replica, budget := range budgets {
		a := &s.accounts[replica]
		a.identity = node.Identity(replica)
		if lease != nil {
			a.held = lease(budget)
		}
		s.Left += budget - a.held
	}
	return s
}

// Code implements [varint.Message].
func (s *State) Code(c *varint.Coder) {
	varint.Number(c, &s.Left)
	varint.List(c, &s.accounts, func(a *account) {
		varint.Number(c, &a.identity)
		varint.Number(c, &a.oldest)
		varint.Numbers(c, &a.drawn, &a.returned, &a.held)
		varint.List(c, &a.decisions, func(d *decision) {
			varint.Number(c, &d.op)
			varint.Number(c, &d.outcome)
		})
	})
}

// Clone returns a copy that shares nothing.
func (s *State) Clone() *State { return Decode[State](Encode(s)) }

func (s *State) accountOf(id node.Identity) *account { return &s.accounts[int(id)%len(s.accounts)] }

func (a *account) find(op node.Op) (int, bool) {
	return slices.BinarySearchFunc(a.decisions, op, func(d decision, op node.Op) int { return cmp.Compare(d.op, op) })
}

// Recall returns the verdict on a command that would change nothing: one that has been
// decided, or is so old that its decision may have been forgotten.
func (s *State) Recall(m Command) (v Verdict, settled bool) {
	v = Verdict{Kind: m.Kind, Origin: m.Origin, Op: m.Op, Outcome: node.Unknown}
	a := s.accountOf(m.Origin)
	if m.Origin != a.identity {
		return v, m.Origin < a.identity
	}
	i, decided := a.find(m.Op)
	if decided {
		v.Outcome = a.decisions[i].outcome
	}
	return v, decided || m.Op < a.oldest
}

// Apply carries out a command.
func (s *State) Apply(m Command) Verdict {
	v, settled := s.Recall(m)
	if settled {
		return v
	}
	a := s.accountOf(m.Origin)
	if m.Origin != a.identity {
		*a = account{identity: m.Origin}
	}
	v.Outcome = node.Served
	switch {
	case m.Kind == Trade:
		s.trade(a, m.Terms)
		v.Elsewhere = s.leased() - a.held
		v.Drawn = a.drawn
		v.Left = s.Left
		return v
	case m.Kind == Deposit:
		s.Left += m.Amount
	case m.Amount <= s.Left:
		s.Left -= m.Amount
	default:
		v.Outcome = node.Refused
	}
	a.oldest = max(a.oldest, m.Oldest)
	forgotten, _ := a.find(a.oldest)
	a.decisions = a.decisions[forgotten:]
	i, _ := a.find(m.Op)
	a.decisions = slices.Insert(a.decisions, i, decision{m.Op, v.Outcome})
	return v
}

// trade gives a reserve at most half of what is left, so that leases shrink as the pool does.
func (s *State) trade(a *account, t Terms) {
	back := max(t.Returned-a.returned, 0)
	s.Left += back
	a.returned += back
	if t.Least-a.drawn <= s.Left {
		needed := min(max(t.Need-a.drawn, 0), s.Left)
		units := needed + min(max(t.Want-a.drawn-needed, 0), (s.Left-needed)/2)
		s.Left -= units
		a.drawn += units
	}
	a.held = t.Undrawn + a.drawn
}

func (s *State) leased() (units int64) {
	for i := range s.accounts {
		units += s.accounts[i].held
	}
	return units
}
