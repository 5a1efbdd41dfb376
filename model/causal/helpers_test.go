package causal_test

import (
	"github.com/escrowsim/escrowsim/model/causal"
	"pgregory.net/rapid"
)

const maxCount = "18446744073709551615"

// must unwraps the result of an operation that the test expects to succeed.
func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

func clock(text string) causal.VectorClock {
	var c causal.VectorClock
	err := c.UnmarshalText([]byte(text))
	return must(c, err)
}

func parse[T comparable](text string) (causal.MvReg[T], error) {
	var r causal.MvReg[T]
	err := r.UnmarshalText([]byte(text))
	return r, err
}

func register(text string) causal.MvReg[string] {
	return must(parse[string](text))
}

func write[T any](clockText string, value T) causal.Stamped[T] {
	return causal.Stamped[T]{Value: value, Clock: clock(clockText)}
}

func applied[T comparable](writes ...causal.Stamped[T]) causal.MvReg[T] {
	var r causal.MvReg[T]
	for _, w := range writes {
		r = must(r.Apply(w))
	}
	return r
}

// ticked builds a clock without the parser, by one increment for each id.
func ticked(ids ...string) causal.VectorClock {
	var c causal.VectorClock
	for _, id := range ids {
		c = must(c.Increment(id))
	}
	return c
}

func wantText(t rapid.TB, got interface{ String() string }, want string) {
	t.Helper()
	if got.String() != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// The domains are small so that equal clocks, equal values and overwritten
// branches are all common.
var (
	fewIDs    = []string{"a", "ab", "b", "c"}
	anyID     = rapid.SampledFrom(fewIDs)
	anyEvents = rapid.SliceOfN(anyID, 0, 6)
	anyClock  = rapid.Map(anyEvents, func(ids []string) causal.VectorClock { return ticked(ids...) })
	anyWrite  = rapid.Custom(func(t *rapid.T) causal.Stamped[string] {
		return causal.Stamped[string]{
			Value: rapid.SampledFrom([]string{"", "x", "y;"}).Draw(t, "value"),
			Clock: ticked(rapid.SliceOfN(anyID, 0, 3).Draw(t, "events")...),
		}
	})
	anyRegister = rapid.Map(rapid.SliceOfN(anyWrite, 0, 4), func(writes []causal.Stamped[string]) causal.MvReg[string] {
		return applied(writes...)
	})
	anyBytes = rapid.OneOf(
		rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, 8), func(b []byte) string { return string(b) }),
		rapid.StringOfN(rapid.RuneFrom([]rune("%,:;={}a25 \né")), 0, 6, -1),
	)
)
