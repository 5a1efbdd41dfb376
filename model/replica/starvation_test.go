package replica_test

import "testing"

const meshOfFour = "replicas: [a, b, c, d]\npolicy: diffuse\nnetwork: {latency: 40ms}\n"

func TestRareLargeOrdersAndSmallOnesAreBothServed(t *testing.T) {
	run := pass(t, meshOfFour+`initial: 0
duration: 120s
workload: [{rate: 10/s, spend: 1}, {rate: 0.1/s, spend: 100}, {replicas: [a], rate: 30/s, deposit: 1}]`)
	served := run.Spends.Served
	if large := (served.Units - served.Count) / 99 * 100; 4*large < served.Units || 4*large > 3*served.Units {
		t.Errorf("large orders got %d of %d units", large, served.Units)
	}
}

func TestSavingEndsWhenLargeOrdersDo(t *testing.T) {
	run := pass(t, meshOfFour+`initial: 0
duration: 120s
workload: [{rate: 2/s, spend: 1}, {replicas: [a], rate: 4/s, deposit: 1}]
script: [{at: 10s, replica: b, spend: 25}, {at: 12s, replica: b, spend: 25}]`)
	if run.Value.Final > 15 {
		t.Errorf("the balances are %v", balances(run))
	}
}

func TestAPoolThatCoversDemandIsNotScarce(t *testing.T) {
	run := pass(t, `
		initial: 60
		replicas: 8
		policy: diffuse
		duration: 60s
		network: {latency: 40ms}
		workload: [{rate: 1/s, spend: 1..3, hold: {lasts: 1s..3s, released: 100%}}]`)
	if 100*run.Spends.Served.Units < 99*run.Spends.Requested.Units {
		t.Errorf("it refused %+v", run.Reasons)
	}
}

func TestAQuietReplicaGetsItsShare(t *testing.T) {
	run := pass(t, meshOfFour+`initial: 0
duration: 300s
workload: [{replicas: [a, b, c], rate: 10/s, spend: 1}, {replicas: [d], rate: 0.1/s, spend: 1}, {replicas: [a], rate: 20/s, deposit: 1}]`)
	if evenness(run) < 0.75 {
		t.Errorf("it served with an evenness of %.2f", evenness(run))
	}
}
