package advise

import (
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// An outage is a sender and a receiver between which nothing passes, or one replica twice if it does not run.
type outageSet [4][4]bool

// outagesOf runs a script, and returns what is out in the middle of each second.
func outagesOf(t *testing.T, s Subject, scripts ...[]scenario.Step) (seconds [12]outageSet) {
	t.Helper()
	sc := *s.Scenario
	sc.Script = slices.Concat(scripts...)
	slices.SortStableFunc(sc.Script, byTime)
	var cuts outageSet
	var groups [4]int
	s.Options.Observe = func(e *sim.Event) {
		switch e.Kind {
		case sim.EventPartition, sim.EventHeal:
			for i, group := range e.Groups {
				for _, replica := range group {
					groups[replica] = i
				}
			}
		case sim.EventCut, sim.EventMend:
			cuts[e.Replica][e.Peer] = e.Kind == sim.EventCut
		case sim.EventCrash, sim.EventPause, sim.EventRestart, sim.EventResume:
			cuts[e.Replica][e.Replica] = e.Kind == sim.EventCrash || e.Kind == sim.EventPause
		default:
			return
		}
		for second := e.Time / time.Second; second < 12; second++ {
			for i := range 16 {
				seconds[second][i/4][i%4] = cuts[i/4][i%4] || groups[i/4] != groups[i%4]
			}
		}
	}
	if _, err := sim.Run(t.Context(), &sc, s.Design, s.Options); err != nil {
		t.Fatal(err)
	}
	return seconds
}

func TestAnAddedOutageLiesOverThoseOfTheScript(t *testing.T) {
	s := outageSubject(t, `
		initial: 8
		replicas: [a, b, c, d]
		duration: 12s
		script:
		- {at: 1s, cut: c, to: d}
		- {at: 2s, partition: [[a]]}
		- {at: 2s, crash: a, lasts: 4s}
		- {at: 3s, crash: b}
		- {at: 3s, pause: c}
		- {at: 4s, partition: [[a, b], [c]]}
		- {at: 7s, heal: true}
		- {at: 7s, restart: b}
		- {at: 8s, resume: c}
		- {at: 8s, wipe: d}
		- {at: 9s, partition: [[d]]}`)
	sc, bare := s.Scenario, *s.Scenario
	bare.Script = nil
	scripted := outagesOf(t, s, sc.Script)
	for _, p := range listPlaces(sc, make([]int64, 4)) {
		for at := time.Duration(0); at <= 9*time.Second; at += time.Second {
			want := outagesOf(t, s, p.steps(&bare, at, 3*time.Second))
			for second := range want {
				for i := range 16 {
					want[second][i/4][i%4] = want[second][i/4][i%4] || scripted[second][i/4][i%4]
				}
			}
			if steps := p.steps(sc, at, 3*time.Second); outagesOf(t, s, sc.Script, steps) != want {
				t.Errorf("%s of %v at %s is not added to the script's outages by %+v", p.kind, p.replicas, at, steps)
			}
		}
	}
}
