package explore

import (
	"context"
	"flag"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
)

var largest = flag.Bool("largest", false, "also count the states of the two largest instances")

const plenty = 2000 * megabyte

func budgets(maxGrant int, each ...int64) Instance {
	return Instance{Budgets: each, MaxGrant: maxGrant}
}

func mustRun(t *testing.T, options Options) *Result {
	t.Helper()
	if options.MaxMemory == 0 {
		options.MaxMemory = plenty
	}
	result, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func actions(r *Result) (names []string) {
	for _, step := range r.Counterexample {
		names = append(names, step.Action)
	}
	return names
}

// The counts are those of SPIN 6.5.2.
func TestCountsMatchSPIN(t *testing.T) {
	for _, c := range []struct {
		in                  Instance
		states, transitions int64
	}{
		{budgets(1, 1, 1), 43, 122},
		{budgets(2, 2, 2), 527, 1_796},
		{budgets(1, 1, 1, 1), 39_832, 278_508},
		{budgets(2, 1, 1, 1), 559_995, 3_985_113},
		{budgets(2, 2, 1, 1), 3_233_652, 23_953_707},
	} {
		t.Run(fmt.Sprint(c.states), func(t *testing.T) {
			if c.states > 100_000 && !*largest {
				t.Skip("takes seconds; -largest runs it")
			}
			r := mustRun(t, Options{Instance: c.in})
			if r.Verdict != sim.Pass || r.States != c.states || r.Transitions != c.transitions {
				t.Errorf("got %s, %d states and %d transitions; want %d and %d", r.Verdict, r.States, r.Transitions, c.states, c.transitions)
			}
		})
	}
}

func TestShortestCounterexamples(t *testing.T) {
	for _, c := range []struct {
		design    string
		invariant sim.Invariant
		want      string
	}{
		{"borrower-writes", sim.Floor, "take spend spend"},
		{"borrower-writes", sim.Rights, "take"},
		{"borrower-writes", sim.TotalAvail, "take"},
		{"answer-before-sync", sim.Floor, "spend crash spend"},
		{"answer-before-sync", sim.Rights, "spend crash"},
		{"answer-before-sync", sim.TotalAvail, "spend crash"},
		{"send-before-sync", sim.Floor, "grant merge crash spend spend sync sync"},
		{"send-before-sync", sim.Rights, "grant merge crash"},
		{"send-before-sync", sim.TotalAvail, "grant merge crash"},
		{"add-deltas", sim.Floor, "grant receive receive spend spend"},
		{"add-deltas", sim.Rights, "grant receive receive"},
		{"add-deltas", sim.TotalAvail, "grant receive receive"},
		{"reuse-identity", sim.Floor, "spend restore spend"},
		{"reuse-identity", sim.Rights, "spend restore"},
		{"reuse-identity", sim.TotalAvail, "spend restore"},
	} {
		r := mustRun(t, Options{Instance: Instance{Design: c.design, Budgets: []int64{1, 0}, MaxGrant: 2}, Invariant: c.invariant})
		if got := wording.Join(actions(r), " "); got != c.want || r.Verdict != sim.Fail || r.Violations[0].Invariant != c.invariant {
			t.Errorf("%s, %s: got %q and %v, want %q", c.design, c.invariant, got, r.Violations, c.want)
		}
	}
}

// Dropping a rule is no fault of the counter's.
func TestBrokenDesignsKeepTheContractAndTellAnyStory(t *testing.T) {
	for _, design := range Designs()[1:] {
		for _, each := range [][]int64{{0, 1}, {0, 0}, {0, 0, 1}} {
			in := Instance{Design: design, Budgets: each, MaxGrant: 1, Deposits: 1, Late: true, Crashes: true, Restores: 1}
			r := mustRun(t, Options{Instance: in})
			if r.Verdict != sim.Fail || slices.ContainsFunc(r.Violations, func(v Violation) bool { return v.Invariant == sim.Contract }) || len(r.Explanation) < 2 {
				t.Errorf("%+v: got %s\n%+v", in, r.Verdict, r.Counterexample)
			}
		}
	}
}

func TestResultDoesNotDependOnCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	options := Options{Instance: Instance{Design: "send-before-sync", Budgets: []int64{1, 0, 0}, MaxGrant: 2, Deposits: 1}, Invariant: sim.Floor}
	runtime.GOMAXPROCS(1)
	alone := mustRun(t, options)
	runtime.GOMAXPROCS(7)
	if together := mustRun(t, options); alone.States < 10_000 || !reflect.DeepEqual(alone, together) {
		t.Errorf("got %+v, then %+v", alone, together)
	}
}

