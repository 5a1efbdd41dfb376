package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Merge raises each cell to its total in other, if that is higher. It is
// commutative, associative and idempotent. Among states of one counter it fails
// only if an identity was restored or cloned.
func (s *EscrowState) Merge(other *EscrowState) error {
	if other == nil {
		return errors.New("merge of a nil state")
	}
	if s.budgets != other.budgets && !slices.Equal(s.budgets.each, other.budgets.each) {
		return ErrOtherCounter
	}
	var room [16]Cell // a small state needs no allocation
	cells := other.AppendCells(room[:0])
	if err := s.checkMerge(cells); err != nil {
		return err
	}
	for _, cell := range cells {
		if _, err := s.MergeCell(cell); err != nil {
			panic(err) // checkMerge has ruled out every error
		}
	}
	return nil
}

// checkMerge finds what would stop a merge of cells, which are grouped by owner,
// half way. A row within its limit in both views can exceed it in their merge
// only if two copies of its owner wrote it.
func (s *EscrowState) checkMerge(cells []Cell) error {
	var mine *row
	var outflow int64
	for _, cell := range cells {
		if mine == nil || mine.owner != cell.Owner {
			mine = s.rows.find(cell.Owner)
			outflow = 0
		}
		if mine == nil {
			continue
		}
		rise := max(cell.Total-mine.total(cell.Column), 0)
		if rise > 0 && mine == s.own {
			s.rolledBack = true
			return ErrRolledBack
		}
		if cell.Column != Deposited {
			outflow += rise
		}
		if outflow > mine.outflowLeft {
			return fmt.Errorf("identity %d was cloned: %w", cell.Owner, ErrOverflow)
		}
	}
	return nil
}

// MergeCell merges one cell of another state of the same counter, and returns
// by how much its total rose.
func (s *EscrowState) MergeCell(cell Cell) (int64, error) { return s.raise(cell, s.own) }

// raise merges a cell. The row given as closed may not rise.
func (s *EscrowState) raise(cell Cell, closed *row) (int64, error) {
	r := s.rows.find(cell.Owner)
	if r == nil || cell.Column < Deposited || cell.Total < 0 {
		if err := s.admit(cell); err != nil {
			return 0, err
		}
		r = s.ensure(cell.Owner)
	}
	rise := cell.Total - r.total(cell.Column)
	switch {
	case rise <= 0:
		return 0, nil
	case r == closed:
		s.rolledBack = true
		return 0, ErrRolledBack
	case rise > r.left(cell.Column) || ID(cell.Column) == cell.Owner || ID(cell.Column) > MaxID:
		return 0, cmp.Or(s.admit(cell), fmt.Errorf("cell %v: %w", cell, ErrOverflow))
	case cell.Column == Spent:
		s.addSpent(r, rise)
	case cell.Column == Deposited:
		s.addDeposited(r, rise)
	default:
		s.addGranted(r, ID(cell.Column), rise)
	}
	return rise, nil
}

// admit checks that a cell could be the first of its row.
func (s *EscrowState) admit(cell Cell) error {
	if !cell.Owner.valid() || cell.Column < Deposited || ID(cell.Column) > MaxID || ID(cell.Column) == cell.Owner {
		return fmt.Errorf("cell %v: %w", cell, ErrIdentity)
	}
	if cell.Total < 0 {
		return fmt.Errorf("cell %v: %w", cell, ErrAmount)
	}
	if empty := s.budgets.emptyRow(cell.Owner); cell.Total > empty.left(cell.Column) {
		return fmt.Errorf("cell %v: %w", cell, ErrOverflow)
	}
	return nil
}

// left returns how far a column of the row may still rise.
func (r *row) left(column Column) int64 {
	if column == Deposited {
		return r.depositsLeft
	}
	return r.outflowLeft
}
