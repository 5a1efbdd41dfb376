package model_test

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/model"
)

// cluster is some states, and a tally of each identity's balance that owes nothing to them.
type cluster struct {
	budgets []int64
	states  []*model.EscrowState
	tally   []*big.Int
	copies  []*model.EscrowState // of earlier views, which may be merged at any time
}

func drawCluster(t *rapid.T) *cluster {
	most := rapid.SampledFrom([]int64{3, 50, math.MaxInt64 / 64}).Draw(t, "most")
	c := &cluster{budgets: rapid.SliceOfN(rapid.Int64Range(0, most), 2, 5).Draw(t, "budgets")}
	for id := range len(c.budgets) + 1 { // the last is a later identity
		c.states, c.tally = append(c.states, newState(t, model.ID(id), c.budgets...)), append(c.tally, new(big.Int))
		if id < len(c.budgets) {
			c.tally[id].SetInt64(c.budgets[id])
		}
	}
	for range rapid.IntRange(0, 60).Draw(t, "steps") {
		c.step(t)
	}
	return c
}

func (c *cluster) step(t *rapid.T) {
	ids := rapid.IntRange(0, len(c.states)-1)
	id, peer := ids.Draw(t, "id"), ids.Draw(t, "peer")
	s := c.states[id]
	own := s.Avail(s.Self())
	amount := rapid.OneOf(rapid.Int64Range(1, 20), rapid.Just(max(own, 1)), rapid.Just(own+1),
		rapid.Int64Range(math.MaxInt64/64, math.MaxInt64/8)).Draw(t, "amount")
	add := func(id int, amount int64) { c.tally[id].Add(c.tally[id], big.NewInt(amount)) }

	var err error
	switch rapid.SampledFrom([]string{"spend", "grant", "grant", "deposit", "merge", "merge an old view"}).Draw(t, "op") {
	case "spend":
		var verdict model.Verdict
		verdict, err = s.TrySpend(amount)
		if err == nil && !verdict.NeedsRebalance() {
			add(id, -amount)
		}
	case "grant":
		err = s.Grant(model.ID(peer), amount)
		if err == nil {
			add(id, -amount)
			add(peer, amount)
		}
	case "deposit":
		err = s.Deposit(amount)
		if err == nil {
			add(id, amount)
		}
	case "merge":
		must(t, s.Merge(c.states[peer]))
	default:
		if len(c.copies) > 0 {
			must(t, s.Merge(rapid.SampledFrom(c.copies).Draw(t, "copy")))
		}
	}
	if !errors.Is(err, model.ErrOverflow) && !errors.Is(err, model.ErrInsufficient) && !errors.Is(err, model.ErrIdentity) {
		must(t, err)
	}
	if own := s.Avail(s.Self()); own < 0 || c.tally[id].Cmp(big.NewInt(own)) < 0 {
		t.Fatalf("%d believes that it holds %d, and holds %d", id, own, c.tally[id])
	}
	c.copies = append(c.copies, s.Clone())
}

// observer returns the merge of some views, by an identity that has done nothing.
func (c *cluster) observer(t *rapid.T, views ...*model.EscrowState) *model.EscrowState {
	s := newState(t, 99, c.budgets...)
	for _, view := range views {
		must(t, s.Merge(view))
	}
	return s
}

func (c *cluster) assertTally(t *rapid.T, s *model.EscrowState) {
	total := new(big.Int)
	for id, balance := range c.tally {
		total.Add(total, balance)
		if avail := s.Avail(model.ID(id)); avail < 0 || balance.Cmp(big.NewInt(avail)) != 0 {
			t.Fatalf("Avail(%d) = %d, and the tally says %d", id, avail, balance)
		}
	}
	if total.Cmp(big.NewInt(s.TotalAvail())) != 0 {
		t.Fatalf("TotalAvail = %d, and the tally says %d", s.TotalAvail(), total)
	}
}

func TestConcurrentGrantsMergedInAnyOrderMatchATally(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c := drawCluster(t)
		for _, s := range c.states {
			for _, other := range rapid.Permutation(c.states).Draw(t, "order") {
				must(t, s.Merge(other))
			}
			c.assertTally(t, s)
		}
	})
}

func TestMergeIsCommutativeAssociativeAndIdempotent(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c := drawCluster(t)
		views := rapid.SampledFrom(slices.Concat(c.states, c.copies))
		x, y, z := views.Draw(t, "x"), views.Draw(t, "y"), views.Draw(t, "z")
		for law, sides := range map[string][2]*model.EscrowState{
			"commutative": {c.observer(t, x, y), c.observer(t, y, x)},
			"associative": {c.observer(t, c.observer(t, x, y), z), c.observer(t, x, c.observer(t, y, z))},
			"idempotent":  {c.observer(t, x, y, x), c.observer(t, x, y)},
		} {
			if !bytes.Equal(encode(t, sides[0]), encode(t, sides[1])) {
				t.Fatalf("merge is not %s: %v, %v", law, sides[0].AppendCells(nil), sides[1].AppendCells(nil))
			}
		}
	})
}

func TestGrantDeliveredLateAfterACrashConservesBudget(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c := drawCluster(t)
		if c.states[0].Deposit(7) != nil || c.states[0].Grant(1, 7) != nil {
			t.Skip("the donor's row is full")
		}
		c.tally[1].Add(c.tally[1], big.NewInt(7))
		inFlight := c.states[0].Clone()
		for range rapid.IntRange(1, 3).Draw(t, "crashes") {
			crashed := rapid.IntRange(0, 1).Draw(t, "crashed")
			restarted := new(model.EscrowState)
			must(t, restarted.UnmarshalBinary(encode(t, c.states[crashed])))
			c.states[crashed] = restarted
			for range rapid.IntRange(0, 10).Draw(t, "steps") {
				c.step(t)
			}
			must(t, c.states[1].Merge(inFlight))
		}
		c.assertTally(t, c.observer(t, c.states...))
	})
}

func TestMergingCellsOneByOneIsMerging(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c := drawCluster(t)
		whole, byCell := c.observer(t, c.states...), c.observer(t)
		for _, s := range c.states {
			for _, cell := range rapid.Permutation(s.AppendCells(nil)).Draw(t, "cells") {
				before := byCell.Cell(cell.Owner, cell.Column).Total
				rise, err := byCell.MergeCell(cell)
				must(t, err)
				if rise != max(cell.Total-before, 0) {
					t.Fatalf("%v over %d rose by %d", cell, before, rise)
				}
			}
		}
		if !bytes.Equal(encode(t, whole), encode(t, byCell)) {
			t.Fatalf("%v, want %v", byCell.AppendCells(nil), whole.AppendCells(nil))
		}
	})
}

func TestMergeOfFullRowsDoesNotOverflow(t *testing.T) {
	budgets := []int64{1 << 53, 0, 1}
	merged, want := newState(t, 0, budgets...), big.NewInt(1<<53+1)
	for id := model.ID(1); id < 300; id++ {
		s := newState(t, id, budgets...)
		for amount := int64(1 << 62); amount > 0; amount /= 2 {
			if s.Deposit(amount) == nil {
				want.Add(want, big.NewInt(amount))
			}
		}
		must(t, s.Grant(0, s.Avail(id)))
		must(t, merged.Merge(s))
	}
	if want.BitLen() != 63 || want.Int64() != merged.TotalAvail() || merged.Avail(0) != merged.TotalAvail() {
		t.Errorf("total %d, of which 0 holds %d; want %d", merged.TotalAvail(), merged.Avail(0), want)
	}
}