func TestLimitsAreInconclusiveAndRepeatable(t *testing.T) {
	options := Options{Instance: budgets(9, 9, 9, 9), MaxMemory: minMemory}
	first, second := mustRun(t, options), mustRun(t, options)
	if first.Verdict != sim.Inconclusive || first.Limit != OutOfMemory || !reflect.DeepEqual(first, second) {
		t.Errorf("got %+v, then %+v", first, second)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	options.MaxMemory, options.Progress = plenty, func(p Progress) {
		if p.States > 1 {
			interrupt()
		}
	}
	if r, err := Run(ctx, options); err != nil || r.Verdict != sim.Inconclusive || r.Limit != Interrupted {
		t.Errorf("got %+v, %v", r, err)
	}
}

func newTestSearch(t *testing.T, options Options) *search[uint64] {
	t.Helper()
	design, err := options.complete()
	if err != nil {
		t.Fatal(err)
	}
	c, err := newCluster(options, design, realCounter)
	if err != nil {
		t.Fatal(err)
	}
	return newSearch[uint64](c, options)
}

func TestTailsWidenAndThenRunOut(t *testing.T) {
	options := Options{Instance: budgets(0, 1, 1, 0, 1), MaxMemory: plenty}
	for highest, want := range map[uint32]Limit{1 << 10: "", 1 << 21: TooManyViews} {
		c := newTestSearch(t, options).cluster
		c.highestNumber = highest
		if r := c.search(t.Context(), options); r.Limit != want || (r.States == 727) != (want == "") {
			t.Errorf("with %d machines, got %+v", highest, r)
		}
	}
}

func TestStartingAgainDoesNotPlanAhead(t *testing.T) {
	options := Options{Instance: Instance{Design: "send-before-sync", Budgets: []int64{2, 2, 2, 2, 2}, MaxGrant: 2, Deposits: 2, Restores: 2}, MaxMemory: plenty}
	again, once := newTestSearch(t, options).cluster, newTestSearch(t, options).cluster
	if r := searchWith[uint32](t.Context(), again, options); r.Limit != TooManyViews {
		t.Fatalf("narrow tails were enough: %+v", r)
	}
	got, want := searchWith[uint64](t.Context(), again, options), searchWith[uint64](t.Context(), once, options)
	if got.Verdict != sim.Fail || got.States != want.States || len(again.byParts) != len(once.byParts) {
		t.Errorf("got %d states and %d machines, want %d and %d", got.States, len(again.byParts), want.States, len(once.byParts))
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Each instance is heavy in something else: states, views, books, posts.
func TestCountedMemoryCoversTheHeap(t *testing.T) {
	for _, in := range []Instance{
		budgets(1, 1, 1, 1, 1),
		budgets(30, 30, 30),
		{Budgets: []int64{1000}, Deposits: 1000, Crashes: true},
		{Budgets: []int64{9, 9}, MaxGrant: 9, Late: true, Crashes: true},
		{Budgets: []int64{1, 1, 1, 1, 1}, MaxGrant: 1, Deposits: 1, Late: true, Crashes: true, Restores: 2},
	} {
		before := liveHeap()
		s := newTestSearch(t, Options{Instance: in, MaxMemory: minMemory})
		_, limit := s.run(t.Context())
		heap, counted := liveHeap()-before, int64(s.memory+s.stored+s.buffers)
		if limit != OutOfMemory || heap > counted || heap < counted/3 {
			t.Errorf("%+v: limit %q, with %d bytes counted and %d on the heap", in, limit, counted, heap)
		}
	}
}
