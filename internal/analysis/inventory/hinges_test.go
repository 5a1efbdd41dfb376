package inventory

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func TestWhatAComparisonHingesOn(t *testing.T) {
	const crash = "{at: 50s, crash: b, lasts: 10s}"
	for text, want := range map[string]string{
		"": "The scenario has no outage",
		"faults: {crashes: {every: 1000s, lasts: 1s}}":                                            "Most runs meet no outage: about 9.5% do.",
		"faults: {crashes: {every: 1s, lasts: 1s}}":                                               "Each replica is cut off or down for about 16.6% of the time.",
		"script: [{at: 10s, partition: [[a]]}, {at: 40s, heal: true}, {at: 90s, lose: c}]":        "Share of the time cut off or down: a 30.0%, c 10.0%.",
		"script: [{at: 10s, partition: [[a, b]]}, {at: 20s, pause: c}]":                           "Share of the time cut off or down: c 90.0%.",
		"workload: [{rate: 1/s, spend: 1}]\nscript: [{at: 1s, replica: b, spend: 900}]":           "One order is 75.0% of all demand: 900 units, at b after 1s. The scenario",
		"script: [{at: 1s, replica: a, spend: 6}, {at: 1s, replica: b, spend: 5}, " + crash + "]": "Share of the time cut off or down: b 10.0%.",
	} {
		got := strings.Join(Of(simtest.Parse(t, "initial: 9\nreplicas: [a, b, c]\nduration: 100s\n"+text)).Hinges, " ")
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %q, want %q", text, got, want)
		}
	}
}

func TestALogOutsideTheRunIsNoOutage(t *testing.T) {
	sc := simtest.Parse(t, "{initial: 9, replicas: 3, duration: 100s}")
	sc.Faults.Outages = &[]scenario.IncidentLog{{As: scenario.Crash, Incidents: []scenario.Incident{{From: time.Hour, Until: 2 * time.Hour}}}}
	if got := Of(sc).Hinges; len(got) != 1 || !strings.HasPrefix(got[0], "No outage strikes") {
		t.Errorf("it hinges on %q", got)
	}
}

func TestTheShareOutIsWhatRunsMeet(t *testing.T) {
	const seeds = 300
	sc := simtest.Parse(t, "{initial: 9, replicas: 3, duration: 100s, faults: {crashes: {every: 40s, lasts: 5s..35s}}, script: [{at: 90s, lose: r2}]}")
	sc.Faults.Outages = &[]scenario.IncidentLog{{
		As: scenario.Crash, Period: 70 * time.Second, Start: scenario.Range[time.Duration]{Max: 70*time.Second - 1},
		Incidents: []scenario.Incident{{From: 0, Until: 20 * time.Second}, {From: 10 * time.Second, Until: 25 * time.Second}},
	}}
	var met [3]float64
	for seed := range uint64(seeds) {
		// Each crash counts to the end, and each restart takes the rest off again.
		for _, e := range simtest.Record(t, sc, replica.Design, seed).Of(sim.EventCrash, sim.EventRestart) {
			rest := max(1-float64(e.Time)/float64(sc.Duration), 0) / seeds
			if e.Kind == sim.EventRestart {
				rest = -rest
			}
			met[e.Replica] += rest
		}
	}
	for i, u := range Of(sc).Units {
		if math.Abs(u.Out-met[i]) > 0.02 {
			t.Errorf("%s is said to be out for %v, and was for %v", u.Replica, u.Out, met[i])
		}
	}
}
