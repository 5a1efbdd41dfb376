package docs_test

// This file follows causal.md.

import (
	"maps"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/model/causal"
)

func TestVectorClock(t *testing.T) {
	var zero, full causal.VectorClock
	a, b := must(zero.Increment("a")), must(zero.Increment("b"))
	both := must(a.Observe("a", b))
	equal(t, "text", string(must(both.MarshalText())), "a:2,b:1")
	equal(t, "a to both", a.Compare(both), causal.Before)
	equal(t, "both to a", both.Compare(a), causal.After)
	equal(t, "a to b", a.Compare(b), causal.Concurrent)
	equal(t, "merged", both.Merge(a).Compare(both), causal.Equal)
	equal(t, "count", both.Get("a"), maps.Collect(both.All())["a"])

	is(t, full.UnmarshalText([]byte("a:18446744073709551615")), nil)
	_, err := full.Increment("a")
	is(t, err, causal.ErrOverflow)
}

func TestRegister(t *testing.T) {
	var empty causal.MvReg[string]
	a := must(empty.Set("a", "Europa", empty.Clock()))
	b := must(empty.Set("b", "Titan", empty.Clock()))
	fork := a.Merge(b)
	equal(t, "forked", fork.IsForked(), true)
	equal(t, "values", strings.Join(fork.Values(), " "), "Europa Titan")
	branch := b.Branches()[0]
	applied := must(a.Apply(causal.Stamped[string]{Value: branch.Value, Clock: branch.Clock}))
	equal(t, "text", string(must(applied.MarshalText())), "mvr1{a:1=Europa;b:1=Titan}")
	equal(t, "resolved", string(must(must(fork.Resolve("a", "Io or Titan")).MarshalText())), "mvr1{a:2,b:1=Io%20or%20Titan}")

	_, err := a.Set("a", "Io", empty.Clock())
	is(t, err, causal.ErrStale)
	_, err = causal.MvReg[float64]{}.Resolve("a", 0.5)
	is(t, err, causal.ErrValue)
	is(t, empty.UnmarshalText([]byte("mvr1{")), causal.ErrMalformed)
	is(t, empty.UnmarshalText([]byte("mvr2{}")), causal.ErrVersion)

	var wide causal.MvReg[int64]
	for i := range 1025 {
		wide = must(wide.Set(strings.Repeat("x", i/200+1)+string(rune('A'+i%200)), 0, causal.VectorClock{}))
	}
	_, err = wide.MarshalText()
	is(t, err, causal.ErrTooManyBranches)
}
