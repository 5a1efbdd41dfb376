package sim

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Invariant names something that must hold in every run.
type Invariant string

// The invariants. docs/bugs.md defines them in full.
const (
	// Floor is that initial + deposits − served spends ≥ floor.
	Floor Invariant = "floor"
	// Rights is that what was served, and what running replicas could spend on their own, is
	// at most the budgets and deposits. It fails when budget is fabricated, before anyone spends it.
	Rights Invariant = "rights"
	// TotalAvail is that budget is neither made nor lost, and nobody has received more than was sent.
	TotalAvail Invariant = "total-avail"
	// Answered is that every request is answered in time.
	Answered Invariant = "answered"
	// Converged is that after faults end, nothing stays in transit and views agree.
	Converged Invariant = "converged"
	// Contract fails when a node panics or breaks the rules of package node. That ends the run.
	Contract Invariant = "contract"
	// Available is that after faults end, a lone spend is served if the budget within reach
	// covers it. It is checked only for a design that claims it.
	Available Invariant = "available"
	// Quiet is that a cluster which has converged falls silent, and that messages are bounded
	// by the work done. It too must be claimed.
	Quiet Invariant = "quiet"
)

// The halves of [Converged], by their names in [Result.Skipped]. Either may be checked alone.
const (
	convergedInTransit = "converged (in transit)"
	convergedViews     = "converged (views)"
)

var invariants = [...]Invariant{Floor, Rights, TotalAvail, Answered, Converged, Contract, Available, Quiet}

// Invariants returns all the invariants, the gravest first.
func Invariants() []Invariant { return slices.Clone(invariants[:]) }

// Violation is the first time that an invariant failed in a run.
type Violation struct {
	Invariant Invariant `json:"invariant"`
	// Step and Time are as in an [Event].
	Step int64         `json:"step"`
	Time time.Duration `json:"time_ns"`
	// Detail says how it failed, for people.
	Detail string `json:"detail"`
	// Part is where it failed, in a run of several. Step counts within that; see [PartOf].
	Part scenario.Part `json:"part,omitzero"`
}

func broke(violations []Violation, invariant Invariant) bool {
	return slices.ContainsFunc(violations, func(v Violation) bool { return v.Invariant == invariant })
}
