package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func drawClients(t *rapid.T) scenario.Clients {
	return scenario.Clients{
		Retries:  rapid.IntRange(0, 5).Draw(t, "retries"),
		Backoff:  scenario.Range[time.Duration]{Min: time.Duration(rapid.IntRange(0, 50).Draw(t, "backoff")) * time.Millisecond, Max: 300 * time.Millisecond},
		Failover: scenario.Failover(rapid.IntRange(0, 1).Draw(t, "failover")),
	}
}

func attemptsOf(run simtest.Run) (attempts []string) {
	for _, e := range run.Of(sim.EventRequest, sim.EventRetry) {
		attempts = append(attempts, fmt.Sprintf("op %d at %c %s", e.Request.Op, 'a'+e.Replica, e.Time))
	}
	return attempts
}

func TestAClientFailsOverInOrderOfDistanceAndPaysTheTrip(t *testing.T) {
	run := simtest.Pass(t, replica.Design, `
		initial: 40
		replicas: [a, b, c, d]
		clients: {backoff: 100ms, failover: nearest}
		network: {links: [{between: [a, b], latency: 50ms}, {between: [a, c], latency: [10ms, 20ms]}, {between: [c, d], latency: 5ms}, {between: [c, b], latency: 1ms}]}
		script:
		- {at: 0s, partition: [[a], [b]]}
		- {at: 0s, crash: a}
		- {at: 0s, crash: c}
		- {at: 0s, crash: d}
		- {at: 1s, replica: a, spend: 5, expect: served}`)
	if got, want := attemptsOf(run), []string{"op 1 at a 1s", "op 2 at c 1.11s", "op 3 at d 1.245s", "op 4 at b 1.42s"}; !slices.Equal(got, want) {
		t.Errorf("the attempts are %q", got)
	}
	one := sim.Tally{Count: 1, Units: 5}
	if run.Replicas[0].Spends != (sim.Spends{Requested: one, Served: one}) || run.Attempts != 4 || run.Answer.Max != 471 || run.Lost.Count != 0 {
		t.Errorf("%+v, with %+v at a", run.Sales, run.Replicas[0].Spends)
	}
}

func TestOnlyARefusalThatIsNotFinalIsTriedAgain(t *testing.T) {
	for spend, want := range map[string]int64{"5, expect: served": 2, "50, expect: refused": 1} {
		run := simtest.Pass(t, replica.Design, `
			initial: 10
			replicas: {a: 0, b: 10}
			policy: refuse-then-ask
			clients: {backoff: 1s}
			script: [{at: 1s, replica: a, spend: `+spend+`}]`)
		if run.Attempts != want || run.Spends.Requested.Count != 1 {
			t.Errorf("a spend of %s: %+v", spend, run.Sales)
		}
	}
}

func TestBackoffGrowsAndAnOutageOutlastsTheLastClient(t *testing.T) {
	run := simtest.Pass(t, replica.Design, `
		initial: 10
		replicas: [a]
		clients: {retries: 40, backoff: 100ms..2s}
		script: [{at: 0s, crash: a}, {at: 0s, replica: a, spend: 1, expect: refused}]`)
	requests := run.Of(sim.EventRequest)
	for i := 1; i < len(requests); i++ {
		if wait := requests[i].Time - requests[i-1].Time; wait < 100*time.Millisecond || wait > min(100*time.Millisecond<<min(i, 5), 2*time.Second) {
			t.Errorf("wait %d is %s", i, wait)
		}
	}
	if len(requests) != 41 || run.Spends.Refused.Down.Count != 1 || run.Answer.Max < 20_000 {
		t.Errorf("%d attempts; %+v", len(requests), run.Sales)
	}
}

