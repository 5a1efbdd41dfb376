package causal_test

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/model/causal"
)

func TestRelease1Clock(t *testing.T) {
	var c causal.VectorClock
	if err := c.UnmarshalText(must(os.ReadFile("../../testdata/release-1/clock.txt"))); err != nil {
		t.Fatal(err)
	}
	want := map[string]uint64{"a": 2, "eu/west#2": 1, "São Paulo:1,": 1}
	if got := maps.Collect(c.All()); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRelease1Register(t *testing.T) {
	var r causal.MvReg[string]
	if err := r.UnmarshalText(must(os.ReadFile("../../testdata/release-1/register.txt"))); err != nil {
		t.Fatal(err)
	}
	want := map[string]map[string]uint64{"Europa": {"a": 2}, "{x=1; é%}": {"a": 1, "b": 1}}
	if got := slices.Sorted(slices.Values(r.Values())); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
		t.Fatalf("the values are %q", got)
	}
	for _, branch := range r.Branches() {
		if got := maps.Collect(branch.Clock.All()); !maps.Equal(got, want[branch.Value]) {
			t.Errorf("%q has the clock %v, want %v", branch.Value, got, want[branch.Value])
		}
	}
}
