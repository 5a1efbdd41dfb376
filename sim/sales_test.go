package sim_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func designNamed(t simtest.T, name string) node.Design {
	entry, err := designs.Find(name)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return entry.Design
}

// busyWorld runs out of stock, gets more, and meets outages.
const busyWorld = `
	initial: 150
	replicas: 3
	duration: 4s
	timeout: 300ms
	drain: true
	disk: {sync: 20ms}
	network: {jitter: 10ms, loss: 2%}
	workload: [{rate: 10/s, spend: 1..9}, {rate: 1/s, deposit: 1..20}]
	faults: {partitions: {every: 1s, lasts: 500ms}, crashes: {every: 500ms, lasts: 10ms..600ms}, pauses: {every: 1s, lasts: 10ms..1s}, retries: {chance: 50%}}
`

func TestIdealAgreesWithTheTraceUnderEveryDesign(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		sc, seed := simtest.Parse(t, busyWorld), rapid.Uint64().Draw(t, "seed")
		if sc.Clients = drawClients(t); seed%2 == 0 {
			sc.Probe, sc.Timeout = scenario.LateProbe, 3*time.Second
		}
		var ideals []sim.Tally
		for _, name := range []string{"escrow", "leader", "optimistic"} {
			run := simtest.Record(t, sc, designNamed(t, name), seed)
			var ideal, ordered sim.Tally
			left := sc.Initial
			for _, e := range run.Of(sim.EventRequest) {
				switch amount := e.Request.Amount; {
				case e.Time > sc.Duration: // the probe and the drain
				case e.Attempt > 1:
				case e.Request.Type == node.Deposit:
					left += amount
				default:
					if ordered = (sim.Tally{Count: ordered.Count + 1, Units: ordered.Units + amount}); amount <= left {
						left, ideal = left-amount, sim.Tally{Count: ideal.Count + 1, Units: ideal.Units + amount}
					}
				}
			}
			if run.Ideal != ideal || run.Ordered != ordered {
				t.Fatalf("%s: the trace has %+v of %+v, and the result %+v", name, ideal, ordered, run.Sales)
			}
			ideals = append(ideals, ideal)
		}
		if len(slices.Compact(ideals)) != 1 {
			t.Fatalf("the designs have the ideals %v", ideals)
		}
	})
}

func TestOneMisplacedUnitIsLostOnceEvenIfItIsDrained(t *testing.T) {
	run := simtest.Pass(t, replica.Design, `
		initial: 2
		replicas: [a, b]
		policy: static
		drain: true
		duration: 10s
		workload: [{replicas: [a], rate: 100/s, spend: 1}]`)
	if run.Lost != (sim.Tally{Count: 1, Units: 1}) || run.Spends.Refused.Avoidable().Count < 900 || run.Attempts != run.Spends.Requested.Count {
		t.Errorf("%+v, with %+v", run.Sales, run.Spends)
	}
	if a, b := run.Replicas[0], run.Replicas[1]; a.ShareServed != 1/float64(run.Ordered.Units) || b.ShareServed != 1 {
		t.Errorf("the shares served are %v and %v", a.ShareServed, b.ShareServed)
	}
}

const slowRefusal = `
	initial: 10
	replicas: {a: 1, b: 9}
	script: [{at: 0s, partition: [[a]]}, {at: 0s, replica: a, spend: 1}, {at: 1s, replica: a, spend: 4}]
`

func TestARefusalCountsInTheWaitAndInExpectations(t *testing.T) {
	run := simtest.Pass(t, replica.Design, slowRefusal+"expect: {max_lost: 80%, max_answer_p99: 3s, max_p99: 1ms}")
	if run.Answer.P50 != 1 || run.Answer.Max < 40 {
		t.Errorf("the waits are %+v", run.Answer)
	}
	unmet := simtest.Record(t, simtest.Parse(t, slowRefusal+"expect: {max_lost: 79%, max_answer_p99: 1ms}"), replica.Design, 1).Unmet
	if len(unmet) != 2 || !strings.Contains(unmet[0], "4 of 5 units") || !strings.Contains(unmet[1], "max_answer_p99") {
		t.Errorf("unmet: %q", unmet)
	}
}

func TestADepositThatComesWhileARefusalTravelsLeavesItSoldOut(t *testing.T) {
	run := simtest.Pass(t, designNamed(t, "leader"), `
		initial: 2
		replicas: [a, b]
		design: {name: leader, primary: a}
		script: [{at: 1s, replica: b, spend: 5, expect: refused}, {at: 1030ms, replica: a, deposit: 9}]`)
	answers := run.Of(sim.EventAnswer)
	if e := answers[len(answers)-1]; e.Cause != sim.SoldOut || e.Whereabouts.Least != 2 || e.Whereabouts.Existed != 11 {
		t.Errorf("%s, with %+v", e.Cause, e.Whereabouts)
	}
}

func TestADepositThatAwaitsItsAnswerAcrossAPartitionTakesNothingOutOfReach(t *testing.T) {
	for amount, want := range map[string]sim.Cause{"10": sim.Late, "11": sim.Partition} {
		run := simtest.Pass(t, replica.Design, `
			initial: 15
			replicas: {a: 0, b: 10, c: 5}
			policy: static
			disk: {sync: 1s}
			script: [{at: 1s, partition: [[c]]}, {at: 2s, replica: c, deposit: 100}, {at: 2.5s, replica: a, spend: `+amount+`}]`)
		if e := run.Of(sim.EventAnswer)[0]; e.Cause != want {
			t.Errorf("a spend of %s is %s, with %+v", amount, e.Cause, e.Whereabouts)
		}
	}
}

