package outage_test

import (
	"reflect"
	"testing"

	"github.com/escrowsim/escrowsim/sim/internal/outage"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func TestAStepEndsOnlyTheOutagesWhosePlaceItTakes(t *testing.T) {
	var (
		cut, other     = outage.OfLinks(nil, 0, 1), outage.OfLinks(nil, 1, 0)
		split, resplit = outage.OfLinks([][]int{{0}}, 0, 0), outage.OfLinks([][]int{{1}}, 0, 0)
		pause, crash   = scenario.Step{Action: scenario.Pause}, scenario.Step{Action: scenario.Crash}
		drift          = scenario.Step{Action: scenario.DriftClock, Drift: 5}
	)
	var f outage.InForce
	expect := func(want ...scenario.Step) {
		t.Helper()
		if got := f.At(0); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
	for _, step := range []scenario.Step{cut, split, pause, drift, other, crash, resplit} {
		f.Take(step)
	}
	expect(cut, drift, other, crash, resplit)
	f.End(cut)
	expect(drift, other, crash, resplit)
	f.Take(scenario.Step{Action: scenario.Heal})
	expect(drift, crash)
	f.Take(scenario.Step{Action: scenario.Restart})
	expect(drift)
}
