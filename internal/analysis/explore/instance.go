package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
)

// Instance is a cluster, and what may happen to it. The floor is 0 and the
// initial value is the sum of the budgets, which leaves no slack to hide a fault.
type Instance struct {
	Design  string  `json:"design"`
	Budgets []int64 `json:"budgets"`
	// MaxGrant caps the total that one identity grants another. Without a cap,
	// budget could go back and forth for ever.
	MaxGrant int `json:"max_grant"`
	// Deposits is how many units may be deposited, in the whole cluster.
	Deposits int `json:"deposits"`
	// Late makes each grant a message too, which may arrive at any later time and
	// any number of times.
	Late bool `json:"late"`
	// Crashes makes a sync a step of its own, and lets a crash undo all since the last.
	Crashes bool `json:"crashes"`
	// Restores is how many times a disk may be restored, in the whole cluster.
	Restores int `json:"restores"`
}

// The limits of an instance. They lie far beyond what can be searched to the end.
const (
	maxReplicas = 5
	maxUnits    = 1000
	maxRestores = 2
)

// design is the rule that is dropped, if any.
type design uint8

const (
	escrow design = iota
	borrowerWrites
	answerBeforeSync
	sendBeforeSync
	addDeltas
	reuseIdentity
)

// Designs returns the names of the designs that can be searched, the safe one first.
func Designs() []string {
	return []string{"escrow", "borrower-writes", "answer-before-sync", "send-before-sync", "add-deltas", "reuse-identity"}
}

// Invariants returns those that a search can check, the gravest first. Here
// [sim.Contract] is what package model promises of each operation.
func Invariants() []sim.Invariant {
	return []sim.Invariant{sim.Floor, sim.Rights, sim.TotalAvail, sim.Contract}
}

// complete checks the options, and switches on the fault against which the
// design's dropped rule guards.
func (o *Options) complete() (design, error) {
	o.Design = cmp.Or(strings.ToLower(o.Design), Designs()[escrow])
	i := slices.Index(Designs(), o.Design)
	if i < 0 {
		return 0, fmt.Errorf("explore cannot search design %q; use one of %s", o.Design, strings.Join(Designs(), ", "))
	}
	if err := o.validate(); err != nil {
		return 0, err
	}
	switch design(i) {
	case answerBeforeSync, sendBeforeSync:
		o.Crashes = true
	case addDeltas:
		o.Late = true
	case reuseIdentity:
		o.Restores = max(o.Restores, 1)
	}
	return design(i), nil
}

func (o *Options) validate() error {
	switch {
	case len(o.Budgets) == 0:
		return fmt.Errorf("explore needs a scenario file, or --budgets with one for each of up to %d replicas, such as 2,1,1", maxReplicas)
	case len(o.Budgets) > maxReplicas:
		return fmt.Errorf("--budgets has %d replicas, and explore takes up to %d; sweep samples larger clusters", len(o.Budgets), maxReplicas)
	case o.Invariant != "" && !slices.Contains(Invariants(), o.Invariant):
		return fmt.Errorf("explore cannot check %q; use one of %s", o.Invariant, wording.Join(Invariants(), ", "))
	case o.MaxMemory < minMemory:
		return fmt.Errorf("--max-memory must be at least %dMB; give it with a unit, such as 8GB", minMemory/megabyte)
	}
	return cmp.Or(
		within("each of --budgets", slices.Min(o.Budgets), maxUnits), within("each of --budgets", slices.Max(o.Budgets), maxUnits),
		within("--max-grant", int64(o.MaxGrant), maxUnits), within("--deposits", int64(o.Deposits), maxUnits),
		within("--restores", int64(o.Restores), maxRestores),
	)
}

func within(name string, value, most int64) error {
	if value < 0 || value > most {
		return fmt.Errorf("%s must be from 0 to %d, not %d", name, most, value)
	}
	return nil
}
