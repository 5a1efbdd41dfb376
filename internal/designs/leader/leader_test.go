package leader_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/leader"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func TestNoFaultOfTheSwarmBreaksIt(t *testing.T) {
	worlds := func(seed uint64) *scenario.Scenario {
		sc := sim.Swarm(seed)
		sc.Design.Settings = map[string]string{leader.PrimarySetting: sc.Replicas[int(seed)%len(sc.Replicas)].Name}
		return sc
	}
	result, err := sim.Sweep(t.Context(), worlds, leader.Design, sim.SweepOptions{First: 1, Seeds: 3000})
	if err != nil || result.Verdict != sim.Pass || len(result.Skipped) > 0 {
		t.Fatalf("%v; %+v", err, result)
	}
	for _, situation := range []string{"stranded-budget", "retry-after-crash", "torn-write"} {
		if result.Situations[situation] == 0 {
			t.Errorf("no seed reached %s", situation)
		}
	}
}

func answers(run simtest.Run) (words []string) {
	for _, e := range run.Of(sim.EventAnswer) {
		words = append(words, strings.TrimSpace(e.Outcome.String()+" "+e.Reason))
	}
	return words
}

func TestScripts(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		want   []string
		left   int64
	}{
		"any replica can spend all": {`
			- {at: 1s, replica: b, spend: 101}
			- {at: 2s, replica: b, spend: 100}`,
			[]string{"refused insufficient", "served"}, 0},
		"a follower that is cut off cannot tell, and then refuses what it holds back": {`
			- {at: 1s, partition: [[b]]}
			- {at: 2s, replica: b, spend: 1}
			- {at: 5s, replica: b, spend: 2}
			- {at: 8s, replica: b, spend: 4}
			- {at: 9s, heal: true}`,
			[]string{"unknown", "refused unreachable", "served"}, 96},
		"a spend whose replies are all lost has taken effect once": {`
			- {at: 1s, cut: a, to: b}
			- {at: 2s, replica: b, spend: 10}`,
			[]string{"unknown"}, 90},
		"a lost reply is asked for again, across a restart of the primary": {`
			- {at: 1s, drop: any, from: a, to: b}
			- {at: 1s, replica: b, spend: 10}
			- {at: 1030ms, restart: a}`,
			[]string{"served"}, 90},
		"a late copy of a refused spend stays refused": {`
			- {at: 1s, duplicate: any, from: b, to: a, by: 3s}
			- {at: 1s, replica: b, spend: 150}
			- {at: 2s, replica: a, deposit: 100}
			- {at: 3s, restart: a}
			- {at: 5s, heal: true}`,
			[]string{"refused insufficient", "served"}, 200},
		"a retry after a follower's crash counts once": {`
			- {at: 1s, replica: b, spend: 10}
			- {at: 1030ms, restart: b}
			- {at: 2s, retry: b}`,
			[]string{"unknown crashed", "served"}, 90},
		"a retry is not put to the primary's next identity": {`
			- {at: 1s, replica: b, deposit: 10}
			- {at: 1030ms, restart: b}
			- {at: 2s, wipe: a}
			- {at: 3s, replica: b, deposit: 1}
			- {at: 4s, replica: b, deposit: 2}
			- {at: 5s, retry: b}`,
			[]string{"unknown crashed", "unknown", "served", "unknown"}, 2},
		"a restored primary holds nothing": {`
			- {at: 1s, replica: a, spend: 10}
			- {at: 2s, backup: a}
			- {at: 3s, restore: a}
			- {at: 4s, replica: a, spend: 1}`,
			[]string{"served", "refused insufficient"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			run := simtest.Pass(t, leader.Design, "initial: 100\nreplicas: [a, b]\nscript:"+c.script)
			if got := answers(run); !slices.Equal(got, c.want) || run.Replicas[0].Avail != c.left {
				t.Errorf("answers %q with %d left, want %q with %d", got, run.Replicas[0].Avail, c.want, c.left)
			}
		})
	}
}

func TestAFollowerGoesRoundABreakAndComesBack(t *testing.T) {
	run := simtest.Pass(t, leader.Design, `
		initial: 100
		replicas: [a, b, c, d, e, f]
		design: {name: leader, primary: b}
		network: {topology: ring, latency: 10ms}
		script:
		- {at: 1s, replica: d, spend: 1, expect: served}
		- {at: 2s, partition: [[c]]}
		- {at: 3s, replica: d, spend: 1, expect: served}
		- {at: 4s, replica: d, spend: 1, expect: served}
		- {at: 5s, heal: true}
		- {at: 8s, replica: d, spend: 1, expect: served}
		- {at: 9s, replica: d, spend: 1, expect: served}`)
	var took []time.Duration
	for _, e := range run.Of(sim.EventAnswer) {
		took = append(took, e.Time%time.Second)
	}
	const near, far = 41 * time.Millisecond, 81 * time.Millisecond
	if took[0] != near || took[2] != far || took[4] != near {
		t.Errorf("the spends took %v, want %s before the break, %s round it and %[2]s after it", took, near, far)
	}
}

func TestASearchCostsAMeshAFewMessagesForEachReplica(t *testing.T) {
	const replicas = 40
	for _, cut := range []string{"cut: r0, to: r1", "cut: r1, to: r0"} {
		run := simtest.Pass(t, leader.Design, fmt.Sprintf(`
			initial: 100
			replicas: %d
			script:
			- {at: 0s, %s}
			- {at: 1s, replica: r1, spend: 1, expect: served}`, replicas, cut))
		if run.Messages > 10*replicas {
			t.Errorf("%s: %d messages", cut, run.Messages)
		}
	}
}

func TestAPrimaryMustBeAReplica(t *testing.T) {
	_, err := leader.Design(&node.Config{Names: []string{"a"}, Budgets: []int64{1}, Settings: map[string]string{leader.PrimarySetting: "z"}})
	if err == nil || !strings.Contains(err.Error(), `"z"`) {
		t.Errorf("got %v", err)
	}
}

func TestDuplicatesDoNotMultiplyAlongAPath(t *testing.T) {
	run := simtest.Pass(t, leader.Design, `
		initial: 20
		replicas: 20
		network: {topology: line, duplicate: 50%}
		script: [{at: 1s, replica: r19, spend: 1, expect: served}]`)
	if run.Messages > 2*19+1 {
		t.Errorf("19 hops each way take %d messages", run.Messages)
	}
}
