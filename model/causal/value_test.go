package causal_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/model/causal"
	"pgregory.net/rapid"
)

type budget int64

// hexByte shows that text methods take precedence over the underlying type.
type hexByte uint8

func (h hexByte) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%02x", uint8(h)), nil }

func (h *hexByte) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 8)
	*h = hexByte(n)
	return err
}

var errUnwritable = errors.New("unwritable")

// lossy keeps only the lower case of its name, and fails on two names.
type lossy struct{ name string }

func (l *lossy) MarshalText() ([]byte, error) {
	if l.name == "unwritable" {
		return nil, errUnwritable
	}
	return []byte(strings.ToLower(l.name)), nil
}

func (l *lossy) UnmarshalText(text []byte) error {
	l.name = string(text)
	if l.name == "unreadable" {
		return errors.New("unreadable")
	}
	return nil
}

// boxed satisfies comparable, yet == panics on what UnmarshalText puts in it.
type boxed struct{ content any }

func (boxed) MarshalText() ([]byte, error) { return nil, nil }

func (b *boxed) UnmarshalText([]byte) error {
	b.content = []int{}
	return nil
}

func roundTrips[T comparable](t *testing.T, value T, want string) {
	t.Helper()
	r := applied(write("a:1", value))
	wantText(t, r, "mvr1{a:1="+want+"}")
	if got := must(parse[T](r.String())).Values(); !slices.Equal(got, []T{value}) {
		t.Errorf("%v reads back as %v", value, got)
	}
}

func TestValuesThatRoundTrip(t *testing.T) {
	roundTrips(t, "", "")
	roundTrips(t, true, "true")
	roundTrips(t, false, "false")
	roundTrips(t, 0, "0")
	roundTrips(t, int8(-128), "-128")
	roundTrips(t, budget(math.MinInt64), "-9223372036854775808")
	roundTrips(t, uint64(math.MaxUint64), maxCount)
	roundTrips(t, hexByte(10), "0a")
	roundTrips(t, lossy{"kept"}, "kept")
	roundTrips(t, netip.MustParseAddr("2001:db8::1"), "2001%3Adb8%3A%3A1")
}

func refusedValue[T comparable](t *testing.T, value T) {
	t.Helper()
	r, err := causal.MvReg[T]{}.Resolve("a", value)
	if !errors.Is(err, causal.ErrValue) || len(r.Branches()) != 0 {
		t.Errorf("%#v gives %v, %v", value, r, err)
	}
}

func TestValuesThatAreRefused(t *testing.T) {
	refusedValue(t, 1.5)
	refusedValue(t, [2]int{})
	refusedValue(t, struct{ n int }{})
	refusedValue(t, big.NewInt(1))
	refusedValue[*int](t, nil)
	refusedValue[any](t, "a string")
	refusedValue[any](t, nil)
	refusedValue(t, lossy{"Upper"})
	refusedValue(t, lossy{"unreadable"})
	refusedValue(t, lossy{"unwritable"})
	refusedValue(t, boxed{[]int{}})
}

func TestRefusalKeepsTheBranchesAndTheCause(t *testing.T) {
	r, err := applied(write("a:1", lossy{"kept"})).Resolve("a", lossy{"unwritable"})
	if !errors.Is(err, errUnwritable) {
		t.Errorf("got %v", err)
	}
	wantText(t, r, "mvr1{a:1=kept}")
}

func refusedSpellings[T comparable](t *testing.T, spellings ...string) {
	t.Helper()
	for _, spelling := range spellings {
		if r, err := parse[T]("mvr1{a:1=" + spelling + "}"); !errors.Is(err, causal.ErrValue) {
			t.Errorf("%q as %T gives %v, %v", spelling, r, r, err)
		}
	}
}

func TestAValueHasOneSpelling(t *testing.T) {
	refusedSpellings[int64](t, "", "+1", "01", "-0", "1.0", "0x1", "1_0", "%201", "9223372036854775808")
	refusedSpellings[int8](t, "128", "-129")
	refusedSpellings[uint16](t, "-1", "65536")
	refusedSpellings[bool](t, "", "1", "t", "TRUE")
	refusedSpellings[hexByte](t, "a", "0A", "zz")
	refusedSpellings[lossy](t, "Upper", "unreadable", "unwritable")
	refusedSpellings[boxed](t, "")
	refusedSpellings[float64](t, "1")
}

func TestAnyInt64RoundTrips(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		value := rapid.Int64().Draw(t, "value")
		text := must(applied(write("a:1", value)).MarshalText())
		if got := must(parse[int64](string(text))).Values(); !slices.Equal(got, []int64{value}) {
			t.Fatalf("%s reads back as %v", text, got)
		}
	})
}
