package model_test

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/model"
)

// failer is what *testing.T and *rapid.T have in common.
type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newState(t failer, self model.ID, budgets ...int64) *model.EscrowState {
	t.Helper()
	s, err := model.NewEscrowState(self, budgets)
	must(t, err)
	return s
}

func newStates(t failer, budgets []int64) []*model.EscrowState {
	states := make([]*model.EscrowState, len(budgets))
	for i := range states {
		states[i] = newState(t, model.ID(i), budgets...)
	}
	return states
}

func encode(t failer, s *model.EscrowState) []byte {
	data, err := s.MarshalBinary()
	must(t, err)
	return data
}

func spend(s *model.EscrowState, amount int64) error {
	_, err := s.TrySpend(amount)
	return err
}

func TestSpendIsWholeOrNothing(t *testing.T) {
	s := newState(t, 0, 10, 90)
	for _, step := range []struct{ amount, deficit, avail int64 }{{11, 1, 10}, {4, 0, 6}, {6, 0, 0}, {math.MaxInt64, math.MaxInt64, 0}} {
		verdict, err := s.TrySpend(step.amount)
		must(t, err)
		if verdict.Deficit != step.deficit || verdict.NeedsRebalance() != (step.deficit > 0) || s.Avail(0) != step.avail {
			t.Errorf("spend %d: %+v, leaving %d; want %+v", step.amount, verdict, s.Avail(0), step)
		}
	}
}

func TestAStateThatWasRolledBackNeverChangesItsRowAgain(t *testing.T) {
	clone := newState(t, 0, 10, 5)
	must(t, spend(clone, 3))
	must(t, clone.Merge(newState(t, 7, 10, 5)))
	merged, told := newState(t, 0, 10, 5), newState(t, 0, 10, 5)
	_, cellErr := told.MergeCell(model.Cell{Owner: 0, Column: model.Deposited, Total: 1})
	if err := merged.Merge(clone); !errors.Is(err, model.ErrRolledBack) || !errors.Is(cellErr, model.ErrRolledBack) {
		t.Fatal(err, cellErr)
	}
	var decoded model.EscrowState
	must(t, decoded.UnmarshalBinary(encode(t, merged)))
	for i, s := range []*model.EscrowState{merged, told, merged.Clone(), &decoded} {
		for _, err := range []error{spend(s, 1), s.Grant(1, 1), s.Deposit(1)} {
			if !errors.Is(err, model.ErrRolledBack) || len(s.AppendCells(nil)) > 0 {
				t.Errorf("state %d gave %v, and has the cells %v", i, err, s.AppendCells(nil))
			}
		}
	}
}

func TestErrorsLeaveTheStateUnchanged(t *testing.T) {
	mergeCell := func(cell model.Cell) func(*model.EscrowState) error {
		return func(s *model.EscrowState) error {
			_, err := s.MergeCell(cell)
			return err
		}
	}
	for name, c := range map[string]struct {
		op   func(*model.EscrowState) error
		want error
	}{
		"spend of 0":          {func(s *model.EscrowState) error { return spend(s, 0) }, model.ErrAmount},
		"negative spend":      {func(s *model.EscrowState) error { return spend(s, math.MinInt64) }, model.ErrAmount},
		"negative deposit":    {func(s *model.EscrowState) error { return s.Deposit(-1) }, model.ErrAmount},
		"huge deposit":        {func(s *model.EscrowState) error { return s.Deposit(math.MaxInt64) }, model.ErrOverflow},
		"grant of 0":          {func(s *model.EscrowState) error { return s.Grant(1, 0) }, model.ErrAmount},
		"grant beyond avail":  {func(s *model.EscrowState) error { return s.Grant(1, 11) }, model.ErrInsufficient},
		"grant to oneself":    {func(s *model.EscrowState) error { return s.Grant(0, 1) }, model.ErrIdentity},
		"grant to a stranger": {func(s *model.EscrowState) error { return s.Grant(2, 1) }, model.ErrIdentity},
		"grant to -1":         {func(s *model.EscrowState) error { return s.Grant(-1, 1) }, model.ErrIdentity},
		"other budgets":       {func(s *model.EscrowState) error { return s.Merge(newState(t, 1, 5, 10)) }, model.ErrOtherCounter},
		"a cell to its owner": {mergeCell(model.Cell{Owner: 1, Column: 1, Total: 1}), model.ErrIdentity},
		"a cell of no column": {mergeCell(model.Cell{Owner: 1, Column: -3, Total: 1}), model.ErrIdentity},
		"a negative cell":     {mergeCell(model.Cell{Owner: 1, Column: model.Spent, Total: -1}), model.ErrAmount},
		"a huge cell":         {mergeCell(model.Cell{Owner: 9, Column: 0, Total: math.MaxInt64}), model.ErrOverflow},
		"bad bytes":           {func(s *model.EscrowState) error { return s.UnmarshalBinary([]byte("esc\x01")) }, model.ErrEncoding},
	} {
		s := newState(t, 0, 10, 5)
		before := encode(t, s)
		if err := c.op(s); !errors.Is(err, c.want) || !bytes.Equal(encode(t, s), before) {
			t.Errorf("%s: error %v, state %x; want %v, %x", name, err, encode(t, s), c.want, before)
		}
	}
}

