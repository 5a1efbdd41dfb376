package replica_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func balances(run simtest.Run) (all []int64) {
	for _, r := range run.Replicas {
		all = append(all, r.Avail)
	}
	return all
}

func spendsUnder(t *testing.T, sc *scenario.Scenario, name string) sim.Spends {
	t.Helper()
	sc.Policy = scenario.Choice{Name: name}
	result, err := sim.Run(t.Context(), sc, replica.Design, sim.Options{Seed: 1})
	if err != nil || result.Verdict != sim.Pass {
		t.Fatal(name, result, err)
	}
	return result.Spends
}

func sharedCase(t *testing.T, name string) *scenario.Scenario {
	sc, err := scenario.Load(sharedtest.Path(t, "cases/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return sc
}

func TestDiffusePreparesAHotRegionForItsOutage(t *testing.T) {
	sc := sharedCase(t, "hot-region.yaml")
	avoidable := func(name string) int64 { return spendsUnder(t, sc, name).Refused.Avoidable().Units }
	diffuse, onDemand := avoidable(policy.Diffuse), avoidable(policy.OnDemand)
	if onDemand == 0 || 4*diffuse > onDemand || diffuse > min(avoidable(policy.Threshold), avoidable(policy.RefuseThenAsk)) {
		t.Errorf("diffuse refused %d, and on-demand %d", diffuse, onDemand)
	}
}

func TestDiffuseSellsOutLocally(t *testing.T) {
	sc := sharedCase(t, "sell-out.yaml")
	if s := spendsUnder(t, sc, policy.Diffuse); s.Served.Units != sc.Initial || 100*s.Local.Units < 95*s.Served.Units {
		t.Errorf("%+v", s)
	}
}

// a has 80% of the demand, and is cut off for 200 of its spends when it has had 200.
func TestDiffuseNeedsNoTuningToThePaceOrTheGraph(t *testing.T) {
	for _, gap := range []time.Duration{time.Hour, time.Second, 250 * time.Microsecond} {
		for _, network := range []string{"mesh", "line"} {
			for _, scope := range []string{"all", "neighbours"} {
				sc := simtest.Parse(t, fmt.Sprintf(`
					initial: 800
					replicas: [a, b, c, d]
					duration: %s
					gossip: {every: %s, scope: %s}
					disk: {sync: 0s}
					network: {topology: %s, latency: %s}
					workload: [{replicas: [a], rate: 1/%s, spend: 1}, {replicas: [d], rate: 1/%s, spend: 1}]
					script: [{at: %s, partition: [[a]]}]`,
					400*gap, min(4*gap, 100*time.Millisecond), scope, network, min(gap, 20*time.Millisecond), gap, 4*gap, 200*gap))
				if refused := spendsUnder(t, sc, policy.Diffuse).Refused.All(); refused.Count > 0 {
					t.Errorf("one spend in %s, %s, %s: refused %+v", gap, network, scope, refused)
				}
				if refused := spendsUnder(t, sc, policy.OnDemand).Refused.All(); refused.Count < 100 {
					t.Errorf("one spend in %s: the case is too easy, as on-demand refused %+v", gap, refused)
				}
			}
		}
	}
}

func TestDiffuseFollowsGivenWeightsWithoutMovingAUnitTwice(t *testing.T) {
	run := pass(t, `
		initial: 1000
		replicas: {a: 0, b: 0, c: 1000}
		duration: 1h
		policy: {name: diffuse, weights: {a: 6, b: 3, c: 1}}`)
	if got := fmt.Sprint(balances(run)); got != "[600 300 100]" {
		t.Errorf("the balances are %s", got)
	}
	if changes := len(run.Of(sim.EventBalance)) - len(run.Replicas); changes != 4 {
		t.Errorf("balances changed %d times, and two transfers would do", changes)
	}
}

func TestDiffuseEvensOutALongLineByGivenWeights(t *testing.T) {
	got := balances(pass(t, `
		initial: 60_000
		replicas: {a: 60_000, b: 0, c: 0, d: 0, e: 0, f: 0}
		duration: 1m
		network: {topology: line}
		policy: {name: diffuse, weights: {a: 1, b: 1, c: 1, d: 1, e: 1, f: 1}}`))
	if slices.Min(got) < 9900 {
		t.Errorf("the balances are %v", got)
	}
}

func TestAnAbsurdRequestDoesNotDrawTheBudget(t *testing.T) {
	got := balances(pass(t, `
		initial: 10_000
		replicas: 4
		policy: diffuse
		duration: 100s
		workload: [{rate: 1/s, spend: 1..5}]
		script: [{at: 60s, replica: r3, spend: 1_000_000, expect: refused}]`))
	if slices.Min(got) < 1500 {
		t.Errorf("the balances are %v", got)
	}
}

func TestARestartDoesNotCostADiffusingReplicaItsShare(t *testing.T) {
	run := pass(t, `
		initial: 10_000
		replicas: [a, b]
		policy: diffuse
		duration: 201h
		workload: [{replicas: [a], rate: 10/h, spend: 1, until: 200h}, {replicas: [b], rate: 3/h, spend: 1, until: 200h}]
		script: [{at: 200h, restart: a}]`)
	if got := balances(run); got[0] < 2*got[1] {
		t.Errorf("the balances are %v", got)
	}
}

func TestEveryPolicyIsSilentWhenIdleAndFallsSilentAgain(t *testing.T) {
	for _, name := range append(policy.Names(), "{name: diffuse, tolerance: 0%}") {
		for _, scope := range []string{"all", "neighbours"} {
			base := fmt.Sprintf("initial: 600\nreplicas: 6\nduration: 1h\npolicy: %s\ngossip: {scope: %s}\n", name, scope)
			if run := pass(t, base); run.Messages != 0 {
				t.Errorf("%s, %s: idle, it sent %d messages", name, scope, run.Messages)
			}
			for _, until := range []string{"2s", "5s"} { // the second sells out
				run := pass(t, base+`network: {topology: ring, jitter: 30ms, loss: 10%, duplicate: 10%}
					workload: [{replicas: [r1, r2], rate: 50/s, spend: 1..3, until: `+until+`}]
					script: [{at: 1s, restart: r0}]`)
				if busy := run.Of(sim.EventSend, sim.EventTimer); busy[len(busy)-1].Time > time.Minute {
					t.Errorf("%s, %s: still busy at %s", name, scope, busy[len(busy)-1].Time)
				}
			}
		}
	}
}

func TestBaselines(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"refuse-then-ask fetches the sum of the deficits from the richest": {`
			replicas: {a: 5, b: 35, c: 60}
			policy: refuse-then-ask
			script:
			  - {at: 1010ms, replica: a, spend: 15, expect: refused}
			  - {at: 1020ms, replica: a, spend: 25, expect: refused}
			  - {at: 1020ms, duplicate: request, from: a, to: c, by: 5ms}
			  - {at: 1130ms, replica: a, spend: 6, expect: refused}
			  - {at: 1150ms, replica: a, spend: 25, expect: served}`, "[11 34 30]"},
		"its donor gives all or nothing": {`
			replicas: {a: 0, b: 100}
			policy: {name: refuse-then-ask, every: 1s}
			script:
			  - {at: 500ms, replica: a, spend: 60, expect: refused}
			  - {at: 1s, replica: b, spend: 50}`, "[0 50]"},
		"threshold takes half of the richest, below its mark": {`
			replicas: {a: 20, b: 30, c: 50}
			policy: {name: threshold, low: 10}
			script: [{at: 1s, replica: a, spend: 10}, {at: 2s, replica: a, spend: 1}]`, "[34 30 25]"},
		"it waits when short, and trades no halves when all are low": {`
			replicas: {a: 0, b: 100}
			policy: {name: threshold, low: 1000}
			duration: 1m
			script: [{at: 0s, replica: a, spend: 80, expect: served}]`, "[10 10]"},
	} {
		if got := fmt.Sprint(balances(pass(t, "initial: 100"+c.text))); got != c.want {
			t.Errorf("%s: the balances are %s, want %s", name, got, c.want)
		}
	}
}

func TestRefuseThenAskGivesUpOnDeficitsThatNothingCanMeet(t *testing.T) {
	run := pass(t, `
		initial: 2
		replicas: [a, b]
		policy: refuse-then-ask
		duration: 1m
		script: [{at: 1s, replica: a, spend: 1_000_000}, {at: 1s, replica: b, spend: 1_000_000}]`)
	if sends := run.Of(sim.EventSend); sends[len(sends)-1].Time > 3*time.Second {
		t.Errorf("still busy at %s", sends[len(sends)-1].Time)
	}
}

func TestMistakesInAPolicyAreNamed(t *testing.T) {
	for choice, want := range map[string]string{
		"difuse":                               `unknown policy "difuse"; use one of static, on-demand, diffuse`,
		"{name: static, every: 1s}":            `policy static has no setting "every"; remove it`,
		"{name: threshold, mark: 1}":           `no setting "mark"; use one of every, low`,
		"{name: diffuse, every: 0s}":           "setting every: 0s is out of range",
		"{name: diffuse, tolerance: much}":     "setting tolerance: ",
		"{name: diffuse, weights: 3}":          "it is not a mapping",
		"{name: diffuse, weights: {r2: 1}}":    `there is no replica "r2"`,
		"{name: diffuse, weights: {r0: -1}}":   "setting weights.r0: -1 is out of range",
		"{name: refuse-then-ask, every: soon}": "setting every: ",
	} {
		_, err := sim.Run(t.Context(), simtest.Parse(t, "initial: 1\nreplicas: 2\npolicy: "+choice), replica.Design, sim.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", choice, err, want)
		}
	}
}

// reckless asks, gives and lends any amount, to any replica, for its first plans.
type reckless struct {
	random.Stream
	plans int
}

func (r *reckless) amount() int64 { return int64(r.Uint64()) >> r.Below(64) }

func (r *reckless) Observe(time.Duration, int64, int64) {}

func (r *reckless) Lend(int64, replica.Neighbour, int64) int64 { return r.amount() }

func (r *reckless) Plan(site *replica.Site) {
	r.plans++
	if r.plans < 20 {
		site.Ask(r.Below(6)-1, r.amount())
		site.Give(r.Below(6)-1, site.Balance+int64(r.Below(4))-2)
		site.Advertise(r.amount())
	}
}

func TestNoPolicyCanBreakAnInvariant(t *testing.T) {
	design := replica.WithPolicy(replica.Policy{Wait: true, NewMover: func(here int) replica.Mover {
		return &reckless{Stream: random.New(1, uint64(here))}
	}})
	result, err := sim.Sweep(t.Context(), sim.Swarm, design, sim.SweepOptions{First: 1, Seeds: 300})
	if err != nil || result.Verdict != sim.Pass {
		t.Fatal(result.FirstFailures(), err)
	}
}
