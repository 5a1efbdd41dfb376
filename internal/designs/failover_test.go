package designs_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func TestNoFaultOfTheSwarmBreaksRaftOrLease(t *testing.T) {
	for _, name := range []string{"raft", "lease"} {
		design := mustFind(t, name).Design
		swarm := sim.SwarmFor(design)
		worlds := func(seed uint64) *scenario.Scenario {
			sc := swarm(seed)
			sc.Network.Encode = true
			sc.Design.Settings = map[string]string{"leader": sc.Replicas[int(seed)%len(sc.Replicas)].Name}
			return sc
		}
		result, err := sim.Sweep(t.Context(), worlds, design, sim.SweepOptions{First: 1, Seeds: 400})
		if err != nil || result.Verdict != sim.Pass {
			t.Errorf("%s: %v; %+v", name, err, result)
		}
	}
}

// The simulator cannot see into the pool, so this test counts it from outside, by draining it.
func TestRaftAndLeaseNeitherMakeNorLoseAUnit(t *testing.T) {
	const world = `
		initial: 400
		replicas: 5
		duration: 10s
		network: {topology: ring, latency: 10ms, jitter: 20ms, loss: 5%, duplicate: 10%}
		workload:
		- {rate: 4/s, spend: 1..5, until: 10s}
		- {rate: 1/s, deposit: 1..5, until: 10s}
		script:
		- {at: 1s, crash: r0, lasts: 1s}
		- {at: 3s, partition: [[r1, r2]]}
		- {at: 4s, heal: true}
		- {at: 5s, crash: r3, lasts: 500ms}
		- {at: 7s, crash: r0, lasts: 100ms}`
	for _, name := range []string{"raft", "lease"} {
		for seed := range uint64(5) {
			sc := simtest.Parse(t, world)
			sc.Timeout, sc.Faults.Retries = 8*time.Second, scenario.Retries{Chance: scenario.Certain} // so that no outcome stays in doubt
			for i := range 600 {
				sc.Script = append(sc.Script, scenario.Step{At: time.Minute + time.Duration(i)*10*time.Millisecond, Amount: 1})
			}
			sc.Duration = 2 * time.Minute
			run := simtest.Record(t, sc, mustFind(t, name).Design, seed)
			if run.Verdict != sim.Pass || run.Value.Final != 0 {
				t.Errorf("%s, seed %d: %d left unsold, with %v unanswered; %v", name, seed, run.Value.Final, run.Spends.Unanswered, run.Violations)
			}
		}
	}
}

// answerLog is a node that keeps the answers of another.
type answerLog struct {
	node.Node
	answers *[]node.Answer
}

func (l answerLog) Step(in *node.Input, out *node.Effects) {
	l.Node.Step(in, out)
	*l.answers = append(*l.answers, out.Answers...)
}

func TestOnlyARefusalForWantOfStockIsFinal(t *testing.T) {
	for _, name := range []string{"raft", "lease", "leader-async"} {
		var answers []node.Answer
		simtest.Pass(t, func(config *node.Config) (func() node.Node, error) {
			newNode, err := mustFind(t, name).Design(config)
			return func() node.Node { return answerLog{newNode(), &answers} }, err
		}, `
			initial: 30
			replicas: [a, b, c]
			script:
			- {at: 1s, replica: c, spend: 31, expect: refused}
			- {at: 5s, partition: [[c]]}
			- {at: 6s, replica: c, spend: 20}
			- {at: 9s, replica: c, spend: 20, expect: refused}`)
		if !answers[0].SoldOut || answers[2].SoldOut {
			t.Errorf("%s: %+v", name, answers)
		}
	}
}

func TestVotersAreTheNearestToTheMostCentralReplica(t *testing.T) {
	for _, c := range []struct {
		replicas int
		design   string
		voters   []int
	}{
		{1, "raft", []int{0}},
		{2, "raft", []int{0}},
		{4, "raft", []int{0, 1, 2}},
		{9, "raft", []int{2, 3, 4, 5, 6}},
		{9, "{name: raft, leader: r8}", []int{4, 5, 6, 7, 8}},
		{9, "{name: raft, voters: [r7, r0]}", []int{0, 7}},
	} {
		simtest.Pass(t, func(config *node.Config) (func() node.Node, error) {
			newNode, err := mustFind(t, "raft").Design(config)
			if voters, quorum := newNode().(node.Pooler).Pool(); !slices.Equal(voters, c.voters) || quorum != len(voters)/2+1 {
				t.Errorf("%+v: voters %v, quorum %d", c, voters, quorum)
			}
			return newNode, err
		}, fmt.Sprintf("initial: 9\nreplicas: %d\nnetwork: {topology: line}\ndesign: %s\nscript: [{at: 0s, replica: r0, spend: 1, expect: served}]", c.replicas, c.design))
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for design, setting := range map[string]string{
		"{name: raft, leader: z}":                 "leader",
		"{name: raft, leader: c, voters: [a, b]}": "leader",
		"{name: raft, voters: [a, z]}":            "voters",
		"{name: raft, voters: a+a}":               "voters",
		"{name: raft, voters: [a, c]}":            "voters", // no links lead to c
		"{name: lease, voters: []}":               "voters",
		"{name: lease, window: soon}":             "window",
		"{name: lease, window: 1h}":               "window",
		"{name: leader-async, standby: z}":        "standby",
	} {
		choice := simtest.Parse(t, "initial: 9\nreplicas: [a, b, c]\nscript: [{at: 0s, replica: a, spend: 1}]\ndesign: "+design).Design
		_, err := mustFind(t, choice.Name).Design(&node.Config{
			Names: []string{"a", "b", "c"}, Budgets: make([]int64, 3), Links: [][]node.Link{{{Peer: 1}}, {{Peer: 0}}, nil},
			Settings: choice.Settings, Policy: node.Policy{Name: "static"},
		})
		if rejected, ok := errors.AsType[*node.SettingError](err); !ok || rejected.Setting != "design."+setting {
			t.Errorf("%s: got %v", design, err)
		}
	}
}
