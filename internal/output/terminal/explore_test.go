package terminal

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/analysis/explore"
	"github.com/escrowsim/escrowsim/sim"
)

func TestStrongResultShowsTheRealTraces(t *testing.T) {
	page, err := os.ReadFile("../../../docs/STRONG_RESULT.md")
	if err != nil {
		t.Fatal(err)
	}
	var shown []string
	for _, match := range regexp.MustCompile("(?s)`--design ([a-z-]+)`:\n\n```\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		design, trace := match[1], match[2]
		r, err := explore.Run(t.Context(), explore.Options{
			Instance: explore.Instance{Design: design, Budgets: []int64{1, 0}, MaxGrant: 2}, Invariant: sim.Floor, MaxMemory: 1 << 30,
		})
		if err != nil {
			t.Fatal(err)
		}
		if shown = append(shown, design); trace != counterexample(r) {
			t.Errorf("for %s the page should show:\n%s", design, counterexample(r))
		}
	}
	if !slices.Equal(shown, explore.Designs()[1:]) {
		t.Errorf("the page has traces for %v, not for %v", shown, explore.Designs()[1:])
	}
}
