package causal_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/model/causal"
	"pgregory.net/rapid"
)

func TestZeroRegisterIsEmpty(t *testing.T) {
	var r causal.MvReg[int]
	if r.IsForked() || len(r.Values()) != 0 || len(r.Branches()) != 0 {
		t.Errorf("got %v", r)
	}
	wantText(t, r.Clock(), "")
	wantText(t, must(r.Resolve("a", 7)), "mvr1{a:1=7}")
}

func TestSetOverwritesOnlyWhatWasSeen(t *testing.T) {
	forked := register("mvr1{a:1=x;b:1=y}")
	for _, tc := range []struct{ id, seen, want string }{
		{"c", "", "mvr1{a:1=x;b:1=y;c:1=z}"},
		{"c", "a:1", "mvr1{a:1,c:1=z;b:1=y}"},
		{"c", "a:1,b:1", "mvr1{a:1,b:1,c:1=z}"},
		{"a", "a:1", "mvr1{a:2=z;b:1=y}"},
		{"a", "a:4,d:1", "mvr1{a:5,d:1=z;b:1=y}"},
	} {
		wantText(t, must(forked.Set(tc.id, "z", clock(tc.seen))), tc.want)
	}
}

func TestSetKeepsItsWriteAndEveryUnseenBranch(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		r, id, seen := anyRegister.Draw(t, "r"), anyID.Draw(t, "id"), anyClock.Draw(t, "seen")
		next, err := r.Set(id, "new", seen)
		if stale := r.Clock().Get(id) > seen.Get(id); stale != errors.Is(err, causal.ErrStale) {
			t.Fatalf("stale is %v, but the error is %v", stale, err)
		}
		if err != nil {
			wantText(t, next, r.String())
			return
		}
		want := []causal.Stamped[string]{{Value: "new", Clock: must(seen.Increment(id))}}
		for _, b := range r.Branches() {
			if order := b.Clock.Compare(seen); order == causal.After || order == causal.Concurrent {
				want = append(want, b)
			}
		}
		wantBranches(t, next, want)
	})
}

func TestRegisterRefusalsReturnTheReceiver(t *testing.T) {
	r := register("mvr1{a:" + maxCount + "=x;b:2=y}")
	refused := func(want error) func(causal.MvReg[string], error) {
		return func(got causal.MvReg[string], err error) {
			t.Helper()
			if !errors.Is(err, want) || got.String() != r.String() {
				t.Errorf("got %v, %v; want %v, %v", got, err, r, want)
			}
		}
	}
	refused(causal.ErrStale)(r.Set("b", "z", clock("b:1")))
	refused(causal.ErrEmptyID)(r.Set("", "z", r.Clock()))
	refused(causal.ErrEmptyID)(r.Resolve("", "z"))
	refused(causal.ErrOverflow)(r.Resolve("a", "z"))

	wantText(t, must(r.Resolve("b", "z")), "mvr1{a:"+maxCount+",b:3=z}")
}

func TestConcurrentWritesOfOneValueStaySeparate(t *testing.T) {
	base := applied(causal.Stamped[int64]{Value: 100})
	merged := must(base.Resolve("a", 40)).Merge(must(base.Resolve("b", 40)))
	wantText(t, merged, "mvr1{a:1=40;b:1=40}")
	if !merged.IsForked() || !slices.Equal(merged.Values(), []int64{40, 40}) {
		t.Errorf("forked is %v, with values %v", merged.IsForked(), merged.Values())
	}
}

func TestTwoCopiesWritingUnderOneID(t *testing.T) {
	base := register("mvr1{a:1=old}")
	x, y := must(base.Resolve("a", "x")), must(base.Resolve("a", "y"))
	wantText(t, x.Merge(y), "mvr1{a:2=x;a:2=y}")
	wantText(t, y.Merge(x), "mvr1{a:2=x;a:2=y}")
	wantText(t, must(x.Merge(y).Resolve("a", "z")), "mvr1{a:3=z}")
	// The documented limit: x's next write passes for one that saw y.
	wantText(t, must(x.Resolve("a", "z")).Merge(y), "mvr1{a:3=z}")
}

func TestResolveDominatesEveryBranch(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		r := anyRegister.Draw(t, "r")
		resolved := must(r.Resolve(anyID.Draw(t, "id"), "chosen"))
		if resolved.IsForked() || !slices.Equal(resolved.Values(), []string{"chosen"}) {
			t.Fatalf("resolved to %v", resolved)
		}
		for _, b := range r.Branches() {
			if resolved.Clock().Compare(b.Clock) != causal.After {
				t.Fatalf("%v does not dominate %v", resolved, b.Clock)
			}
		}
		wantText(t, r.Merge(resolved), resolved.String())
	})
}

func TestConcurrentResolutionsForkAgain(t *testing.T) {
	forked := register("mvr1{a:1=x;b:1=y}")
	merged := must(forked.Resolve("a", "x")).Merge(must(forked.Resolve("b", "y")))
	wantText(t, merged, "mvr1{a:1,b:2=y;a:2,b:1=x}")
}

func TestRegistersDoNotAlias(t *testing.T) {
	text := []byte("mvr1{b:1=x;c:1=y}")
	var parent causal.MvReg[string]
	if err := parent.UnmarshalText(text); err != nil {
		t.Fatal(err)
	}
	clear(text)
	parent = parent.Merge(parent) // leaves spare capacity
	first, second := must(parent.Apply(write("a:1", "p"))), must(parent.Apply(write("d:1", "q")))
	clear(parent.Values())
	clear(parent.Branches())
	wantBranches(t, parent, []causal.Stamped[string]{write("b:1", "x"), write("c:1", "y")})
	wantText(t, first, "mvr1{a:1=p;b:1=x;c:1=y}")
	wantText(t, second, "mvr1{b:1=x;c:1=y;d:1=q}")
}

// wantBranches compares as sets: want may be in any order and hold repeats.
func wantBranches(t rapid.TB, r causal.MvReg[string], want []causal.Stamped[string]) {
	t.Helper()
	describe := func(writes []causal.Stamped[string]) []string {
		var lines []string
		for _, w := range writes {
			lines = append(lines, w.Clock.String()+" "+w.Value)
		}
		slices.Sort(lines)
		return lines
	}
	if got, want := describe(r.Branches()), slices.Compact(describe(want)); !slices.Equal(got, want) {
		t.Fatalf("got branches %q, want %q", got, want)
	}
}
