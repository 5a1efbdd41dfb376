package replica_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

// evenness returns the share served at the least served replica, over that at the most.
func evenness(run simtest.Run) float64 {
	var shares []float64
	for _, r := range run.Replicas {
		if r.Spends.Requested.Count > 0 {
			shares = append(shares, r.ShareServed)
		}
	}
	return slices.Min(shares) / slices.Max(shares)
}

func checkRationing(t *testing.T, run simtest.Run) {
	t.Helper()
	if 100*run.Lost.Units > run.Ordered.Units || run.Answer.P99 > 2 || evenness(run) < 0.85 {
		t.Errorf("it lost %d of %d, answered in %+v, and served with an evenness of %.2f", run.Lost.Units, run.Ordered.Units, run.Answer, evenness(run))
	}
}

func TestDiffuseSharesScarceDepositsOnAnyGraph(t *testing.T) {
	for _, graph := range []string{"mesh", "line", "ring", "star"} {
		for scope, demand := range map[string]string{"all": "21/s", "neighbours": "40/s"} {
			t.Run(graph+" "+scope, func(t *testing.T) {
				checkRationing(t, pass(t, fmt.Sprintf(`
					initial: 0
					replicas: 6
					policy: diffuse
					duration: 60s
					gossip: {scope: %s}
					network: {topology: %s, jitter: 5ms, loss: 1%%, encode: true}
					workload:
					  - {replicas: [r1], rate: 80/s, deposit: 1}
					  - {replicas: [r0, r3, r4, r5], rate: %s, spend: 1}`, scope, graph, demand)))
			})
		}
	}
}

const quota = `
	initial: 0
	replicas: [a, b, c, d]
	policy: diffuse
	duration: 40s
	network: {topology: ring, latency: 40ms}
	workload:
	`

func TestDiffuseSharesDepositsWhereverTheyLand(t *testing.T) {
	const demand = "  - {rate: 50/s, spend: 1}\n"
	for name, supply := range map[string]string{
		"everywhere":        "[a, b, c, d], rate: 25/s, deposit: 1}",
		"in lumps":          "[a], rate: 5/s, deposit: 20}",
		"for a time":        "[a], rate: 100/s, deposit: 1, until: 20s}",
		"here, then there":  "[a], rate: 100/s, deposit: 1, until: 3s}\n  - {replicas: [c], rate: 100/s, deposit: 1, from: 3s}",
		"beside a cut":      "[a], rate: 100/s, deposit: 1}\nscript: [{at: 5s, cut: a, to: b}]",
		"through a restart": "[a], rate: 100/s, deposit: 1}\nscript: [{at: 5s, restart: a}, {at: 9s, restart: b}]",
	} {
		t.Run(name, func(t *testing.T) { checkRationing(t, pass(t, quota+demand+"  - {replicas: "+supply)) })
	}
}

func TestScarceDepositsFollowDemandThatMoves(t *testing.T) {
	checkRationing(t, pass(t, quota+`
		  - {replicas: [a], rate: 100/s, deposit: 1}
		  - {replicas: [b], rate: 200/s, spend: 1, until: 20s}
		  - {replicas: [c], rate: 200/s, spend: 1, from: 20s}`))
}

func TestRationingNeedsNoTuningToTheSizeOfAUnit(t *testing.T) {
	checkRationing(t, pass(t, quota+`
		  - {replicas: [a], rate: 100/s, deposit: 1_000_000_000}
		  - {rate: 50/s, spend: 500_000_000..1_500_000_000}`))
}

func TestLargeOrdersDoNotStarve(t *testing.T) {
	for _, where := range []string{"[c]", "[a, b, d]"} { // alone, and among small ones
		run := pass(t, quota+`
			  - {replicas: [a], rate: 100/s, deposit: 1}
			  - {replicas: [a, b, d], rate: 50/s, spend: 1}
			  - {replicas: `+where+`, rate: 1/s, spend: 20}`)
		asked, served := map[int64]float64{}, map[int64]float64{}
		for _, e := range run.Of(sim.EventAnswer) {
			if e.Request.Type == node.Spend {
				asked[e.Request.Amount]++
				if e.Outcome == node.Served {
					served[e.Request.Amount]++
				}
			}
		}
		if large, small := served[20]/asked[20], served[1]/asked[1]; large < 0.4*small || 100*run.Lost.Units > run.Ordered.Units {
			t.Errorf("at %s, it served %.2f of the large and %.2f of the small, and lost %d", where, large, small, run.Lost.Units)
		}
	}
}

