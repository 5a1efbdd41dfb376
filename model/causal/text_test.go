package causal_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/model/causal"
	"pgregory.net/rapid"
)

func TestAnyIDAndValueRoundTripOrAreRefused(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var r causal.MvReg[string]
		for range rapid.IntRange(1, 4).Draw(t, "writes") {
			id, value := anyBytes.Draw(t, "id"), anyBytes.Draw(t, "value")
			var base causal.MvReg[string]
			if rapid.Bool().Draw(t, "reads first") {
				base = r
			}
			written, err := base.Resolve(id, value)
			if (id == "") != (err != nil) {
				t.Fatalf("id %q gives %v", id, err)
			}
			r = r.Merge(written)
		}
		got := register(string(must(r.MarshalText())))
		if !slices.EqualFunc(got.Branches(), r.Branches(), sameWrite) {
			t.Fatalf("%v reads back as %q", r, got.Branches())
		}
		if c := clock(string(must(r.Clock().MarshalText()))); c.Compare(r.Clock()) != causal.Equal {
			t.Fatalf("%v reads back as %v", r.Clock(), c)
		}
	})
}

func sameWrite(a, b causal.Stamped[string]) bool {
	return a.Value == b.Value && a.Clock.Compare(b.Clock) == causal.Equal
}

// damaged replaces up to two bytes of text with up to two others.
func damaged(t *rapid.T, text string) string {
	from := rapid.IntRange(0, len(text)).Draw(t, "from")
	to := rapid.IntRange(from, min(from+2, len(text))).Draw(t, "to")
	patch := rapid.StringOfN(rapid.RuneFrom([]rune("abc0129,:;={}%B \n")), 0, 2, -1).Draw(t, "patch")
	return text[:from] + patch + text[to:]
}

func TestDamagedTextIsRefusedOrCanonical(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		c, r := anyClock.Draw(t, "clock").String(), anyRegister.Draw(t, "register").String()
		for range 20 {
			checkClockText(t, damaged(t, c))
			checkRegisterText[string](t, damaged(t, r))
		}
	})
}

func TestTornRegisterIsRefused(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := must(anyRegister.Draw(t, "r").Apply(write("z:1", anyBytes.Draw(t, "value")))).String()
		for length := range len(text) {
			if _, err := parse[string](text[:length]); !errors.Is(err, causal.ErrMalformed) {
				t.Fatalf("%q gives %v", text[:length], err)
			}
		}
	})
}

func TestFailedParseLeavesTheReceiver(t *testing.T) {
	c, r := clock("z:1"), register("mvr1{z:1=kept}")
	if c.UnmarshalText([]byte("a:1,b")) == nil || r.UnmarshalText([]byte("mvr1{a:1=x;a:2=y}")) == nil {
		t.Fatal("accepted")
	}
	wantText(t, c, "z:1")
	wantText(t, r, "mvr1{z:1=kept}")
}

func TestParseReplacesTheReceiver(t *testing.T) {
	c, r := clock("z:1"), register("mvr1{z:1=gone}")
	if err := errors.Join(c.UnmarshalText(nil), r.UnmarshalText([]byte("mvr1{}"))); err != nil {
		t.Fatal(err)
	}
	wantText(t, c, "")
	wantText(t, r, "mvr1{}")
}

// forkOf returns the text of a register with that many concurrent branches.
func forkOf(branches int) string {
	texts := make([]string, branches)
	for i := range texts {
		texts[i] = fmt.Sprintf("p%04d:1=x", i)
	}
	return "mvr1{" + strings.Join(texts, ";") + "}"
}

func TestBranchLimitBindsOnlyText(t *testing.T) {
	widest := register(forkOf(1024))
	if got := string(must(widest.MarshalText())); got != forkOf(1024) {
		t.Errorf("the widest register reads back as %.60s", got)
	}
	tooWide := widest.Merge(register("mvr1{p1024:1=x}"))
	wantText(t, tooWide, forkOf(1025))
	if _, err := tooWide.MarshalText(); !errors.Is(err, causal.ErrTooManyBranches) {
		t.Errorf("writing gives %v", err)
	}
	if _, err := parse[string](forkOf(1025)); !errors.Is(err, causal.ErrTooManyBranches) {
		t.Errorf("reading gives %v", err)
	}
	if _, err := must(tooWide.Resolve("a", "x")).MarshalText(); err != nil {
		t.Errorf("writing after Resolve gives %v", err)
	}
}

// A quadratic parser would take minutes over this.
func TestLongClockRoundTrips(t *testing.T) {
	text := []byte("a:1")
	for i := range 100_000 {
		text = fmt.Appendf(text, ",p%06d:1", i)
	}
	long := "mvr1{" + string(text) + "=x}"
	if register(long).String() != long {
		t.Error("the text changed")
	}
}

func TestErrorsDoNotRepeatLongInput(t *testing.T) {
	long := strings.Repeat("9", 10_000)
	for _, text := range []string{
		long, "mvr" + long, "mvr1{" + long + "}", "mvr1{" + long + "=1}", "mvr1{a:" + long + "=1}",
		"mvr1{a:1," + long + ":1=1}", "mvr1{a:1=" + long + "}", "mvr1{a:1=%z" + long + "}",
	} {
		if _, err := parse[int64](text); err == nil || len(err.Error()) > 200 {
			t.Errorf("%.20q gives %.300v", text, err)
		}
	}
}

func TestTextFormsServeAsJSON(t *testing.T) {
	type message struct {
		Write    causal.Stamped[int64]
		Register causal.MvReg[int64]
	}
	const want = `{"Write":{"Value":5,"Clock":"a:2,b:1"},"Register":"mvr1{a:1=-7}"}`
	if got := must(json.Marshal(message{write("a:2,b:1", int64(5)), applied(write("a:1", int64(-7)))})); string(got) != want {
		t.Errorf("got %s", got)
	}
	var m message
	if err := json.Unmarshal([]byte(want), &m); err != nil {
		t.Fatal(err)
	}
	wantText(t, m.Write.Clock, "a:2,b:1")
	wantText(t, m.Register, "mvr1{a:1=-7}")
}