func TestBadBeginnings(t *testing.T) {
	for _, c := range []struct {
		self    model.ID
		budgets []int64
	}{{0, nil}, {0, []int64{-1}}, {0, []int64{math.MaxInt64, 1}}, {-1, []int64{1}}} {
		if _, err := model.NewEscrowState(c.self, c.budgets); err == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
}

func TestBudgetsAreCopied(t *testing.T) {
	budgets := []int64{10, 5}
	s := newState(t, 0, budgets...)
	budgets[1] = 1000
	if s.Avail(1) != 5 {
		t.Errorf("Avail(1) = %d after the caller changed its slice", s.Avail(1))
	}
}

func TestLaterIdentityStartsEmptyAndIsLearnedByMerging(t *testing.T) {
	a, b, later := newState(t, 0, 10, 5), newState(t, 1, 10, 5), newState(t, 3, 10, 5)
	must(t, b.Merge(later))
	must(t, a.Merge(b))
	must(t, a.Grant(3, 4))
	if later.Avail(3) != 0 {
		t.Errorf("a later identity starts with %d", later.Avail(3))
	}
	must(t, later.Merge(a))
	if later.Avail(3) != 4 || later.TotalAvail() != 15 {
		t.Errorf("it holds %d of %d, want 4 of 15", later.Avail(3), later.TotalAvail())
	}
}

func TestCertify(t *testing.T) {
	for _, c := range []struct {
		initial, floor int64
		budgets        []int64
		want           error
	}{
		{100, 10, []int64{50, 40}, nil},
		{100, 11, []int64{50, 40}, model.ErrUncertified},
		{0, -5, []int64{5}, nil},
		{math.MaxInt64, math.MinInt64, []int64{math.MaxInt64}, nil},
		{math.MinInt64, 1, []int64{0}, model.ErrUncertified},
		{math.MaxInt64, 0, []int64{math.MaxInt64, 1}, model.ErrOverflow},
	} {
		if err := model.Certify(c.initial, c.floor, c.budgets); !errors.Is(err, c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAgreesWithAnotherBoundedCounter(t *testing.T) {
	type history struct {
		Budgets []int64
		Steps   []struct {
			Replica, Peer        model.ID
			Op                   string
			Amount, Avail, Total int64
		}
	}
	for i, h := range sharedtest.Cases[history](t, "cases/counter-steps.jsonl") {
		states := newStates(t, h.Budgets)
		for j, step := range h.Steps {
			s := states[step.Replica]
			switch step.Op {
			case "spend":
				must(t, spend(s, step.Amount))
			case "deposit":
				must(t, s.Deposit(step.Amount))
			case "merge":
				must(t, s.Merge(states[step.Peer]))
			case "grant":
				if err := s.Grant(step.Peer, step.Amount); !errors.Is(err, model.ErrInsufficient) {
					must(t, err)
				}
			default:
				t.Fatalf("unknown op %q", step.Op)
			}
			if s.Avail(step.Replica) != step.Avail || s.TotalAvail() != step.Total {
				t.Fatalf("history %d, step %d, %+v: avail %d, total %d", i, j, step, s.Avail(step.Replica), s.TotalAvail())
			}
		}
	}
}
