package replica_test

import (
	"fmt"
	"testing"
)

func TestACounterThatItsPriorHasPlacedIsSilent(t *testing.T) {
	for _, rest := range []string{
		"replicas: 7\npolicy: diffuse",
		"replicas: {a: 90, b: 0, c: 9, d: 1}\npolicy: diffuse\nnetwork: {topology: line}",
		"replicas: {a: 85, b: 5, c: 10}\npolicy: diffuse\ngossip: {scope: neighbours}",
		"replicas: {a: 75, b: 25}\npolicy: {name: diffuse, weights: {a: 3, b: 1}, prior: 20}",
	} {
		if run := pass(t, "initial: 100\nduration: 1h\n"+rest); run.Messages != 0 {
			t.Errorf("it sent %d messages with\n%s", run.Messages, rest)
		}
	}
}

func TestDiffusePlacesAFirstDepositByItsPrior(t *testing.T) {
	for _, c := range []struct {
		text string
		want []int64
	}{
		{"initial: 0\nreplicas: [a, b, c]\npolicy: {name: diffuse, tolerance: 1%}", []int64{300, 300, 300}},
		{"initial: 0\nreplicas: [a, b, c]\npolicy: {name: diffuse, tolerance: 1%, weights: {a: 1, b: 6, c: 2}, prior: 12}", []int64{100, 600, 200}},
		{"initial: 9\nreplicas: {a: 1, b: 8, c: 0}\npolicy: {name: diffuse, tolerance: 1%}", []int64{101, 808, 0}},
	} {
		got := balances(pass(t, c.text+"\nduration: 1m\nscript: [{at: 1s, replica: a, deposit: 900}]"))
		for i, want := range c.want {
			if max(got[i]-want, want-got[i]) > 10 {
				t.Errorf("the balances are %v, want about %v, with\n%s", got, c.want, c.text)
			}
		}
	}
}

// The prior is worth 12 spends, 3 of them at a, so a's share should be (3 + spends) / (12 + spends).
func TestSpendsOutweighThePriorStepByStep(t *testing.T) {
	for _, spends := range []int{8, 9, 12, 30} {
		script := ""
		for i := range spends {
			script += fmt.Sprintf("\n  - {at: %dm, replica: a, spend: 10}", i+1)
		}
		run := pass(t, "initial: 1_000_000\nreplicas: [a, b, c, d]\npolicy: {name: diffuse, tolerance: 1%}\nscript:"+script)
		got, want := float64(balances(run)[0])/float64(run.Value.Final), float64(3+spends)/float64(12+spends)
		if got < want-0.04 || got > want+0.04 {
			t.Errorf("after %d spends a holds %.2f, want %.2f", spends, got, want)
		}
	}
}

func TestWeightsAreOutweighedOnlyIfTheyAreAPrior(t *testing.T) {
	for setting, outweighed := range map[string]bool{"": false, ", prior: 12": true} {
		got := balances(pass(t, `
			initial: 10_000
			replicas: [a, b]
			policy: {name: diffuse, weights: {a: 9, b: 1}`+setting+`}
			duration: 100s
			workload: [{replicas: [b], rate: 1/s, spend: 1}]`))
		if got[1] > got[0] != outweighed {
			t.Errorf("with weights%s, the balances are %v", setting, got)
		}
	}
}

func TestRestartingEveryReplicaDoesNotUndoWhatDemandHasPlaced(t *testing.T) {
	got := balances(pass(t, `
		initial: 10_000
		replicas: [a, b]
		policy: diffuse
		duration: 2m
		workload: [{replicas: [a], rate: 1/s, spend: 1, until: 60s}]
		script: [{at: 90s, restart: a}, {at: 90s, restart: b}]`))
	if got[0] < 2*got[1] {
		t.Errorf("the balances are %v", got)
	}
}

// After its restart b has no weight, though a has one. c still follows the prior.
func TestTwoReplicasWithNoWeightAgreeOnWhatToMove(t *testing.T) {
	got := balances(pass(t, `
		initial: 3000
		replicas: [a, b, c]
		policy: {name: diffuse, every: 1s}
		duration: 1m
		network: {topology: line}
		workload: [{replicas: [a], rate: 20/s, spend: 1, until: 1s}]
		script:
		  - {at: 100ms, crash: b, lasts: 10s}
		  - {at: 30s, replica: c, spend: 1000}`))
	if got[2] == 0 {
		t.Errorf("the balances are %v", got)
	}
}

func TestAColdStartWithAmpleStockCostsNoMoreThanGossip(t *testing.T) {
	const text = "initial: 1000\nreplicas: 10\nduration: 60s\nworkload: [{rate: 0.05/s, spend: 1}]\npolicy: "
	if got, least := pass(t, text+"diffuse").Messages, pass(t, text+"on-demand").Messages; got > 2*least {
		t.Errorf("it sent %d messages, and on-demand %d", got, least)
	}
}

func TestAReplicaThatIsRunningOutActsOnItsFirstSpends(t *testing.T) {
	got := balances(pass(t, "initial: 40\nreplicas: [a, b, c, d]\npolicy: diffuse\nduration: 1m\nscript: [{at: 1s, replica: a, spend: 8}]"))
	if got[0] < 6 {
		t.Errorf("the balances are %v", got)
	}
}
