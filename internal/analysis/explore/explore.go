// Package explore searches every interleaving of a small cluster, breadth first.
//
// A state is one machine for each replica: its view, its disk, and the ledger's
// books on it. Only [model.EscrowState] changes a view. Machines are few beside
// states, so each gets a number and each of its steps is computed once; the
// search itself works on those numbers.
//
// The floor is 0 and the initial value is the sum of the budgets. These are the steps:
//
//   - spend: a replica that holds at least 1 spends 1.
//   - grant: it grants 1 to the newest identity that it knows of another, until its total to that
//     one reaches MaxGrant. It takes a limit of 2 to tell a running total from a single grant.
//   - merge: it merges another's current view. That is a transition even if it changes nothing.
//   - deposit: it deposits 1, up to Deposits in the whole cluster.
//   - receive, with Late: it merges any total that was ever sent to its replica.
//   - sync, with Crashes: its view becomes durable. Only then are its answers sent and its
//     changes visible. Without Crashes, each change is durable at once.
//   - crash, with Crashes: it restarts from the bytes of its last synced view, any number of times.
//   - restore: it returns under a new identity, up to Restores in the whole cluster. Its disk is
//     empty, since a new identity would read nothing from a backup.
//
// A broken design changes one of them:
//
//   - borrower-writes adds take, which raises the donor's total in the borrower's view, if that
//     shows the donor to hold 1.
//   - answer-before-sync answers at once, and send-before-sync shows its view before the sync.
//   - add-deltas sends a grant only as "+1", and merges no views.
//   - reuse-identity keeps its identity through a restore.
//
// The invariants are the simulator's, but total-avail is always exact, since the search knows
// which writes a crash lost. contract holds the counter to its promises: an operation raises its
// one cell, a merge leaves each cell at the higher total, balances agree with cells, a refusal
// is justified and changes nothing, and nothing panics.
//
// The search counts its own bytes, so it reaches its limit on memory at the same state on every
// machine, and its result does not depend on the number of cores.
package explore

import (
	"context"

	"github.com/escrowsim/escrowsim/sim"
)

// ResultVersion is the version of the JSON form of a [Result].
const ResultVersion = 1

// Options say what to search, and how far.
type Options struct {
	Instance
	// Invariant is the only one to check. With none, all of [Invariants] are.
	Invariant sim.Invariant
	// MaxMemory is how many bytes the whole process may take. The search keeps
	// its own count, so that it always stops at the same state. That leaves too
	// little room for garbage unless the runtime is held to [HeapLimit].
	MaxMemory int64
	// Progress, if set, is called after every few thousand states.
	Progress func(Progress)
}

// Progress is how far a search has come.
type Progress struct {
	States int64
	Depth  int
	// Memory is how much of MaxMemory is spoken for.
	Memory int64
}

// Limit is what ended a search early.
type Limit string

// The limits.
const (
	OutOfMemory Limit = "memory"
	Interrupted Limit = "interrupted"
	// TooManyViews means that one replica's machines outgrew their share of a stored state.
	TooManyViews Limit = "views"
)

// Result is what a search showed.
type Result struct {
	Version int `json:"version"`
	// Instance includes the faults that the design switched on.
	Instance
	Invariants  []sim.Invariant `json:"invariants"`
	Verdict     sim.Verdict     `json:"verdict"`
	States      int64           `json:"states"`
	Transitions int64           `json:"transitions"`
	// Depth is the number of steps within which every state was checked and held.
	Depth int   `json:"depth"`
	Limit Limit `json:"limit,omitempty"`
	// Violations holds those of the counterexample's last state, the gravest first.
	Violations []Violation `json:"violations"`
	// Counterexample is a shortest way to a violation.
	Counterexample []Step `json:"counterexample"`
	// Explanation gives the sum that went wrong, and whose books are behind it.
	Explanation []string `json:"-"`
}

// Run searches until it has checked every state, one of them is bad, or a limit
// is reached. It fails only on bad options.
func Run(ctx context.Context, options Options) (*Result, error) {
	return run(ctx, options, realCounter)
}

func run(ctx context.Context, options Options, counter counter) (*Result, error) {
	design, err := options.complete()
	if err != nil {
		return nil, err
	}
	c, err := newCluster(options, design, counter)
	if err != nil {
		return nil, err
	}
	return c.search(ctx, options), nil
}

// search first tries narrow tails, which take half the memory. If they run out it
// starts again, with the steps already computed.
func (c *cluster) search(ctx context.Context, options Options) *Result {
	if result := searchWith[uint32](ctx, c, options); result.Limit != TooManyViews {
		return result
	}
	return searchWith[uint64](ctx, c, options)
}

func searchWith[W word](ctx context.Context, c *cluster, options Options) *Result {
	s := newSearch[W](c, options)
	bad, limit := s.run(ctx)
	result := &Result{
		Version: ResultVersion, Instance: options.Instance, Invariants: c.checked, Verdict: sim.Pass,
		States: s.states, Transitions: s.transitions, Depth: s.depth(), Limit: limit,
		Violations: []Violation{}, Counterexample: []Step{},
	}
	switch {
	case bad != nil:
		result.Verdict = sim.Fail
		result.Counterexample = c.narrate(s.pathTo(bad))
		result.Violations = c.violations(bad, len(result.Counterexample))
		result.Explanation = c.explain(bad, result.Violations[0])
	case limit != "":
		result.Verdict = sim.Inconclusive
	}
	return result
}