func TestWhatIsChargedTwice(t *testing.T) {
	const kept, lost = "crash: a, when: after-store, unsynced: kept, lasts: 10ms", "crash: a, when: after-store, unsynced: lost, lasts: 10ms"
	for _, c := range []struct {
		failover, fault, request string
		twice, held              int64
	}{
		{"none", kept, "spend", 0, 17},
		{"nearest", kept, "spend", 3, 14},
		{"nearest", lost, "spend", 0, 17},
		{"nearest", "pause: a", "spend", 3, 14},
		{"none", "pause: a", "spend", 0, 17},
		{"nearest", kept, "deposit", 0, 23},
		{"nearest", "crash: a", "deposit", 0, 23},
	} {
		run := simtest.Pass(t, replica.Design, fmt.Sprintf(`
			initial: 20
			replicas: [a, b]
			clients: {failover: %s}
			script: [{at: 1s, %s}, {at: 1s, replica: a, %s: 3, expect: served}]`, c.failover, c.fault, c.request))
		if held := run.Replicas[0].Avail + run.Replicas[1].Avail; run.ChargedTwice != c.twice || held != c.held || run.Value.Final != held || run.Spends.Served.Count > 1 {
			t.Errorf("%+v: %d charged twice, and %d held, after %q", c, run.ChargedTwice, held, attemptsOf(run))
		}
	}
}

// strict holds its host to the rules on ops, and else is the node that it wraps.
type strict struct {
	escrowNode
	t       *rapid.T
	retries bool
	known   map[node.Identity]*knownOps
	own     *knownOps
}

type knownOps struct {
	highest, oldest node.Op
	unanswered      map[node.Op]*strict // with the process that had it
}

func (s *strict) Step(in *node.Input, out *node.Effects) {
	if in.Kind == node.Start {
		if s.known[in.Identity] == nil {
			s.known[in.Identity] = &knownOps{unanswered: map[node.Op]*strict{}}
		}
		s.own = s.known[in.Identity]
	}
	if r, own := in.Request, s.own; in.Kind == node.Requested {
		// One that a paused process never took from its backlog is new to the node, but old.
		if earlier, given := own.unanswered[r.Op]; r.Op < own.oldest || r.Oldest > r.Op || r.Op <= own.highest && !s.retries || given && (earlier == nil || earlier == s) {
			s.t.Errorf("%+v came, with %d the highest and %d the oldest", r, own.highest, own.oldest)
		}
		own.highest, own.oldest, own.unanswered[r.Op] = max(own.highest, r.Op), max(own.oldest, r.Oldest), s
	}
	s.escrowNode.Step(in, out)
	for _, answer := range out.Answers {
		s.own.unanswered[answer.Op] = nil
	}
}

func TestClientsKeepTheContractAndEveryOrderEndsOnce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		sc := simtest.Parse(t, busyWorld)
		sc.Clients, sc.Faults.WipeEvery = drawClients(t), 3*time.Second
		design := func(config *node.Config) (func() node.Node, error) {
			build, err := replica.Design(config)
			known := map[node.Identity]*knownOps{}
			return func() node.Node {
				return &strict{escrowNode: build().(escrowNode), t: t, retries: config.Retries, known: known}
			}, err
		}
		run := simtest.Record(t, sc, design, rapid.Uint64().Draw(t, "seed"))
		var attempts int64
		for _, e := range run.Of(sim.EventRequest, sim.EventRetry) {
			if e.Request.Type == node.Spend && !e.Probe {
				attempts++
			}
		}
		s := run.Spends
		if run.Verdict != sim.Pass || run.Attempts != attempts || s.Requested.Units != s.Served.Units+s.Unanswered.Units+s.Refused.All().Units {
			t.Fatalf("with %d attempts in the trace: %+v", attempts, run.Result)
		}
	})
}

func TestSafeDesignsPassTheSwarmWithClients(t *testing.T) {
	for _, name := range []string{"escrow", "leader"} {
		design := designNamed(t, name)
		swarm := sim.SwarmFor(design)
		worlds := func(seed uint64) *scenario.Scenario {
			sc := swarm(seed)
			sc.Clients = scenario.Clients{Retries: 1 + int(seed%3), Backoff: scenario.Range[time.Duration]{Max: sc.Timeout}, Failover: scenario.Failover(seed / 3 % 2)}
			return sc
		}
		if result := sweep(t, worlds, design, sim.SweepOptions{Seeds: 300}); result.Verdict != sim.Pass || result.Attempts == result.Spends.Requested.Count {
			t.Errorf("%s: %s after %d attempts: %v", name, result.Verdict, result.Attempts, result.FirstFailures())
		}
	}
}
