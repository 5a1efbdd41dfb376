// Package model holds the escrow counter as data: the bounded counter of Balegas
// et al. (SRDS 2015), after O'Neil's escrow (TODS 1986).
//
// Each identity owns one row of totals that only grow: what it spent, what it
// deposited, and what it granted to each other identity. Views merge cell by
// cell with max, and an identity may spend
//
//	budget + deposited + Σ granted to it − Σ granted by it − spent
//
// Only the owner lowers that sum, so a stale view can only understate it.
//
// The package has no notion of disk or network. A host must make a change
// durable before it reveals it; package replica does so.
package model

import (
	"errors"
	"fmt"
	"math"
)

// ID is an identity. Those from 0 to n−1 hold the n initial budgets; a later one
// starts with none.
type ID int

// MaxID is the highest identity, on every architecture.
const MaxID ID = math.MaxInt32

// The errors that operations wrap. An error leaves the cells unchanged.
var (
	ErrAmount       = errors.New("the amount must be above zero")
	ErrOverflow     = errors.New("the total would overflow")
	ErrInsufficient = errors.New("the replica holds too little")
	ErrIdentity     = errors.New("invalid identity")
	ErrOtherCounter = errors.New("the states began with different budgets")
	// ErrRolledBack means that a peer knows of changes by this identity that the
	// state lacks, so it was restored or cloned and must not spend again.
	// From then on, the state gives this error for every spend, grant and deposit.
	ErrRolledBack = errors.New("a peer has seen more of this replica's row than it has")
)

// EscrowState is one identity's view of the counter. It is not safe for
// concurrent use, and only one live state may exist for each identity.
type EscrowState struct {
	self       ID
	budgets    *Budgets
	rows       rows
	own        *row
	net        int64 // Σ deposited − Σ spent
	rolledBack bool
}

// NewEscrowState returns the first state of identity self. It copies budgets.
func NewEscrowState(self ID, budgets []int64) (*EscrowState, error) {
	shared, err := NewBudgets(budgets)
	if err != nil {
		return nil, err
	}
	return shared.NewState(self, nil)
}

// NewState returns the state of identity self that holds the given cells: none
// for a new identity, or those that it stored, after a restart.
func (b *Budgets) NewState(self ID, stored []Cell) (*EscrowState, error) {
	if !self.valid() {
		return nil, fmt.Errorf("%w: %d", ErrIdentity, self)
	}
	s := &EscrowState{self: self, budgets: b, rows: rows{list: make([]*row, 0, min(len(b.each), 8))}}
	s.own = s.ensure(self)
	for _, cell := range stored {
		if _, err := s.raise(cell, nil); err != nil {
			return nil, err
		}
	}
	if s.own.balance < 0 {
		return nil, fmt.Errorf("the stored cells overdraw identity %d: %w", self, ErrInsufficient)
	}
	return s, nil
}

func (id ID) valid() bool { return 0 <= id && id <= MaxID }

// Self returns the identity that writes this state.
func (s *EscrowState) Self() ID { return s.self }

// Verdict is the result of [EscrowState.TrySpend].
type Verdict struct {
	// Deficit is how much more the replica must hold. It is 0 if the spend was made.
	Deficit int64
}

// NeedsRebalance reports that nothing was spent, for lack of budget.
func (v Verdict) NeedsRebalance() bool { return v.Deficit > 0 }

// TrySpend spends all of amount if the replica holds it, and otherwise nothing.
func (s *EscrowState) TrySpend(amount int64) (Verdict, error) {
	if s.rolledBack {
		return Verdict{}, ErrRolledBack
	}
	if amount <= 0 {
		return Verdict{}, fmt.Errorf("spend %d: %w", amount, ErrAmount)
	}
	if avail := s.own.balance; avail < amount {
		return Verdict{Deficit: amount - avail}, nil
	}
	if amount > s.own.outflowLeft {
		return Verdict{}, fmt.Errorf("spend %d: %w", amount, ErrOverflow)
	}
	s.addSpent(s.own, amount)
	return Verdict{}, nil
}

// Grant moves amount to another identity, which can spend it once it has merged
// this state. A later identity must have been seen in a merge first.
func (s *EscrowState) Grant(to ID, amount int64) error {
	switch {
	case s.rolledBack:
		return ErrRolledBack
	case amount <= 0:
		return fmt.Errorf("grant %d: %w", amount, ErrAmount)
	case to == s.self:
		return fmt.Errorf("grant to oneself: %w", ErrIdentity)
	case !s.budgets.initial(to) && s.rows.find(to) == nil:
		return fmt.Errorf("grant to %d, which was never seen: %w", to, ErrIdentity)
	case amount > s.own.balance:
		return fmt.Errorf("grant %d of %d: %w", amount, s.own.balance, ErrInsufficient)
	case amount > s.own.outflowLeft:
		return fmt.Errorf("grant %d: %w", amount, ErrOverflow)
	}
	s.addGranted(s.own, to, amount)
	return nil
}

// Deposit adds amount to the counter, and to what this replica may spend.
func (s *EscrowState) Deposit(amount int64) error {
	if s.rolledBack {
		return ErrRolledBack
	}
	if amount <= 0 {
		return fmt.Errorf("deposit %d: %w", amount, ErrAmount)
	}
	if amount > s.own.depositsLeft {
		return fmt.Errorf("deposit %d: %w", amount, ErrOverflow)
	}
	s.addDeposited(s.own, amount)
	return nil
}

// Balance returns what the state's own identity may spend.
func (s *EscrowState) Balance() int64 { return s.own.balance }

// Avail returns what id may spend, by this view. For the state's own identity
// that is safe to act on. For another it may be stale, and even below zero if
// the view has seen a spend but not the grant that paid for it.
func (s *EscrowState) Avail(id ID) int64 {
	if r := s.rows.find(id); r != nil {
		return r.balance
	}
	return s.budgets.of(id)
}

// TotalAvail returns Σ budgets + Σ deposited − Σ spent, by this view.
func (s *EscrowState) TotalAvail() int64 { return s.budgets.total + s.net }

// Clone returns an independent copy, to send or to keep. Only one of the two may
// go on to spend, grant or deposit.
func (s *EscrowState) Clone() *EscrowState {
	clone := *s
	clone.rows = s.rows.clone()
	clone.own = clone.rows.find(s.self)
	return &clone
}
