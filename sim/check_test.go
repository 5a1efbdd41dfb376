package sim_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

// faulty is the real protocol with something done to it.
type faulty struct {
	node.Node
	node.Accountant
	identity node.Identity
	flaw
}

type flaw struct {
	after   func(f *faulty, in *node.Input, out *node.Effects)
	extra   int64 // is added to the balance
	believe int64 // is added to every balance in its view
}

func withFlaw(flaw flaw) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		newReplica, err := replica.Design(config)
		return func() node.Node {
			inner := newReplica()
			return &faulty{Node: inner, Accountant: inner.(node.Accountant), flaw: flaw}
		}, err
	}
}

func (f *faulty) Step(in *node.Input, out *node.Effects) {
	if f.Node.Step(in, out); in.Kind == node.Start {
		f.identity = in.Identity
	}
	f.after(f, in, out)
}

func (f *faulty) Balance() int64 { return f.Node.Balance() + f.extra }

func (f *faulty) AppendView(view []node.Holding) []node.Holding {
	view = f.Node.(node.Viewer).AppendView(view)
	for i := range view {
		view[i].Balance += f.believe
	}
	return view
}

// onRequest does something after the step in which a replica is handed a request.
func onRequest(do func(f *faulty, out *node.Effects)) flaw {
	return flaw{after: func(f *faulty, in *node.Input, out *node.Effects) {
		if in.Kind == node.Requested {
			do(f, out)
		}
	}}
}

func always(do func(f *faulty, out *node.Effects)) flaw {
	return flaw{after: func(f *faulty, _ *node.Input, out *node.Effects) { do(f, out) }}
}

func TestEveryInvariantFires(t *testing.T) {
	const spendOf = "script: [{at: 1s, replica: a, spend: "
	const static = "policy: static\n" // so that a refusal comes at once
	for name, c := range map[string]struct {
		flaw   flaw
		script string
		want   []sim.Invariant
		at     time.Duration
		detail string
	}{
		"a spend that is served without budget": {
			onRequest(func(_ *faulty, out *node.Effects) { out.Answers[0].Outcome = node.Served }), static + spendOf + "91}]",
			[]sim.Invariant{sim.Floor, sim.Rights, sim.TotalAvail}, time.Second, "initial 100 + deposits 0 − served 91 = 9, below the floor of 10",
		},
		"budget that is fabricated and not spent": {
			flaw{after: func(f *faulty, in *node.Input, _ *node.Effects) {
				if f.extra = 0; in.Kind == node.WritesSynced && in.Now > time.Second {
					f.extra = 1
				}
			}}, spendOf + "5}]",
			[]sim.Invariant{sim.Rights, sim.TotalAvail}, 1001 * time.Millisecond, "served 5 + spendable 86 (a 41, b 45) = 91, but budgets 90 + deposits 0 = 90",
		},
		"a refused spend that is debited": {
			always(func(_ *faulty, out *node.Effects) {
				for i := range out.Answers {
					out.Answers[i].Outcome = node.Refused
				}
			}), spendOf + "5}]",
			[]sim.Invariant{sim.TotalAvail}, 1001 * time.Millisecond, "balances 85 + in transit 0 = 85, but budgets 90",
		},
		"an unanswered spend that is debited in part": {
			flaw{after: func(f *faulty, in *node.Input, _ *node.Effects) {
				if in.Kind == node.Start && in.Wall > 0 {
					f.extra = -2
				}
			}}, "script: [{at: 1s, crash: a, when: after-store, unsynced: lost, lasts: 1s}, {at: 1s, replica: a, spend: 5}]",
			[]sim.Invariant{sim.TotalAvail, sim.Converged}, 2 * time.Second, "cannot make up the difference",
		},
		"a request that is never answered": {
			always(func(_ *faulty, out *node.Effects) { out.Answers = nil }), spendOf + "5}]",
			[]sim.Invariant{sim.Answered}, 3003*time.Millisecond + 1, "a has left a spend of 5 unanswered",
		},
		"a transfer that never arrives": {
			always(func(_ *faulty, out *node.Effects) { out.Sends = nil }), "script: [{at: 1s, replica: a, grant: 5, to: b}]",
			[]sim.Invariant{sim.Converged}, 0, "5 is still in transit from a to b",
		},
		"a view that stays wrong": {
			always(func(f *faulty, _ *node.Effects) { f.believe = int64(f.identity) }), "",
			[]sim.Invariant{sim.Converged}, 0, "b believes that a holds 46, but a says 45",
		},
		"a second answer": {
			onRequest(func(_ *faulty, out *node.Effects) { out.Answers = append(out.Answers, out.Answers...) }), static + spendOf + "500}]",
			[]sim.Invariant{sim.Contract}, time.Second, "answer each request once",
		},
		"a message where there is no link": {
			onRequest(func(_ *faulty, out *node.Effects) { out.Sends = append(out.Sends, node.Send{To: 7}) }), spendOf + "5}]",
			[]sim.Invariant{sim.Contract}, time.Second, "on links only",
		},
		"a panic": {
			onRequest(func(*faulty, *node.Effects) { panic("oops") }), spendOf + "5}]",
			[]sim.Invariant{sim.Contract}, time.Second, "a panicked: oops",
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := simtest.Record(t, simtest.Parse(t, "initial: 100\nfloor: 10\nreplicas: [a, b]\n"+c.script), withFlaw(c.flaw), 1)
			var broken []sim.Invariant
			for _, v := range run.Violations {
				broken = append(broken, v.Invariant)
			}
			if run.Verdict != sim.Fail || !slices.Equal(broken, c.want) {
				t.Fatalf("%s with %+v, want %v", run.Verdict, run.Violations, c.want)
			}
			if first := run.Violations[0]; c.at != 0 && first.Time != c.at || !strings.Contains(first.Detail, c.detail) {
				t.Errorf("%+v, want %q at %s", first, c.detail, c.at)
			}
		})
	}
}

