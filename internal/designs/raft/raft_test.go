package raft_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/raft"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
)

const ms = time.Millisecond

func answers(run simtest.Run) (words []string) {
	for _, e := range run.Of(sim.EventAnswer) {
		words = append(words, strings.TrimSpace(e.Outcome.String()+" "+e.Reason))
	}
	return words
}

// waits returns how long each request took, given that they were made on whole seconds.
func waits(run simtest.Run) (took []time.Duration) {
	for _, e := range run.Of(sim.EventAnswer) {
		took = append(took, e.Time%time.Second)
	}
	return took
}

// told runs a scenario that must pass, and returns each message as "sender: words".
func told(t *testing.T, text string) (lines []string) {
	t.Helper()
	sc := simtest.Parse(t, text)
	name := func(id node.Identity) string { return sc.Replicas[int(id)%len(sc.Replicas)].Name }
	result, err := sim.Run(t.Context(), sc, raft.Design, sim.Options{Seed: 1, Observe: func(e *sim.Event) {
		if e.Kind == sim.EventSend {
			lines = append(lines, sc.Replicas[e.Replica].Name+": "+e.Message.(node.Describer).Describe(name))
		}
	}})
	if err != nil || result.Verdict != sim.Pass {
		t.Fatalf("%v; %+v", err, result)
	}
	return lines
}

func count(lines []string, phrase string) int {
	return strings.Count(strings.Join(lines, "\n"), phrase)
}

func TestASpendTakesTheTripToTheLeaderAndToItsNearestMajority(t *testing.T) {
	run := simtest.Pass(t, raft.Design, `
		initial: 100
		replicas: [a, b, c, d, e]
		design: {name: raft, leader: b}
		network: {topology: line, latency: 10ms}
		script:
		- {at: 0s, replica: b, spend: 1, expect: served}
		- {at: 1s, replica: b, spend: 1, expect: served}
		- {at: 2s, replica: a, spend: 1, expect: served}
		- {at: 3s, replica: e, spend: 1, expect: served}`)
	const deciding = 20*ms + 2*ms // a and c are one hop from b; the leader syncs, and then they do
	if got, want := waits(run), []time.Duration{deciding + ms, deciding, deciding + 20*ms, deciding + 60*ms}; !slices.Equal(got, want) {
		t.Errorf("the spends took %v, want %v", got, want)
	}
}

func TestScripts(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"any replica can spend all": {`
			- {at: 1s, replica: b, spend: 101}
			- {at: 2s, replica: c, spend: 100}`,
			[]string{"refused insufficient", "served"}},
		"the minority side never serves, though it has the leader": {`
			- {at: 1s, partition: [[a]]}
			- {at: 2s, replica: a, spend: 1}
			- {at: 5s, replica: b, spend: 60}
			- {at: 6s, replica: a, spend: 60}
			- {at: 9s, heal: true}
			- {at: 10s, replica: a, spend: 40}`,
			[]string{"unknown", "served", "refused unreachable", "served"}},
		"a retry after a crash counts once": {`
			- {at: 1s, replica: b, spend: 60}
			- {at: 1030ms, restart: b}
			- {at: 1500ms, crash: a}
			- {at: 2s, retry: b}
			- {at: 4s, replica: c, spend: 40}`,
			[]string{"unknown crashed", "served", "served"}},
		"a late copy of a refused spend stays refused": {`
			- {at: 1s, duplicate: any, from: b, to: a, by: 3s}
			- {at: 1s, replica: b, spend: 150}
			- {at: 2s, replica: a, deposit: 100}
			- {at: 6s, replica: a, spend: 200}`,
			[]string{"refused insufficient", "served", "served"}},
		"a wiped voter forwards, but makes no majority": {`
			- {at: 1s, wipe: b}
			- {at: 2s, replica: b, spend: 1}
			- {at: 3s, crash: c}
			- {at: 4s, replica: a, spend: 1}
			- {at: 7s, replica: b, spend: 1}
			- {at: 10s, restart: c}`,
			[]string{"served", "unknown", "unknown"}},
		"a voter that was rolled back in secret drops out": {`
			- {at: 1s, backup: b}
			- {at: 2s, replica: a, spend: 1}
			- {at: 3s, restore: b, announced: false}
			- {at: 4s, replica: a, spend: 1}`,
			[]string{"served", "served"}},
	} {
		t.Run(name, func(t *testing.T) {
			run := simtest.Pass(t, raft.Design, "initial: 100\nreplicas: [a, b, c]\nscript:"+c.script)
			if got := answers(run); !slices.Equal(got, c.want) {
				t.Errorf("answers %q, want %q", got, c.want)
			}
		})
	}
}

