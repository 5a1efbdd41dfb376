package explore

import (
	"errors"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/model"
	"github.com/escrowsim/escrowsim/sim"
)

type escrowState = model.EscrowState

// mergeBy returns a Merge that sets each cell to what a rule makes of the two totals.
func mergeBy(shared *model.Budgets, rule func(cell model.Cell, mine int64, from model.ID) int64) func(s, other *escrowState) error {
	return func(s, other *escrowState) error {
		var cells []model.Cell
		for _, cell := range s.AppendCells(nil) {
			if cell.Owner == s.Self() || other.Cell(cell.Owner, cell.Column).Total == 0 {
				cells = append(cells, cell)
			}
		}
		for _, cell := range other.AppendCells(nil) {
			if cell.Total = rule(cell, s.Cell(cell.Owner, cell.Column).Total, other.Self()); cell.Owner != s.Self() {
				cells = append(cells, cell)
			}
		}
		merged, err := shared.NewState(s.Self(), cells)
		if err == nil {
			*s = *merged
		}
		return err
	}
}

// The model's API cannot set a stored sum apart from its cells, so this does it to a view.
func TestWrongBalancesAreFound(t *testing.T) {
	c := newTestSearch(t, Options{Instance: budgets(1, 2, 1), MaxMemory: plenty}).cluster
	v := c.grant(c.deposit(c.spend(c.first[0].view).view).view, 1).view
	if wrong := c.wrongBalances(v); wrong != "" {
		t.Errorf("a sound view has %s", wrong)
	}
	v.balances[2]--
	if got, want := c.wrongBalances(v), "balances of 1,1 and a total of 3, where the cells give 1,2 and 3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPlantedFaultsAreFound(t *testing.T) {
	in := budgets(2, 2, 1, 0)
	shared, err := model.NewBudgets(in.Budgets)
	if err != nil {
		t.Fatal(err)
	}
	adds := mergeBy(shared, func(c model.Cell, mine int64, _ model.ID) int64 { return mine + c.Total })
	for _, c := range []struct {
		name      string
		planted   counter
		invariant sim.Invariant
		detail    string
	}{
		{"merge adds", counter{merge: adds}, sim.Floor, "served 4"},
		{"merge adds", counter{merge: adds}, sim.Rights, "= 4, but budgets 3"},
		{"merge adds", counter{merge: adds}, sim.TotalAvail, "in transit is -1"},
		{"merge adds", counter{merge: adds}, sim.Contract, "at 2, not 1"},
		{"merge overwrites", counter{merge: mergeBy(shared, func(c model.Cell, _ int64, _ model.ID) int64 { return c.Total })}, sim.Contract, "at 1, not 2"},
		{"merge passes nothing on", counter{merge: mergeBy(shared, func(c model.Cell, mine int64, from model.ID) int64 {
			if c.Owner != from {
				return mine
			}
			return max(mine, c.Total)
		})}, sim.Contract, "at 0, not 1"},
		{"merge does nothing", counter{merge: func(_, _ *escrowState) error { return nil }}, sim.Contract, "Merge left"},
		{"merge refuses", counter{merge: func(_, _ *escrowState) error { return model.ErrRolledBack }}, sim.Contract, "Merge refused"},
		{"merge panics", counter{merge: func(_, _ *escrowState) error { panic("oh") }}, sim.Floor, "Merge panicked: oh"},
		{"grant keeps the unit", counter{grant: func(s *escrowState, to model.ID, n int64) error {
			return errors.Join(s.Deposit(n), s.Grant(to, n))
		}}, sim.Floor, "served 4"},
		{"grant does nothing", counter{grant: func(*escrowState, model.ID, int64) error { return nil }}, sim.TotalAvail, "in transit 1 = 4"},
		{"grant does nothing", counter{grant: func(*escrowState, model.ID, int64) error { return nil }}, sim.Contract, "at 0, not 1"},
		{"grant goes astray", counter{grant: func(s *escrowState, _ model.ID, n int64) error {
			return s.Grant((s.Self()+1)%3, n)
		}}, sim.TotalAvail, "which has sent it 0"},
		{"grant keeps the last unit", counter{grant: func(s *escrowState, to model.ID, n int64) error {
			if s.Avail(s.Self()) <= n {
				return model.ErrInsufficient
			}
			return s.Grant(to, n)
		}}, sim.Contract, "Grant refused without cause"},
		{"grant fails too late", counter{grant: func(s *escrowState, to model.ID, n int64) error {
			return errors.Join(s.Grant(to, n), model.ErrOverflow)
		}}, sim.Contract, "Grant changed the view"},
		{"spend ignores its balance", counter{trySpend: func(s *escrowState, n int64) (model.Verdict, error) {
			_, err := s.TrySpend(n)
			return model.Verdict{}, err
		}}, sim.Floor, "served 4"},
	} {
		t.Run(c.name+"/"+string(c.invariant), func(t *testing.T) {
			faulty := realCounter
			switch {
			case c.planted.merge != nil:
				faulty.merge = c.planted.merge
			case c.planted.grant != nil:
				faulty.grant = c.planted.grant
			default:
				faulty.trySpend = c.planted.trySpend
			}
			r, err := run(t.Context(), Options{Instance: in, Invariant: c.invariant, MaxMemory: plenty}, faulty)
			if err != nil {
				t.Fatal(err)
			}
			if r.Verdict != sim.Fail || !strings.Contains(r.Violations[0].Detail, c.detail) {
				t.Errorf("got %s, want a failure with %q\n%+v", r.Verdict, c.detail, r.Counterexample)
			}
		})
	}
}
