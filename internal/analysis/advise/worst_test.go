package advise

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
)

func outageSubject(t *testing.T, text string) Subject {
	t.Helper()
	sc := simtest.Parse(t, text)
	entry, err := designs.Find(sc.Design.Name)
	if err != nil {
		t.Fatal(err)
	}
	return Subject{Scenario: sc, Design: entry.Design, Options: sim.Options{Seed: 1}}
}

func worstOutage(t *testing.T, text string, lasts time.Duration, effort int64) *Outages {
	t.Helper()
	found, err := WorstOutage(t.Context(), outageSubject(t, text), OutageOptions{Lasts: lasts, Effort: effort})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// lostWith pastes steps at the end of a scenario, whose script must be its last key.
func lostWith(t *testing.T, text string, steps ...string) int64 {
	t.Helper()
	if !strings.Contains(text, "script:") {
		text += "\nscript:"
	}
	s := outageSubject(t, text+"\n- "+strings.Join(steps, "\n- "))
	result, err := sim.Run(t.Context(), s.Scenario, s.Design, s.Options)
	if err != nil {
		t.Fatal(err)
	}
	return result.Lost.Units
}

// gridWorst tries every crash, partition in two and cut at every step of time.
func gridWorst(t *testing.T, text string, lasts, step time.Duration) (worst int64, runs int) {
	sc := simtest.Parse(t, text)
	for at := time.Duration(0); at+lasts <= sc.Duration; at += step {
		try := func(steps ...string) { worst, runs = max(worst, lostWith(t, text, steps...)), runs+1 }
		heal := fmt.Sprintf("{at: %s, heal: true}", at+lasts)
		for _, replica := range sc.Replicas {
			try(fmt.Sprintf("{at: %s, crash: %s, lasts: %s}", at, replica.Name, lasts))
		}
		for set := 1; set < 1<<(len(sc.Replicas)-1); set++ {
			var side []string
			for i, replica := range sc.Replicas {
				if set>>i&1 == 1 {
					side = append(side, replica.Name)
				}
			}
			try(fmt.Sprintf("{at: %s, partition: [[%s]]}", at, strings.Join(side, ", ")), heal)
		}
		for _, link := range sc.Network.Links {
			a, b := sc.Replicas[link.A].Name, sc.Replicas[link.B].Name
			there, back := fmt.Sprintf("{at: %s, cut: %s, to: %s}", at, a, b), fmt.Sprintf("{at: %s, cut: %s, to: %s}", at, b, a)
			try(there, heal)
			try(back, heal)
			try(there, back, heal)
		}
	}
	return worst, runs
}

func TestTheWorstOutageIsNearThatOfAFullGrid(t *testing.T) {
	for _, c := range []struct {
		name, text  string
		lasts, step time.Duration
	}{
		{"steady demand", `
			initial: 60
			replicas: [a, b, c]
			duration: 10s
			timeout: 300ms
			workload: [{replicas: [a], rate: 4/s, spend: 1}, {replicas: [b, c], rate: 1/s, spend: 1}]`, 3 * time.Second, 250 * time.Millisecond},
		{"a short burst", `
			initial: 300
			replicas: [a, b, c]
			duration: 10s
			timeout: 100ms
			workload: [{rate: 1/s, spend: 1}, {replicas: [c], rate: 200/s, spend: 1, from: 6.3s, until: 6.5s}]`, 200 * time.Millisecond, 100 * time.Millisecond},
		{"stock that is at the hub for a moment", `
			initial: 0
			replicas: [hub, a, b]
			network: {topology: star}
			policy: {name: diffuse, weights: {a: 1, b: 1}}
			duration: 10s
			timeout: 200ms
			workload: [{replicas: [a, b], rate: 5/s, spend: 1, from: 4s}]
			script:
			- {at: 3.7s, replica: hub, deposit: 100}`, 4 * time.Second, 100 * time.Millisecond},
		{"two sites far from the stock", `
			initial: 100
			replicas: {a: 50, b: 50, c: 0, d: 0}
			network: {topology: ring}
			duration: 8s
			timeout: 300ms
			workload: [{replicas: [c, d], rate: 6/s, spend: 1, from: 2s, until: 6s}]`, 2 * time.Second, 500 * time.Millisecond},
		{"a leader", `
			initial: 40
			replicas: [a, b, c]
			design: leader
			duration: 8s
			timeout: 300ms
			workload: [{replicas: [b, c], rate: 3/s, spend: 1..2}]`, 2 * time.Second, 250 * time.Millisecond},
		{"periods and holds", `
			initial: 12
			period: 3s
			replicas: [a, b]
			duration: 9s
			timeout: 200ms
			workload: [{replicas: [a], rate: 5/s, spend: 1, hold: {lasts: 1s, released: 30%}}]`, 2 * time.Second, 100 * time.Millisecond},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			found := worstOutage(t, c.text, c.lasts, 300_000)
			worst := found.Outages[0]
			grid, runs := gridWorst(t, c.text, c.lasts, c.step)
			t.Logf("%+v in %d runs; the grid lost %d in %d", worst, found.Runs, grid, runs)
			if grid <= found.Baseline || 20*worst.Lost < 19*grid {
				t.Errorf("the search lost %d, the grid %d, and no outage %d", worst.Lost, grid, found.Baseline)
			}
			for i, outage := range found.Outages {
				if lost := lostWith(t, c.text, outage.Script...); lost != outage.Lost || i > 0 && lost > found.Outages[i-1].Lost {
					t.Errorf("the script of %+v, in place %d, loses %d", outage, i, lost)
				}
			}
		})
	}
}

func TestALargeGraphStaysWithinTheEffortAndSaysWhatWasLeft(t *testing.T) {
	const text = `
		initial: 3000
		replicas: 300
		network: {topology: ring}
		gossip: {scope: neighbours}
		policy: static
		duration: 10s
		workload: [{replicas: [r217], rate: 1/s, spend: 1}]`
	const effort = 200_000
	var spent int64
	options := OutageOptions{Lasts: 5 * time.Second, Effort: effort, Progress: func(events int64) { spent = events }}
	found, err := WorstOutage(t.Context(), outageSubject(t, text), options)
	if err != nil {
		t.Fatal(err)
	}
	if notes := strings.Join(found.Notes, " "); spent > effort*5/4 || !strings.Contains(notes, "places were not tried") || !strings.Contains(notes, "not every group") {
		t.Errorf("it took %d events, and says: %s", spent, notes)
	}
	if worst := found.Outages[0]; worst.Kind != Crashed || !slices.Equal(worst.Replicas, []string{"r217"}) {
		t.Errorf("the worst is %+v", worst)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	if again := worstOutage(t, text, options.Lasts, effort); !reflect.DeepEqual(found, again) {
		t.Error("more cores give another answer")
	}
}

func TestARunThatTakesAllTheEffortGivesNoAdvice(t *testing.T) {
	s := outageSubject(t, "{initial: 1e9, replicas: 2, duration: 300d, workload: [{rate: 100/s, spend: 1}]}")
	if _, err := WorstOutage(t.Context(), s, OutageOptions{Lasts: time.Hour, Effort: 100_000}); !errors.Is(err, ErrCutShort) {
		t.Errorf("got %v", err)
	}
}