func TestAbsurdOrdersDoNotDrawScarceDeposits(t *testing.T) {
	run := pass(t, quota+`
		  - {replicas: [a], rate: 100/s, deposit: 1}
		  - {replicas: [a, b, c], rate: 60/s, spend: 1}
		  - {replicas: [c, d], rate: 1/s, spend: 1_000_000}`)
	if served := run.Replicas[2].Spends.Served.Units; 100*run.Lost.Units > run.Ideal.Units || 4*served < run.Ideal.Units {
		t.Errorf("it lost %d of %d, and c served %d", run.Lost.Units, run.Ideal.Units, served)
	}
}

func TestNothingIsRefusedAtOnceWhileStockLiesIdle(t *testing.T) {
	run := pass(t, `
		initial: 10_000
		replicas: {a: 0, b: 0, c: 10_000}
		policy: {name: diffuse, weights: {c: 1}, reserve: 0%}
		duration: 5s
		network: {topology: line}
		workload: [{replicas: [a], rate: 20/s, deposit: 1}, {replicas: [a], rate: 100/s, spend: 1, from: 500ms}]`)
	if refused := run.Spends.Refused.All(); refused.Count > 0 {
		t.Errorf("it refused %+v", run.Reasons)
	}
}

func TestAfterScarcityDiffuseFallsSilentAndServesALoneSpend(t *testing.T) {
	run := pass(t, quota+`
		  - {replicas: [a], rate: 100/s, deposit: 1, until: 5s}
		  - {rate: 50/s, spend: 1, until: 5s}
		script:
		  - {at: 5s, replica: b, deposit: 20}
		  - {at: 7500ms, replica: c, spend: 20, expect: served}`)
	if sends := run.Of(sim.EventSend); run.Reasons["scarce"].Count == 0 || sends[len(sends)-1].Time > time.Minute {
		t.Errorf("it refused %+v, and was still busy at %s", run.Reasons, sends[len(sends)-1].Time)
	}
}

func TestAPolicyCanRationWithoutAMover(t *testing.T) {
	checkRationing(t, simtest.Pass(t, replica.WithPolicy(replica.Policy{Wait: true, Ration: true, Claims: node.AllClaims}), quota+`
		  - {replicas: [a], rate: 100/s, deposit: 1}
		  - {rate: 50/s, spend: 1}`))
}

func TestAWaitingPolicyDoesNotQueueMoreThanItsViewHolds(t *testing.T) {
	for _, name := range []string{"on-demand", "threshold"} {
		run := pass(t, `
			initial: 0
			replicas: [hub, near, far]
			duration: 20s
			policy: `+name+`
			network: {links: [{between: [hub, near], latency: 5ms}, {between: [hub, far], latency: 80ms}]}
			workload: [{replicas: [hub], rate: 100/s, deposit: 1}, {replicas: [near, far], rate: 100/s, spend: 1}]`)
		if run.Answer.Max >= 1000 || 100*run.Lost.Units > run.Ordered.Units {
			t.Errorf("%s answered in %+v, and lost %d", name, run.Answer, run.Lost.Units)
		}
	}
}

func TestOnlyTheFirstRefusalsOfASoldOutCounterWaitForAPoll(t *testing.T) {
	run := pass(t, "initial: 0\nreplicas: 3\nduration: 30s\nnetwork: {latency: 80ms}\nworkload: [{rate: 50/s, spend: 1}]")
	if run.Answer.P99 > 1 {
		t.Errorf("it answered in %+v", run.Answer)
	}
}

// Replicas that hand on their spare must not pass it round for as long as their wants take to fade.
func TestScarceStockComesToRestSoonAfterDemandStops(t *testing.T) {
	run := pass(t, quota+`
		  - {replicas: [b], rate: 10/s, deposit: 1_000_000, until: 3s}
		  - {replicas: [b], rate: 100/s, spend: 100_000, until: 3s}
		  - {replicas: [c], rate: 20/s, spend: 20_000_000, until: 3s}
		script: [{at: 3s, replica: b, deposit: 10_000_000}]`)
	if moves := run.Of(sim.EventBalance); moves[len(moves)-1].Time > 8*time.Second {
		t.Errorf("budget still moved at %s", moves[len(moves)-1].Time)
	}
}
