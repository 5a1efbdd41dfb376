// Package tune searches designs, policies, settings, first budgets and placement for
// the least lost sales. docs/choosing.md says how to use it.
//
// The search has four stages:
//
//  1. Each design and policy runs as it comes, under the same few seeds.
//  2. In each of a few rounds, the best of each gets one setting changed at a time, and fewer
//     designs go on. One that is clearly beaten is not varied.
//  3. The best of all race under new seeds, and each heat drops half of them. The last are ranked as in a report.
//  4. The winner and the scenario's own choice are checked under seeds that no earlier stage used.
package tune

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Version is the version of the JSON form of a [Result].
const Version = 1

// Options are the choices for a search.
type Options struct {
	// File is the scenario's path. Its text decides how first budgets are spelled in the changes.
	File string
	// Compare names the designs and policies to search, as for a report. A setting that
	// it gives is not varied. If it is empty, the safe ones of a report are searched.
	Compare []string
	// MaxP99 limits the wait for an answer. If it is nil, the scenario's max_answer_p99 does.
	MaxP99 *time.Duration
	// Effort is about how many events to simulate in all.
	Effort int64
	// Sweep gives the limits, and the seeds of the check. The search has others.
	Sweep sim.SweepOptions
	// FitSeeds lets the check have fewer seeds than Sweep says, if they would take much of the effort.
	FitSeeds bool
	// Progress, if set, is told how much of the effort is spent. Its calls do not overlap.
	Progress func(events int64)
}

// Result is a pick, beside the scenario's own choice.
type Result struct {
	Version  int    `json:"version"`
	Scenario string `json:"scenario"`
	// Verdict is Fail if Best misses a limit or fails a check, and Inconclusive if a row was cut short.
	Verdict sim.Verdict `json:"verdict"`
	// Tried counts the candidates that ran.
	Tried int `json:"tried"`
	// Before and Best are under seeds that the search did not use.
	Before compare.Row `json:"before"`
	Best   compare.Row `json:"best"`
	// Outcome says how the two compare there, and Why says it in words.
	Outcome Outcome `json:"outcome"`
	Why     string  `json:"why"`
	// Gain is how much more Before lost than Best.
	Gain   compare.Share  `json:"gain"`
	MaxP99 *time.Duration `json:"max_p99_ns"`
	// Warnings are reasons to distrust the pick, and Assumptions say what the search left out.
	Warnings    []string `json:"warnings"`
	Assumptions []string `json:"assumptions"`
	Events      int64    `json:"events"`
	// Changes turn the scenario into the pick.
	Changes []compare.Change `json:"changes"`
	// Quicker is a runner-up that lost little more than Best in the check, with a much shorter wait; or nil.
	Quicker *compare.Row `json:"quicker"`

	// Tied names Best, and the finalists of the search that could not be told from it.
	Tied []string `json:"tied"`
	// Unless says what would change the advice, and Server whether escrowd can run it. Both are
	// about Best if it is Better and else about Before, and are left out unless the verdict is Pass.
	Unless []string        `json:"unless"`
	Server *compare.Server `json:"escrowd"`
	// Hinges is as in a report.
	Hinges []string `json:"hinges"`

	// advised is the pick if it is Better, and else the scenario as it came.
	advised *scenario.Scenario
}

// ChangesTo returns what a file with some design and policy needs, to be what the result advises.
func (r *Result) ChangesTo(written *scenario.Scenario) []compare.Change {
	changes := compare.ChangedChoices(written, r.advised)
	for _, change := range r.Changes {
		if r.Outcome == Better && (change.Key == splitKey || change.Key == replicasKey) {
			changes = append(changes, change)
		}
	}
	return changes
}

// The search's seeds lie this far from those of the check.
const searchSeedsApart = 1 << 32

// Run searches. own is the design that the scenario names.
func Run(ctx context.Context, sc *scenario.Scenario, own node.Design, options Options) (*Result, error) {
	s := &search{Options: options, bench: compare.NewBench(sc, own), seen: map[string]*candidate{}}
	s.limits = sc.Expect
	s.limits.MaxAnswerP99 = cmp.Or(s.MaxP99, s.limits.MaxAnswerP99)
	s.nextSeed = s.Sweep.First + searchSeedsApart
	if s.Sweep.First > math.MaxUint64-2*searchSeedsApart {
		s.nextSeed = 1
	}
	if !s.hasOrders() {
		return nil, errors.New("the scenario orders nothing, so no sale can be lost; give it a workload")
	}
	s.assumptions = append([]string{}, s.bench.LeftOut...)
	for _, stage := range []func(context.Context) error{s.gather, s.fitWorld, s.runStarts, s.climb, s.race} {
		if err := stage(ctx); err != nil {
			return nil, err
		}
	}
	return s.conclude(ctx, sc)
}