func TestADesignThatNeverFallsSilentStillConverges(t *testing.T) {
	simtest.Pass(t, withFlaw(flaw{after: func(_ *faulty, in *node.Input, out *node.Effects) {
		if in.Kind == node.Start || in.Kind == node.TimerFired && in.Timer == 1 {
			out.Timers = append(out.Timers, node.Timer{ID: 1, After: time.Millisecond})
		}
	}}), "initial: 10\nreplicas: 2\nscript: [{at: 1s, replica: r0, spend: 8, expect: served}]")
}

func TestARunThatReachesItsLimitIsInconclusive(t *testing.T) {
	spins := withFlaw(always(func(_ *faulty, out *node.Effects) { out.Writes = append(out.Writes, node.Write{}) }))
	for _, sync := range []string{"0s", "1ns"} {
		sc := simtest.Parse(t, "initial: 10\nreplicas: 1\ndisk: {sync: "+sync+"}")
		result, err := sim.Run(t.Context(), sc, spins, sim.Options{MaxEvents: 1000})
		if err != nil || result.Verdict != sim.Inconclusive || result.Events != 1000 {
			t.Errorf("with a sync of %s: %+v, %v", sync, result, err)
		}
	}
}

func TestExpectations(t *testing.T) {
	const world = `
		initial: 100
		replicas: [a, b]
		script:
		  - {at: 1s, replica: a, spend: 60, expect: served}
		  - {at: 2s, crash: a}
		  - {at: 3s, replica: a, spend: 20}
	`
	for addition, want := range map[string]string{
		"expect: {max_avoidable: 25%, max_p99: 42ms}":         "",
		"expect: {max_avoidable: 24.9%}":                      "avoidable refusals were 20 of 80 units (25%), above max_avoidable of 24.9%",
		"expect: {max_p99: 41ms}":                             "p99 latency was 42ms, above max_p99 of 41ms",
		"expect: {violation: rights}":                         "expected rights to break, and it held",
		"  - {at: 4s, replica: b, spend: 1, expect: refused}": "test.yaml:8:5: the request to b at 4s was served, not refused",
	} {
		run := simtest.Record(t, simtest.Parse(t, world+addition), replica.Design, 1)
		if strings.Join(run.Unmet, "; ") != want || (run.Verdict == sim.Pass) != (want == "") {
			t.Errorf("%s: %s, %q", addition, run.Verdict, run.Unmet)
		}
	}
	forgets := withFlaw(onRequest(func(f *faulty, _ *node.Effects) { f.extra++ }))
	if run := simtest.Pass(t, forgets, world+"expect: {violation: rights}"); !run.Broke(sim.Rights) {
		t.Error("rights held")
	}
	panicsLater := withFlaw(onRequest(func(f *faulty, _ *node.Effects) {
		if f.extra++; f.extra > 1 {
			panic("oops")
		}
	}))
	sc := simtest.Parse(t, "initial: 9\nreplicas: 1\nduration: 1m\nworkload: [{rate: 1/s, spend: 1}]\nexpect: {violation: rights}")
	if run := simtest.Record(t, sc, panicsLater, 1); !run.Broke(sim.Rights) || run.Verdict != sim.Fail {
		t.Errorf("%s with %+v", run.Verdict, run.Violations)
	}
}

func TestRequestsThatWaitCountTowardALimit(t *testing.T) {
	silent := func(*node.Config) (func() node.Node, error) { return func() node.Node { return deaf{} }, nil }
	sc := simtest.Parse(t, "initial: 1\nreplicas: 1\ntimeout: 10s\nduration: 10s\nworkload: [{rate: 10000000/s, spend: 1}]")
	result, err := sim.Run(t.Context(), sc, silent, sim.Options{Seed: 1})
	if err != nil || result.Verdict != sim.Inconclusive || !strings.Contains(result.Limit, "2000000 requests were open") {
		t.Fatal(result, err)
	}
}

type deaf struct{}

func (deaf) Step(*node.Input, *node.Effects) {}
func (deaf) Balance() int64                  { return 0 }
