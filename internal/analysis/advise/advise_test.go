package advise

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

func subject(t simtest.T, text string, at time.Duration) Subject {
	return Subject{Scenario: simtest.Parse(t, text), Design: replica.Design, Options: sim.Options{Seed: 1}, At: at}
}

func TestBudgetInFlightCountsOnlyIfItCanStillArrive(t *testing.T) {
	const start = `
		initial: 100
		replicas: {a: 70, b: 30, c: 0}
		duration: 9s
		network: {latency: 50ms}
		script:
		`
	const grant = "- {at: 1s, replica: a, grant: 20, to: b}\n"
	for name, c := range map[string]struct {
		script string
		at     time.Duration
		side   []int
		want   string // guaranteed/ceiling
	}{
		"before the grant":           {grant, time.Second, []int{0}, "70/70 30/30 0/30"},
		"it has to cross the cut":    {grant, 1020 * time.Millisecond, []int{0}, "50/50 30/30 0/30"},
		"it is within the group":     {grant, 1020 * time.Millisecond, []int{2}, "50/100 30/100 0/0"},
		"it has arrived":             {grant, 1060 * time.Millisecond, []int{0}, "50/50 50/50 0/50"},
		"it waits at a paused one":   {"- {at: 0s, pause: b}\n" + grant, 1060 * time.Millisecond, []int{0}, "50/50 30/50 0/50"},
		"only a third has heard":     {"- {at: 0s, cut: a, to: b}\n" + grant, 2 * time.Second, []int{0}, "50/50 30/50 0/50"},
		"a crash has undone it":      {"- {at: 0s, crash: a, when: after-store, unsynced: lost}\n" + grant, 2 * time.Second, []int{0}, "70/70 30/30 0/30"},
		"its receiver lost its disk": {grant + "- {at: 1010ms, wipe: b}", 2 * time.Second, []int{2}, "50/50 0/50 0/0"},
	} {
		var got []string
		for _, r := range mustAdvise(t, subject(t, start+c.script, c.at), [][]int{c.side}).Replicas {
			got = append(got, fmt.Sprintf("%d/%d", r.Guaranteed, r.Ceiling))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestASideThatItsLinksDoNotConnectIsSeveralGroups(t *testing.T) {
	advice := mustAdvise(t, subject(t, "{initial: 40, replicas: 4, network: {topology: line}}", 0), [][]int{{1}})
	want := []Group{{Replicas: []string{"r0"}, Ceiling: 10}, {Replicas: []string{"r1"}, Ceiling: 10}, {Replicas: []string{"r2", "r3"}, Ceiling: 20}}
	if !reflect.DeepEqual(advice.Groups, want) {
		t.Errorf("got %+v", advice.Groups)
	}
}

func TestLifetimes(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 1
		replicas: [steady, late, brief, lumpy, idle]
		duration: 60s
		workload:
		- {replicas: [steady, lumpy], rate: 1/2s, spend: 1..3}
		- {replicas: [late], rate: 10/s, spend: 1, from: 30s}
		- {replicas: [brief], rate: 3/s, spend: 1, until: 20s}
		- {rate: 9/s, deposit: 9}
		script:
		- {at: 5s, replica: lumpy, spend: 500}
		- {at: 15s, replica: lumpy, spend: 95}
		- {at: 40s, replica: idle, spend: 100}`)
	spell := func(lasts []*time.Duration) (text string) {
		for _, d := range lasts {
			text += fmt.Sprint(" ", d)
		}
		return text
	}
	const from = 10 * time.Second
	if got, want := spell(lifetimes(sc, from, []int64{100, 100, 100, 99, 100}, func(i int) int { return i })), " 1m40s 30s <nil> 5s <nil>"; got != want {
		t.Errorf("on their own:%s, want%s", got, want)
	}
	// 145 go in 10 s, 20 in the next 10, and the last 60 at 12 a second.
	if got, want := spell(lifetimes(sc, from, []int64{225}, func(int) int { return 0 })), " 25s"; got != want {
		t.Errorf("together:%s, want%s", got, want)
	}
	if got, want := demandFrom(sc, from), []int64{50, 300, 30, 145, 100}; !reflect.DeepEqual(got, want) {
		t.Errorf("demand is %v, want %v", got, want)
	}
}

func TestParseSides(t *testing.T) {
	sc := simtest.Parse(t, `{initial: 1, replicas: [a, A, "Washington, DC", "EU (London) eu-west-2", "EU (Paris) eu-west-3", São Paulo]}`)
	for lists, want := range map[string]string{
		"a, A|london":      "[[0 1] [3]]",
		"A,Washington, DC": "[[1 2]]",
		"sao paulo":        "[[5]]",
		"eu-west-3":        "[[4]]",
		"eu":               `could be "EU (London) eu-west-2" or "EU (Paris) eu-west-3"`,
		"a|a":              "named twice",
		"a,":               "a name is missing",
		"?":                "no replica",
		"west":             "no replica",
	} {
		if got := fmt.Sprint(ParseSides(sc, strings.Split(lists, "|"))); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", lists, got, want)
		}
	}
}
