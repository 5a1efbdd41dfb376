// Package exhaust runs a small scripted scenario under every placement of up to some number of
// faults, the fewest first. It knows a design only by the events of its runs, so it serves any
// that gives the same run twice. docs/bugs.md lists the faults, and what they leave out.
//
// Faults are placed in order of time. A run with k of them shows where one more could follow
// the last, so each placement is made once, and only where there is something to strike.
package exhaust

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
	"github.com/escrowsim/escrowsim/sim/shrink"
)

// Options are the choices for a search.
type Options struct {
	// Faults is the most in one run, beside those of the script.
	Faults int
	// Invariant, if set, is the only one whose failure counts.
	Invariant sim.Invariant
	// Jobs is the number of goroutines, or 0 for one on each core. It does not change the result.
	Jobs int
	// MaxEvents limits each run. Zero means [sim.SwarmMaxEvents].
	MaxEvents int64
	// Progress, if set, is told now and then what share of the placements of so many faults is done. Its calls do not overlap.
	Progress func(faults int, done, total int64)
}

// Result is what a search covered and found.
type Result struct {
	Version  int         `json:"version"`
	Scenario string      `json:"scenario"`
	Design   string      `json:"design"`
	Policy   string      `json:"policy"`
	Verdict  sim.Verdict `json:"verdict"`
	// Faults is the most that a run had. After a failure, that is the fewest that break the design.
	Faults int `json:"faults"`
	// Finished is the most faults of which every placement was run to its end and passed, or −1.
	Finished int `json:"finished"`
	// Runs is the sum of RunsByFaults, which counts the placements of no fault, of one, and so on.
	Runs         int64   `json:"runs"`
	RunsByFaults []int64 `json:"runs_by_faults"`
	// Places counts where the first fault can strike.
	Places Places `json:"places"`
	// Invariant is the only one that counted, if one was chosen.
	Invariant sim.Invariant `json:"invariant,omitempty"`
	// Violations are those of the run that failed.
	Violations []sim.Violation `json:"violations"`
	// Limit says why the search ended early with no violation, if it did.
	Limit string `json:"limit,omitempty"`
	// Skipped names the checks that the design gives too little to make.
	Skipped []string `json:"skipped"`
	// Failure is the run that failed, as a scenario, or nil.
	Failure *shrink.Failure `json:"-"`
}

// Places counts single faults by kind.
type Places struct {
	Lost     int `json:"lost"`
	Repeated int `json:"repeated"`
	Held     int `json:"held"`
	Crashes  int `json:"crashes"`
	Wipes    int `json:"wipes"`
	Restores int `json:"restores"`
}

// ErrUnrepeatable reports a design that gave two runs of one scenario.
var ErrUnrepeatable = errors.New("the design did not do the same in two runs, so its faults cannot be placed; it must depend on nothing but its inputs")

// Search stops at the first failure, which is the same for any number of jobs. The design is called from
// several goroutines. The scenario's expectations do not count, since a fault may change an answer. If ctx
// ends, Search returns its error together with what was covered. So it does if a design in another
// process hangs or does not repeat itself; the result then has the scenario of that run as its Failure.
func Search(ctx context.Context, sc *scenario.Scenario, design node.Design, options Options) (*Result, error) {
	if options.Faults < 0 || options.Jobs < 0 {
		return nil, fmt.Errorf("cannot place %d faults with %d jobs", options.Faults, options.Jobs)
	}
	if key := randomKey(sc); key != "" {
		return nil, &scenario.Error{
			Cause:  "a search of faults needs one counter and a script with no luck in it, and this scenario has " + key,
			Remedy: "remove that, or sweep the scenario",
		}
	}
	if len(sc.Script) == 0 {
		return nil, &scenario.Error{Cause: "the scenario has no script to place faults in", Remedy: "add a few requests, such as {at: 1s, replica: a, spend: 5}"}
	}
	if options.Invariant == sim.Available || options.Invariant == sim.Quiet {
		return nil, fmt.Errorf("%s is checked only where a design claims it, so it cannot be the only invariant", options.Invariant)
	}
	options.Jobs = cmp.Or(options.Jobs, runtime.GOMAXPROCS(0))
	options.MaxEvents = cmp.Or(options.MaxEvents, sim.SwarmMaxEvents)
	s := &searcher{Options: options, world: withRoom(sc), design: design, result: &Result{
		Version: sim.ResultVersion, Scenario: sc.Name, Design: sc.Design.Name, Policy: sc.Policy.Name,
		Invariant: options.Invariant, Verdict: sim.Inconclusive, Finished: -1, RunsByFaults: []int64{}, Violations: []sim.Violation{}, Skipped: []string{},
	}}
	switch err := s.search(ctx); {
	case ctx.Err() != nil && s.result.Verdict == sim.Inconclusive:
		s.result.Limit = "the search was interrupted"
		return s.result, ctx.Err()
	case s.result.Failure != nil:
		return s.result, err
	case err != nil:
		return nil, err
	}
	return s.result, nil
}

// randomKey returns a key of the scenario that a search cannot take, if it has one.
func randomKey(sc *scenario.Scenario) string {
	retries := sc.Faults.Retries
	for _, c := range []struct {
		key string
		has bool
	}{
		{"many counters", len(sc.Counters) > 0},
		{"a period", sc.Period > 0},
		{"a workload", len(sc.Streams)+len(sc.Orders) > 0},
		{"network.jitter", sc.Network.Jitter > 0},
		{"network.loss", sc.Network.Loss > 0},
		{"network.duplicate", sc.Network.Duplicate > 0},
		{"random faults", sc.Faults != scenario.Faults{Retries: retries}},
		{"faults.retries by chance or after a range of times", retries.Chance > 0 && (retries.Chance < scenario.Certain || retries.After.Min < retries.After.Max)},
		{"a corrupt step that leaves its bit to chance", slices.ContainsFunc(sc.Script, func(step scenario.Step) bool {
			return step.Action == scenario.Corrupt && step.Damage == scenario.FlippedBit && step.Amount == 0
		})},
		{"a range for clients.backoff", sc.Clients.Retries > 0 && sc.Clients.Backoff.Min < sc.Clients.Backoff.Max},
	} {
		if c.has {
			return c.key
		}
	}
	return ""
}

// withRoom lets faults strike until the last request's deadline, and drops the expectations. A crash
// loses the writes that it leaves to chance, so that a failure is one under any seed.
func withRoom(original *scenario.Scenario) *scenario.Scenario {
	sc := *original
	sc.Duration += sc.Timeout
	sc.Expect = scenario.Expect{}
	sc.Sources = nil
	sc.Notes = nil
	sc.Script = nil
	for _, step := range original.Script {
		step.Expect = scenario.AnyOutcome
		step.Source = scenario.Position{}
		if step.Action == scenario.Crash && step.Unsynced == scenario.UnsyncedRandom {
			step.Unsynced = scenario.UnsyncedLost
		}
		sc.Script = append(sc.Script, step)
	}
	return &sc
}
