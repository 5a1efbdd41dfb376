package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/identity"
)

// Budgets is the initial split of the slack. It never changes, so all states
// of one counter can share it.
type Budgets struct {
	each  []int64
	total int64
}

// NewBudgets copies each, which holds the budget of every initial identity.
func NewBudgets(each []int64) (*Budgets, error) {
	total, err := sumBudgets(each)
	if err != nil {
		return nil, err
	}
	return &Budgets{each: slices.Clone(each), total: total}, nil
}

func sumBudgets(each []int64) (int64, error) {
	if len(each) == 0 {
		return 0, errors.New("a counter needs at least one budget")
	}
	var total int64
	for id, budget := range each {
		if budget < 0 {
			return 0, fmt.Errorf("budget %d is %d, below zero", id, budget)
		}
		if budget > math.MaxInt64-total {
			return 0, fmt.Errorf("sum of the budgets: %w", ErrOverflow)
		}
		total += budget
	}
	return total, nil
}

func (b *Budgets) initial(id ID) bool { return uint(id) < uint(len(b.each)) }

func (b *Budgets) of(id ID) int64 {
	if b.initial(id) {
		return b.each[id]
	}
	return 0
}

// allowance is the most that id may deposit, and the most that it may spend and
// grant beyond its own budget. The allowances of all possible identities sum to
// less than the room that the budgets leave in an int64, so no merge overflows:
// the k-th n identities share 1/(k(k+1)) of that room, and those shares sum to 1.
func (b *Budgets) allowance(id ID) int64 {
	n := int64(len(b.each))
	k := int64(identity.Life(id, len(b.each))) + 1
	return (math.MaxInt64 - b.total) / n / k / (k + 1)
}