// With so many deposits, the record of lows is trimmed while the spend waits.
func TestOnlyTheLowsOfAnOrdersOwnTimeCount(t *testing.T) {
	run := simtest.Pass(t, replica.Design, `
		initial: 0
		replicas: [a, b]
		policy: static
		duration: 10s
		workload: [{replicas: [a], rate: 100/s, deposit: 1}]
		script:
		- {at: 0s, replica: b, spend: 5000}
		- {at: 1s, pause: b}
		- {at: 1s, replica: b, spend: 200}
		- {at: 4s, replica: b, spend: 200}
		- {at: 9s, resume: b}`)
	if refused := run.Spends.Refused; refused.SoldOut.Units != 5200 || refused.Late.Units != 200 {
		t.Errorf("%+v", refused)
	}
}

func TestCountingBytesChangesNothingElse(t *testing.T) {
	sc := simtest.Parse(t, busyWorld)
	codec, size := node.Codec(nil), int64(0)
	design := func(config *node.Config) (func() node.Node, error) {
		build, err := replica.Design(config)
		codec = build().(node.Codec)
		return build, err
	}
	counted, err := sim.Run(t.Context(), sc, design, sim.Options{Seed: 1, CountBytes: true, Observe: func(e *sim.Event) {
		if e.Kind == sim.EventSend {
			data, _ := codec.AppendMessage(nil, e.Message)
			size += int64(len(data))
		}
	}})
	if err != nil || size == 0 || counted.Bytes != size {
		t.Fatalf("%v; counted %+v, not %d", err, counted, size)
	}
	if counted.Bytes = 0; !reflect.DeepEqual(counted, simtest.Record(t, sc, replica.Design, 1).Result) {
		t.Error("the result differs")
	}
}

func TestSalesArePooledOverSeedsAndStoredParts(t *testing.T) {
	worlds := sim.Always(simtest.Parse(t, busyWorld))
	var pool sim.LatencyPool
	var lost int64
	whole := sweep(t, worlds, replica.Design, sim.SweepOptions{Seeds: 30, Each: func(r *sim.Result) {
		pool.AddAnswers(r)
		lost += r.Lost.Units
	}})
	if whole.Answer != pool.Latency() || whole.Lost.Units != lost || lost == 0 {
		t.Errorf("the sweep has %+v, and its seeds %+v and %d lost", whole.Sales, pool.Latency(), lost)
	}
	var sum sim.SweepResult
	for first := range int64(3) {
		var part sim.SweepResult
		data, _ := json.Marshal(sweep(t, worlds, replica.Design, sim.SweepOptions{First: uint64(10 * first), Offset: 10 * first, Seeds: 10}))
		if err := json.Unmarshal(data, &part); err != nil {
			t.Fatal(err)
		}
		sum.Append(&part)
	}
	if !reflect.DeepEqual(&sum, whole) {
		t.Errorf("the parts add up to %+v, not %+v", sum.Sales, whole.Sales)
	}
}

// hoarder keeps all budget in a pool, and sells none of it.
type hoarder struct{ keepers []int }

func (hoarder) Balance() int64       { return 0 }
func (h hoarder) Pool() ([]int, int) { return h.keepers, 2 }

// Step leaves a spend of 9 in doubt, and calls one of 8 sold out.
func (hoarder) Step(in *node.Input, out *node.Effects) {
	if in.Kind == node.Requested {
		answer := node.Answer{Op: in.Request.Op, Outcome: node.Refused, SoldOut: in.Request.Amount == 8}
		if in.Request.Amount == 9 {
			answer.Outcome = node.Unknown
		}
		out.Answers = append(out.Answers, answer)
	}
}

func hoarding(keepers ...int) node.Design {
	return func(*node.Config) (func() node.Node, error) {
		return func() node.Node { return hoarder{keepers} }, nil
	}
}

func TestAPoolIsWhereAQuorumOfItsKeepersIs(t *testing.T) {
	for _, c := range []struct {
		faults, spend string
		cause         sim.Cause
		stranded      int64
	}{
		{"heal: true", "5", sim.Late, 0},
		{"heal: true", "11", sim.SoldOut, 0},
		{"partition: [[a]]", "5", sim.Late, 0},
		{"partition: [[a, d]]", "5", sim.Partition, 0},
		{"crash: a; pause: b", "5", sim.Partition, 0},
		{"wipe: a", "5", sim.Late, 0},
		{"wipe: a; wipe: b", "5", sim.Partition, 10},
		{"heal: true", "8", sim.Late, 0},
		{"replica: a, spend: 9", "5", sim.Late, 0},
		{"replica: a, spend: 9", "8", sim.SoldOut, 0},
	} {
		run := simtest.Pass(t, hoarding(0, 1, 2), "initial: 10\nreplicas: [a, b, c, d]\nscript: [{at: 1s, "+
			strings.ReplaceAll(c.faults, ";", "}, {at: 1s,")+"}, {at: 2s, replica: d, spend: "+c.spend+"}]")
		answers := run.Of(sim.EventAnswer)
		if cause := answers[len(answers)-1].Cause; cause != c.cause || run.Stranded != c.stranded {
			t.Errorf("%+v: %s, with %d stranded", c, cause, run.Stranded)
		}
	}
	sc := &scenario.Scenario{Name: "x", Replicas: []scenario.Replica{{Name: "a"}}, Timeout: 1, GossipEvery: 1}
	if run := simtest.Record(t, sc, hoarding(0, 1), 1); !run.Broke(sim.Contract) {
		t.Errorf("a keeper that is no replica gives %v", run.Violations)
	}
}
