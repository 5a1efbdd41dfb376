// Package simtest runs scenarios that tests write inline.
package simtest

import (
	"context"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// T is what *testing.T, *testing.B and *rapid.T have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Parse reads a scenario, each of whose lines may be indented with tabs.
func Parse(t T, text string) *scenario.Scenario {
	t.Helper()
	sc, err := scenario.Parse("test.yaml", []byte(strings.ReplaceAll(text, "\t", "")))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return sc
}

// Run is a result with the events that led to it.
type Run struct {
	*sim.Result
	// Log holds the events, without their messages and accounts.
	Log []sim.Event
}

// Record runs a scenario.
func Record(t T, sc *scenario.Scenario, design node.Design, seed uint64) Run {
	t.Helper()
	var run Run
	var err error
	run.Result, err = sim.Run(context.Background(), sc, design, sim.Options{Seed: seed, MaxEvents: 5_000_000, Observe: func(e *sim.Event) {
		run.Log = append(run.Log, *e)
		run.Log[len(run.Log)-1].Message, run.Log[len(run.Log)-1].Accounts = nil, nil
	}})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return run
}

// Pass runs a scenario under seed 1, and fails the test unless it passes with every step applied.
func Pass(t T, design node.Design, text string) Run {
	t.Helper()
	run := Record(t, Parse(t, text), design, 1)
	if run.Verdict != sim.Pass || len(run.Unapplied) > 0 {
		t.Fatalf("%s: %v %v %s, with steps %v unapplied", run.Verdict, run.Violations, run.Unmet, run.Limit, run.Unapplied)
	}
	return run
}

// Of returns the events of some kinds.
func (r Run) Of(kinds ...sim.EventKind) (events []sim.Event) {
	for _, e := range r.Log {
		if slices.Contains(kinds, e.Kind) {
			events = append(events, e)
		}
	}
	return events
}
