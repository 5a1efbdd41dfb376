package causal_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/model/causal"
)

// The formats are frozen, so no flag rewrites the golden files: a test that
// fails here means that stored text has changed its meaning.

// A goldenCase is a line of a golden file: a label, a space and a quoted text.
type goldenCase struct{ label, text string }

func readGolden(name string) []goldenCase {
	var cases []goldenCase
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join("testdata", name))))) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			label, quoted, _ := strings.Cut(line, " ")
			cases = append(cases, goldenCase{label, must(strconv.Unquote(quoted))})
		}
	}
	return cases
}

func everyByte() string {
	var all []byte
	for b := range 256 {
		all = append(all, byte(b))
	}
	return string(all)
}

func TestGoldenClocks(t *testing.T) {
	clocks := map[string]causal.VectorClock{
		"zero":         {},
		"plain":        ticked("b", "a", "a"),
		"incarnations": ticked("eu/west#2", "eu/west#10"),
		"byte-order":   ticked("é", "~", "{", "ab", "a", "Z", " "),
		"separators":   ticked("a:1,b", "100%"),
		"every-byte":   ticked(everyByte()),
	}
	cases := readGolden("clocks.golden")
	if len(cases) != len(clocks) {
		t.Fatalf("%d lines for %d clocks", len(cases), len(clocks))
	}
	for _, tc := range cases {
		want := clocks[tc.label]
		if got := string(must(want.MarshalText())); got != tc.text || clock(tc.text).Compare(want) != causal.Equal {
			t.Errorf("%s: written as %q, and %q is read as %q", tc.label, got, tc.text, clock(tc.text))
		}
	}
}

func TestGoldenRegisters(t *testing.T) {
	registers := map[string][]causal.Stamped[string]{
		"zero":         {},
		"initial":      {write("", "")},
		"fork":         {write("a:1", "Europa"), write("b:1", "Titan")},
		"resolved":     {write("a:2,b:1", "Titan")},
		"equal-values": {write("a:1", "40"), write("b:1", "40")},
		"equal-clocks": {write("a:1", "10"), write("a:1", "9"), write("a:1", "z"), write("a:1", "{")},
		"count-order":  {write("a:9,b:2", "x"), write("a:10,b:1", "x")},
		"id-order":     {write("a:1,z:1", "x"), write("a:1,%7B:1", "x"), write("b:1", "x")},
		"separators":   {write("%3D%3B:1", "{a:1=x;%}\n")},
		"largest":      {write("a:"+maxCount, "\xff\x00é")},
	}
	cases := readGolden("registers.golden")
	if len(cases) != len(registers) {
		t.Fatalf("%d lines for %d registers", len(cases), len(registers))
	}
	for _, tc := range cases {
		want := registers[tc.label]
		if got := string(must(applied(want...).MarshalText())); got != tc.text {
			t.Errorf("%s: written as %q, want %q", tc.label, got, tc.text)
		}
		if got := register(tc.text).Branches(); !slices.EqualFunc(got, want, sameWrite) {
			t.Errorf("%s: read as %q, want %q", tc.label, got, want)
		}
	}
}

func TestGoldenRefusals(t *testing.T) {
	for _, tc := range readGolden("refused.golden") {
		_, err := parse[string](tc.text)
		want := causal.ErrMalformed
		switch tc.label {
		case "clock":
			err = new(causal.VectorClock).UnmarshalText([]byte(tc.text))
		case "version":
			want = causal.ErrVersion
		}
		if !errors.Is(err, want) {
			t.Errorf("%s %q gives %v, want %v", tc.label, tc.text, err, want)
		}
	}
}
