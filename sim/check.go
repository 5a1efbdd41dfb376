package sim

import (
	"fmt"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Invariant names something that must hold in every run.
type Invariant string

// The invariants. docs/bugs.md defines them.
const (
	Floor      Invariant = "floor"
	Rights     Invariant = "rights"
	TotalAvail Invariant = "total-avail"
	Answered   Invariant = "answered"
	Converged  Invariant = "converged"
	// Contract fails when a node panics or breaks the rules of package node. That ends the run.
	Contract Invariant = "contract"
	// Available and Quiet are checked only for a design that claims them.
	Available Invariant = "available"
	Quiet     Invariant = "quiet"
)

var invariants = [...]Invariant{Floor, Rights, TotalAvail, Answered, Converged, Contract, Available, Quiet}

// Invariants returns all the invariants, the gravest first.
func Invariants() []Invariant { return slices.Clone(invariants[:]) }

// Violation is the first time that an invariant failed in a run.
type Violation struct {
	Invariant Invariant     `json:"invariant"`
	Step      int64         `json:"step"`
	Time      time.Duration `json:"time_ns"`
	Detail    string        `json:"detail"`
	// Part is where it failed, in a run of several. Step counts within that; see [PartOf].
	Part scenario.Part `json:"part,omitzero"`
}

// invariantSet holds the invariants that have failed, and are no longer checked.
type invariantSet struct{ floor, rights, totalAvail bool }

// check runs after every step. The other invariants are checked when what they
// speak of happens: a change of accounts, an answer, the end of the run.
func (w *world) check() {
	if w.ledger.changed {
		w.checkSums()
	}
}

func (w *world) checkSums() {
	w.ledger.changed = false
	if exists := w.ledger.existing(); exists < w.stats.lows.largest {
		w.noteLow(exists)
	}
	if !w.broken.floor && !w.floorHolds() {
		w.broken.floor = true
		w.reportFloor()
	}
	if !w.broken.rights && !w.rightsHold() {
		w.broken.rights = true
		w.reportRights()
	}
	if !w.broken.totalAvail && !w.ledger.noAccountant && !w.ledger.totalHolds() {
		w.broken.totalAvail = true
		w.reportTotal()
	}
}

func (w *world) violate(invariant Invariant, format string, args ...any) {
	if slices.ContainsFunc(w.violations, func(v Violation) bool { return v.Invariant == invariant }) {
		return
	}
	violation := Violation{Invariant: invariant, Step: w.step, Time: w.now, Detail: fmt.Sprintf(format, args...)}
	w.violations = append(w.violations, violation)
	w.emit(Event{Kind: EventViolation, Replica: w.stepping, Violation: &violation})
}

// breach ends the run, since nothing that the node does next can be relied on.
func (w *world) breach(format string, args ...any) {
	w.violate(Contract, format, args...)
	w.over = true
}
