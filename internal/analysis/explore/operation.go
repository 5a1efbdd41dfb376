package explore

import (
	"errors"
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/model"
)

// counter holds the operations in which tests plant faults.
type counter struct {
	trySpend func(*model.EscrowState, int64) (model.Verdict, error)
	grant    func(*model.EscrowState, model.ID, int64) error
	merge    func(*model.EscrowState, *model.EscrowState) error
}

var realCounter = counter{(*model.EscrowState).TrySpend, (*model.EscrowState).Grant, (*model.EscrowState).Merge}

// outcome is what an operation made of a view.
type outcome struct {
	view *view
	// refusal is why the operation was not made.
	refusal error
	// breach says how it broke a promise of package model.
	breach   string
	panicked bool
}

// apply runs an operation on a copy of a view.
func (c *cluster) apply(v *view, name string, operation func(*model.EscrowState) error) (o outcome) {
	defer func() {
		if problem := recover(); problem != nil {
			o = outcome{view: v, breach: fmt.Sprintf("%s panicked: %v", name, problem), panicked: true}
		}
	}()
	state := v.state.Clone()
	o.refusal = operation(state)
	o.view = c.viewOf(state)
	if o.refusal != nil && o.view != v {
		o.breach = fmt.Sprintf("%s changed the view, though it refused (%v)", name, o.refusal)
	} else if o.view.message == 0 {
		if wrong := c.wrongBalances(o.view); wrong != "" {
			o.breach = name + " left " + wrong
		}
	}
	return o
}

// replace gives a view's place to a state that is built anew.
func (c *cluster) replace(v *view, name string, build func() (*model.EscrowState, error)) outcome {
	return c.apply(v, name, func(state *model.EscrowState) error {
		built, err := build()
		if err == nil {
			*state = *built
		}
		return err
	})
}

// spend and grant ask whatever the balance, since the check of it is under test too.
func (c *cluster) spend(v *view) outcome {
	o := c.apply(v, "TrySpend", func(state *model.EscrowState) error {
		verdict, err := c.counter.trySpend(state, 1)
		if verdict.NeedsRebalance() {
			return model.ErrInsufficient
		}
		return err
	})
	return c.raised(o, "TrySpend", v, model.Spent)
}

func (c *cluster) grant(v *view, to model.ID) outcome {
	o := c.apply(v, "Grant", func(state *model.EscrowState) error { return c.counter.grant(state, to, 1) })
	return c.raised(o, "Grant", v, model.Column(to))
}

func (c *cluster) deposit(v *view) outcome {
	o := c.apply(v, "Deposit", func(state *model.EscrowState) error { return state.Deposit(1) })
	return c.raised(o, "Deposit", v, model.Deposited)
}

// merge lets a broken design refuse a view that is ahead of its own row, as the
// real replica would before it halts. Borrowers that write are believed instead.
func (c *cluster) merge(v, other *view) outcome {
	o := c.apply(v, "Merge", func(state *model.EscrowState) error { return c.counter.merge(state, other.state) })
	if c.design == escrow || !errors.Is(o.refusal, model.ErrRolledBack) {
		return c.joined(o, "Merge", v.cells, other.cells)
	}
	if c.design == borrowerWrites {
		return c.replace(v, "NewState", func() (*model.EscrowState, error) {
			return c.budgets.NewState(v.self, slices.Concat(v.cells, other.cells))
		})
	}
	return o
}

func (c *cluster) mergeCell(v *view, cell model.Cell) outcome {
	o := c.apply(v, "MergeCell", func(state *model.EscrowState) error {
		_, err := state.MergeCell(cell)
		return err
	})
	return c.joined(o, "MergeCell", v.cells, []model.Cell{cell})
}

// addOne raises by 1 what a view shows another identity to have granted it.
func (c *cluster) addOne(v *view, donor model.ID) outcome {
	return c.mergeCell(v, v.oneMore(donor, model.Column(v.self)))
}

// restart reads a disk back, by way of its bytes.
func (c *cluster) restart(v, disk *view) outcome {
	o := c.apply(v, "UnmarshalBinary", func(state *model.EscrowState) error {
		data, err := disk.state.MarshalBinary()
		if err != nil {
			return err
		}
		return state.UnmarshalBinary(data)
	})
	return c.joined(o, "UnmarshalBinary", disk.cells, nil)
}

// firstView returns the view with which an identity starts.
func (c *cluster) firstView(v *view, id model.ID) outcome {
	return c.replace(v, "NewState", func() (*model.EscrowState, error) { return c.budgets.NewState(id, nil) }).owed("NewState", true)
}