func TestAWipedVoterNeverVotes(t *testing.T) {
	lines := told(t, `
		initial: 100
		replicas: [a, b, c, d, e]
		script:
		- {at: 0s, wipe: b}
		- {at: 1s, crash: a}
		- {at: 2s, replica: b, spend: 1, expect: served}`)
	if count(lines, "d: I have voted") == 0 || count(lines, "b: I have")+count(lines, "b: I would")+count(lines, "b: would you") > 0 {
		t.Errorf("d should vote, and b not:\n%s", strings.Join(lines, "\n"))
	}
}

func TestTheFirstSpendAfterAnIdleGroupLostItsLeaderIsServed(t *testing.T) {
	for _, network := range []string{"{latency: 1ms}", "{latency: 20ms}", "{latency: 100ms, jitter: 10ms}", "{topology: ring, latency: 20ms}"} {
		for _, replicas := range []int{3, 5, 7} {
			for client := 1; client < replicas; client++ {
				t.Run(fmt.Sprint(network, replicas, client), func(t *testing.T) {
					simtest.Pass(t, raft.Design, fmt.Sprintf(`
						initial: 100
						replicas: %d
						design: {name: raft, leader: r0}
						network: %s
						script:
						- {at: 1m, crash: r0}
						- {at: 1h, replica: r%d, spend: 1, expect: served}
						- {at: 2h, restart: r0}`, replicas, network, client))
				})
			}
		}
	}
}

func TestTheFirstLeaderTakesOverAgain(t *testing.T) {
	took := waits(simtest.Pass(t, raft.Design, `
		initial: 100
		replicas: [a, b, c]
		script:
		- {at: 1s, replica: a, spend: 1, expect: served}
		- {at: 2s, crash: a}
		- {at: 3s, replica: b, spend: 1, expect: served}
		- {at: 10s, restart: a}
		- {at: 11s, replica: a, spend: 1, expect: served}
		- {at: 13s, replica: a, spend: 1, expect: served}
		- {at: 15s, replica: a, spend: 1, expect: served}`))
	if took[4] != took[0] {
		t.Errorf("the spends took %v; the last should be as quick as the first", took)
	}
}

func TestAnIdleGroupIsSilent(t *testing.T) {
	run := simtest.Pass(t, raft.Design, `
		initial: 100
		replicas: 5
		duration: 1d
		script:
		- {at: 1s, crash: r0}
		- {at: 2s, replica: r3, spend: 1, expect: served}`)
	events := run.Of(sim.EventSend, sim.EventTimer)
	if last := events[len(events)-1].Time; last > 5*time.Second {
		t.Errorf("a message or a timer at %s", last)
	}
}

func TestLostMessagesAndJitterBringNoElection(t *testing.T) {
	lines := told(t, `
		initial: 10000
		replicas: 5
		duration: 2s
		network: {latency: 20ms, jitter: 10ms, loss: 0.5%}
		workload: [{rate: 100/s, spend: 1}]`)
	if votes := count(lines, "vote for me in term 3\n"); votes > 0 || len(lines) > 12*1000 {
		t.Errorf("%d calls for votes, and %d messages for some 1000 spends", votes, len(lines))
	}
}

func TestSnapshotsBoundTheLogAndTheFile(t *testing.T) {
	const text = `
		initial: 10000
		replicas: [a, b, c]
		duration: 40s
		workload: [{replicas: [a], rate: 100/s, spend: 1, until: 35s}]
		script:
		- {at: 1s, crash: c}
		- {at: 30s, restart: c}
		- {at: 36s, restart: b}
		- {at: 37s, crash: a}
		- {at: 38s, replica: c, spend: 6000, expect: served}`
	if count(told(t, text), "the pool has") == 0 {
		t.Error("the leader still had all the entries that c lacked")
	}
	largest := 0
	simtest.Pass(t, func(config *node.Config) (func() node.Node, error) {
		newNode, err := raft.Design(config)
		return func() node.Node { return &fileMeter{Node: newNode(), largest: &largest} }, err
	}, text)
	if largest == 0 || largest > 8<<10 {
		t.Errorf("a file reached %d bytes", largest)
	}
}

type fileMeter struct {
	node.Node
	size    int
	largest *int
}

func (m *fileMeter) Step(in *node.Input, out *node.Effects) {
	m.Node.Step(in, out)
	for _, write := range out.Writes {
		if write.Replace {
			m.size = 0
		}
		m.size += len(write.Data)
		*m.largest = max(*m.largest, m.size)
	}
}
