package causal_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/model/causal"
	"pgregory.net/rapid"
)

func TestCompare(t *testing.T) {
	for _, tc := range []struct {
		a, b string
		want causal.Causality
	}{
		{"", "", causal.Equal},
		{"a:2,b:1", "a:2,b:1", causal.Equal},
		{"", "a:1", causal.Before},
		{"a:9", "a:10", causal.Before},
		{"b:1", "a:1,b:1,c:1", causal.Before},
		{"a:" + maxCount, "a:1", causal.After},
		{"a:1", "b:1", causal.Concurrent},
		{"a:2,b:1", "a:1,b:2", causal.Concurrent},
		{"a:5,c:5", "b:1", causal.Concurrent},
	} {
		if got := clock(tc.a).Compare(clock(tc.b)); got != tc.want {
			t.Errorf("%q is %v %q, want %v", tc.a, got, tc.b, tc.want)
		}
	}
}

func TestCausalityNames(t *testing.T) {
	got := fmt.Sprint(causal.Equal, causal.Before, causal.After, causal.Concurrent, causal.Causality(7))
	if want := "equal before after concurrent Causality(7)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIncrementCountsEventsByID(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		events := anyEvents.Draw(t, "events")
		want := map[string]uint64{}
		for _, id := range events {
			want[id]++
		}
		c := ticked(events...)
		var ids []string
		for id, count := range c.All() {
			ids = append(ids, id)
			if count != want[id] {
				t.Fatalf("All yields %d for %q in %v", count, id, c)
			}
		}
		if !slices.Equal(ids, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("All yields %q for %v", ids, c)
		}
		for _, id := range fewIDs {
			if c.Get(id) != want[id] {
				t.Fatalf("Get(%q) = %d in %v", id, c.Get(id), c)
			}
		}
	})
}

func TestAllStopsWhenAsked(t *testing.T) {
	calls := 0
	clock("a:1,b:1").All()(func(string, uint64) bool { calls++; return false })
	if calls != 1 {
		t.Errorf("yield was called %d times", calls)
	}
}

// The laws of merge follow from those of max, given one text for each clock.
func TestClockMergeIsMaxByID(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		a, b := anyClock.Draw(t, "a"), anyClock.Draw(t, "b")
		var events []string
		for _, id := range fewIDs {
			for range max(a.Get(id), b.Get(id)) {
				events = append(events, id)
			}
		}
		wantText(t, a.Merge(b), ticked(events...).String())
		wantText(t, b.Merge(a), ticked(events...).String())
	})
}

// An event is a clock together with its past, kept without clocks as one bit
// for each event.
type event struct {
	clock causal.VectorClock
	past  uint64
}

func (e event) relationTo(other event) causal.Causality {
	switch {
	case e.past == other.past:
		return causal.Equal
	case e.past&^other.past == 0:
		return causal.Before
	case other.past&^e.past == 0:
		return causal.After
	}
	return causal.Concurrent
}

// Comparing only at the end also shows that no later operation changed an
// earlier clock.
func TestCompareAgreesWithTheHistory(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		latest := map[string]event{}
		events := []event{{}}
		for i := range rapid.IntRange(1, 30).Draw(t, "events") {
			id := anyID.Draw(t, "process")
			e := latest[id]
			if rapid.Bool().Draw(t, "receives") {
				sent := rapid.SampledFrom(events).Draw(t, "sent")
				e = event{must(e.clock.Observe(id, sent.clock)), e.past | sent.past | 1<<i}
			} else {
				e = event{must(e.clock.Increment(id)), e.past | 1<<i}
			}
			latest[id], events = e, append(events, e)
		}
		for _, a := range events {
			for _, b := range events {
				if got, want := a.clock.Compare(b.clock), a.relationTo(b); got != want {
					t.Fatalf("%v is %v %v, want %v", a.clock, got, b.clock, want)
				}
			}
		}
	})
}

func TestObserveCountsOnFromTheMerge(t *testing.T) {
	wantText(t, must(clock("a:1,c:4").Observe("a", clock("a:5,b:2"))), "a:6,b:2,c:4")
}

// A parsed clock has spare capacity, which its descendants must not share.
func TestClocksDoNotAlias(t *testing.T) {
	parent := clock("a:1,b:1,c:1")
	first, second := must(parent.Increment("d")), must(parent.Increment("aa"))
	third, reparsed := must(parent.Increment("a")), parent
	if err := reparsed.UnmarshalText([]byte("z:9")); err != nil {
		t.Fatal(err)
	}
	wantText(t, parent, "a:1,b:1,c:1")
	wantText(t, first, "a:1,b:1,c:1,d:1")
	wantText(t, second, "a:1,aa:1,b:1,c:1")
	wantText(t, third, "a:2,b:1,c:1")
	wantText(t, reparsed, "z:9")
}

func TestClockRefusalsReturnTheReceiver(t *testing.T) {
	full := must(clock("a:18446744073709551614").Increment("a"))
	if full.Get("a") != math.MaxUint64 {
		t.Fatalf("got %v", full)
	}
	b := clock("b:1")
	refused := func(receiver causal.VectorClock, want error) func(causal.VectorClock, error) {
		return func(got causal.VectorClock, err error) {
			t.Helper()
			if !errors.Is(err, want) || got.Compare(receiver) != causal.Equal {
				t.Errorf("got %q, %v; want %q, %v", got, err, receiver, want)
			}
		}
	}
	refused(full, causal.ErrOverflow)(full.Increment("a"))
	refused(b, causal.ErrOverflow)(b.Observe("a", full))
	refused(b, causal.ErrEmptyID)(b.Increment(""))
	refused(b, causal.ErrEmptyID)(b.Observe("", full))

	wantText(t, must(b.Observe("b", full)), "a:"+maxCount+",b:2")
}

// concurrentClocks returns two concurrent clocks over the same size ids.
func concurrentClocks(size int) (a, b causal.VectorClock) {
	var c causal.VectorClock
	for i := range size {
		c = must(c.Increment("p" + strconv.Itoa(i)))
	}
	return must(c.Increment("p3")), must(c.Increment("p4"))
}

type clockOperation struct {
	name   string
	allocs float64
	run    func()
}

var (
	clockSink     causal.VectorClock
	causalitySink causal.Causality
)

func clockOperations(size int) []clockOperation {
	a, b := concurrentClocks(size)
	return []clockOperation{
		{"Compare", 0, func() { causalitySink = a.Compare(b) }},
		{"MergeCovered", 0, func() { clockSink = a.Merge(a) }},
		{"Merge", 1, func() { clockSink = a.Merge(b) }},
		{"Increment", 1, func() { clockSink = must(a.Increment("p3")) }},
		{"Observe", 2, func() { clockSink = must(a.Observe("p3", b)) }},
	}
}

func TestClockAllocations(t *testing.T) {
	for _, op := range clockOperations(50) {
		if got := testing.AllocsPerRun(20, op.run); got > op.allocs {
			t.Errorf("%s allocates %v times, want at most %v", op.name, got, op.allocs)
		}
	}
}

func BenchmarkClock(b *testing.B) {
	for _, size := range []int{8, 500} {
		for _, op := range clockOperations(size) {
			b.Run(fmt.Sprintf("%s/%d", op.name, size), func(b *testing.B) {
				for b.Loop() {
					op.run()
				}
			})
		}
	}
}
