// Package outage keeps the outages that are in force as steps of a script, for whoever turns a
// run back into one. A script cannot end one cut among several, nor begin in the middle of a
// crash, so it has to state anew what still holds.
package outage

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// InForce holds the steps that would bring the present outages about, oldest first: at most one
// partition, the cuts, and for each replica at most one drift and one crash, pause or loss.
// The zero InForce holds none.
type InForce struct{ steps []scenario.Step }

// IsOfLinks reports a step that changes which links work.
func IsOfLinks(step scenario.Step) bool {
	return step.Action == scenario.Partition || step.Action == scenario.Cut || step.Action == scenario.Heal
}

// OfLinks returns the step for a partition into groups, or if there are none for a cut between two replicas.
func OfLinks(groups [][]int, from, to int) scenario.Step {
	if groups != nil {
		return scenario.Step{Action: scenario.Partition, Groups: groups}
	}
	return scenario.Step{Action: scenario.Cut, Replica: from, To: to}
}

// Take follows a step that begins or ends an outage.
func (f *InForce) Take(step scenario.Step) {
	f.End(step)
	if step.Action != scenario.Heal && step.Action != scenario.Restart && step.Action != scenario.Resume {
		f.steps = append(f.steps, step)
	}
}

// End drops the outages whose place a step would take.
func (f *InForce) End(step scenario.Step) {
	f.steps = slices.DeleteFunc(f.steps, func(old scenario.Step) bool {
		switch {
		case step.Action == scenario.Heal:
			return IsOfLinks(old)
		case IsOfLinks(step) || IsOfLinks(old):
			return old.Action == step.Action && old.Replica == step.Replica && old.To == step.To
		}
		// A replica has one state, and beside it one drift.
		return old.Replica == step.Replica && (old.Action == scenario.DriftClock) == (step.Action == scenario.DriftClock)
	})
}

// At returns the steps, all at one time.
func (f *InForce) At(at time.Duration) []scenario.Step {
	steps := slices.Clone(f.steps)
	for i := range steps {
		steps[i].At = at
	}
	return steps
}

// AfterHeal is At, after a step that heals all links.
func (f *InForce) AfterHeal(at time.Duration) []scenario.Step {
	return append([]scenario.Step{{At: at, Action: scenario.Heal}}, f.At(at)...)
}
