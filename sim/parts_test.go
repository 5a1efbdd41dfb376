package sim_test

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
	"github.com/escrowsim/escrowsim/sim/shrink"
)

// catalogue spreads orders evenly over the duration, in baskets of three.
func catalogue(t simtest.T, text string, counters, orders int) *scenario.Scenario {
	sc, draws := simtest.Parse(t, text), random.New(1, 1)
	for i := range counters {
		sc.Counters = append(sc.Counters, scenario.Counter{Name: fmt.Sprint("sku-", i), Initial: sc.Initial + int64(i%7)})
	}
	for i := range orders {
		sc.Orders = append(sc.Orders, scenario.Order{
			At: sc.Duration / time.Duration(orders) * time.Duration(i), Amount: 1 + int64(draws.Below(3)),
			Replica: int32(draws.Below(len(sc.Replicas))), Counter: int32(draws.Below(counters)), Basket: int32(1 + i/3),
		})
	}
	return sc
}

const shop = `
	initial: 9
	replicas: [a, b, c]
	duration: 10m
	network: {jitter: 10ms, loss: 2%}
	faults: {partitions: {every: 2m, lasts: 1m}, crashes: {every: 2m, lasts: 30s}}
	`

func mustPart(t simtest.T, sc *scenario.Scenario, seed uint64, part scenario.Part) *scenario.Scenario {
	t.Helper()
	one, err := sim.PartOf(context.Background(), sc, seed, part)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return one
}

func TestTheWholeIsTheSumOfItsParts(t *testing.T) {
	for _, period := range []string{"", "period: 4m"} {
		sc := catalogue(t, shop+period, 20, 140)
		whole := simtest.Record(t, sc, replica.Design, 5)
		var served, ideal, messages int64
		var losses []sim.Loss
		for _, counter := range sc.Counters {
			loss := sim.Loss{Counter: counter.Name}
			for number := min(sc.Periods(), 1); number <= sc.Periods(); number++ {
				one := simtest.Record(t, mustPart(t, sc, 5, scenario.Part{Counter: strings.ToUpper(counter.Name), Period: number}), replica.Design, 5)
				if one.Ordered.Count == 0 && number < sc.Periods() {
					continue // the whole leaves it out
				}
				served, ideal, messages = served+one.Spends.Served.Units, ideal+one.Ideal.Units, messages+one.Messages
				loss.Ordered, loss.Ideal, loss.Lost = loss.Ordered+one.Ordered.Units, loss.Ideal+one.Ideal.Units, loss.Lost+one.Lost.Units
			}
			if i := slices.IndexFunc(whole.Losses, func(l sim.Loss) bool { return l.Counter == counter.Name }); i >= 0 {
				loss.Replica = whole.Losses[i].Replica
			}
			if loss.Lost != 0 {
				losses = append(losses, loss)
			}
		}
		if whole.Spends.Served.Units != served || whole.Ideal.Units != ideal || whole.Messages != messages || whole.Counters != 20 {
			t.Errorf("%q: the parts served %d of an ideal %d in %d messages, and the whole %+v", period, served, ideal, messages, whole.Result)
		}
		if len(losses) == 0 || len(losses) != len(whole.Losses) || slices.ContainsFunc(losses, func(l sim.Loss) bool { return !slices.Contains(whole.Losses, l) || l.Lost > whole.Losses[0].Lost }) {
			t.Errorf("%q: the parts lost %v, and the whole %v", period, losses, whole.Losses)
		}
	}
}

func TestCountersShareTheirOutagesAndNoOtherLuck(t *testing.T) {
	outages, delays := map[string]string{}, map[string]string{}
	for _, e := range simtest.Record(t, catalogue(t, shop, 3, 90), replica.Design, 1).Log {
		switch e.Kind {
		case sim.EventPartition, sim.EventHeal, sim.EventCrash, sim.EventRestart:
			outages[e.Part.Counter] += fmt.Sprintln(e.Time, e.Kind, e.Replica, e.Groups)
		case sim.EventSend:
			if e.Msg <= 4 {
				delays[e.Part.Counter] += fmt.Sprint(e.By)
			}
		}
	}
	if first := outages["sku-0"]; strings.Count(first, "\n") < 8 || outages["sku-1"] != first || outages["sku-2"] != first || delays["sku-0"] == delays["sku-1"] {
		t.Errorf("the outages were %q, and the first delays %v", outages, delays)
	}
}

func TestAResultDoesNotDependOnTheCores(t *testing.T) {
	sc := catalogue(t, shop+"period: 5m", 400, 1200)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, limit := range []int64{0, 30_000} {
		var texts []string
		for _, cores := range []int{1, 5} {
			runtime.GOMAXPROCS(cores)
			result, err := sim.Run(t.Context(), sc, replica.Design, sim.Options{Seed: 2, MaxEvents: limit})
			if err != nil || (result.Verdict == sim.Inconclusive) != (limit > 0) {
				t.Fatal(result, err)
			}
			text, _ := json.Marshal(result)
			texts = append(texts, string(text))
		}
		if texts[0] != texts[1] {
			t.Errorf("with a limit of %d:\n%s\n%s", limit, texts[0], texts[1])
		}
	}
}

func TestABasketIsWholeOnlyIfEveryLineIsServed(t *testing.T) {
	sc := simtest.Parse(t, "initial: 4\nreplicas: [a, b]\npolicy: static")
	sc.Counters = []scenario.Counter{{Name: "x", Initial: 4}, {Name: "y", Initial: 4}, {Name: "idle", Initial: 7}}
	sc.Orders = []scenario.Order{
		{Basket: 1, Amount: 1}, {Basket: 1, Amount: 1, Counter: 1},
		{Basket: 2, Amount: 1}, {Basket: 2, Amount: 3, Counter: 1}, // a holds 1 of y
		{Basket: 3, Amount: 9}, {Amount: 1, Replica: 1}, {Basket: 4, Amount: 1, Deposit: true},
	}
	run := simtest.Record(t, sc, replica.Design, 1)
	if run.Baskets != (sim.Baskets{Count: 3, Whole: 1, Ideal: 2}) || run.Value != (sim.Value{Final: 2 + 3 + 7, Lowest: 2}) || run.Worst.Counter != "y" {
		t.Errorf("%+v, %+v, and the worst is %v", run.Baskets, run.Value, run.Worst)
	}
}

func TestNoPeriodSellsMoreThanItsOwn(t *testing.T) {
	var soldOut int64
	property.Check(t, func(t *rapid.T) {
		seed, entry := rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom(safeDesigns()).Draw(t, "design")
		sc := entry.Enter(sim.SwarmFor(entry.Design)(seed), seed)
		sc.Period = sc.Duration/time.Duration(rapid.IntRange(1, 4).Draw(t, "periods")) + time.Duration(rapid.IntRange(0, 1).Draw(t, "more"))
		run, left := simtest.Record(t, sc, entry.Design, seed), map[int64]int64{}
		for _, e := range run.Of(sim.EventRequest, sim.EventAnswer) {
			switch isFirst := e.Kind == sim.EventRequest && e.Attempt <= 1; {
			case isFirst && e.Request.Type == node.Deposit:
				if left[e.Part.Period] += e.Request.Amount; int64(e.Time/sc.Period)+1 != e.Part.Period {
					t.Fatalf("a deposit at %s went to period %d", e.Time, e.Part.Period)
				}
			case e.Request.Type == node.Spend && e.Kind == sim.EventAnswer && e.Outcome == node.Served:
				if left[e.Part.Period] -= e.Request.Amount; sc.Initial+left[e.Part.Period] < sc.Floor {
					t.Fatalf("period %d is oversold", e.Part.Period)
				}
			}
		}
		if soldOut += run.Spends.Refused.SoldOut.Count; run.Verdict != sim.Pass {
			t.Fatalf("%s: %v %s", run.Verdict, run.Violations, run.Limit)
		}
	})
	if soldOut == 0 {
		t.Error("no period sold out")
	}
}

// outagesAtOrders spells what is out of order as each request arrives.
func outagesAtOrders(run simtest.Run, replicas int) (states []string) {
	var groups string
	var processes []sim.EventKind
	var cuts map[[2]int]bool
	for _, e := range run.Log {
		switch e.Kind {
		case sim.EventStart:
			groups, processes, cuts = "", make([]sim.EventKind, replicas), map[[2]int]bool{}
		case sim.EventPartition:
			groups = fmt.Sprint(e.Groups)
		case sim.EventHeal:
			groups = ""
		case sim.EventCrash, sim.EventPause, sim.EventLose:
			processes[e.Replica] = e.Kind
		case sim.EventRestart, sim.EventResume:
			processes[e.Replica] = ""
		case sim.EventCut:
			cuts[[2]int{e.Replica, e.Peer}] = true
		case sim.EventMend:
			delete(cuts, [2]int{e.Replica, e.Peer})
		case sim.EventRequest:
			states = append(states, fmt.Sprint(e.Time, groups, processes, cuts))
		}
	}
	return states
}

func TestPeriodsMeetTheOutagesOfARunWithout(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		sc := simtest.Parse(t, `
			initial: 1000
			replicas: 3
			duration: 60s
			policy: static
			faults:
			  partitions: {every: 20s, lasts: 1s..20s}
			  cuts: {every: 10s, lasts: 1s..20s}
			  crashes: {every: 10s, lasts: 1s..20s}
			  pauses: {every: 10s, lasts: 1s..20s}`)
		sc.Faults.Outages = &[]scenario.IncidentLog{{As: scenario.Partition, Incidents: []scenario.Incident{{From: 7 * time.Second, Until: 33 * time.Second, Replica: 1}}}}
		for i := range time.Duration(12) {
			step := drawStep(t, 3)
			if step.At, step.When = i*5*time.Second, scenario.Now; step.Action == scenario.Retry {
				step.Action = rapid.SampledFrom([]scenario.Action{scenario.Wipe, scenario.Lose, scenario.Crash}).Draw(t, "instead")
				step.Lasts = 8 * time.Second
			}
			if step.Amount = 1; step.Action != scenario.Grant {
				sc.Script = append(sc.Script, step)
			}
			sc.Orders = append(sc.Orders, scenario.Order{At: step.At + 1500*time.Millisecond, Amount: 1})
		}
		seed := rapid.Uint64().Draw(t, "seed")
		want := outagesAtOrders(simtest.Record(t, sc, replica.Design, seed), 3)
		sc.Period = rapid.SampledFrom([]time.Duration{500 * time.Millisecond, 5 * time.Second, 13 * time.Second}).Draw(t, "period")
		if got := outagesAtOrders(simtest.Record(t, sc, replica.Design, seed), 3); !slices.Equal(got, want) {
			t.Fatalf("with periods:\n%s\nwithout:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
		if err := mustPart(t, sc, seed, scenario.Part{Period: 3}).Validate(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAPeriodStartsAfreshInTheMiddleOfAnOutage(t *testing.T) {
	run := simtest.Record(t, simtest.Parse(t, `
		initial: 10
		period: 1m
		replicas: [a, b]
		faults: {wipes: {every: 300d}, crashes: {every: 300d, lasts: 1s}}
		script:
		  - {at: 0s, partition: [[a]]}
		  - {at: 1s, replica: a, spend: 5, expect: served}
		  - {at: 59s, replica: a, spend: 1, expect: refused}
		  - {at: 1m, replica: a, spend: 4, expect: served}
		  - {at: 2m, resume: a}
		  - {at: 5m, replica: a, spend: 6, expect: refused} # what was left has expired
		  - {at: 6m, replica: a, spend: 2, expect: refused}`), replica.Design, 1)
	if len(run.Unmet) != 1 || !strings.HasPrefix(run.Unmet[0], "in period 7, ") || !strings.Contains(run.Unmet[0], " at 6m0s ") || run.Worst.Period != 7 || run.Value != (sim.Value{Final: 8, Lowest: 5}) || run.Ideal.Units != 18 {
		t.Errorf("unmet %q, %+v, ideal %d", run.Unmet, run.Value, run.Ideal.Units)
	}
	if want := []string{"faults.crashes", "faults.wipes", "step 5 (resume a at 2m)"}; !slices.Equal(run.Unstruck, want) {
		t.Errorf("unstruck: %q", run.Unstruck)
	}
}

func TestPeriodsOfUnequalLengthEachHaveTheirOwnUnits(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 10
		period: 1mo
		period_start: 2023-02-01
		replicas: 1
		script:
		  - {at: 27d23h, replica: r0, spend: 10, expect: served}
		  - {at: 28d, replica: r0, spend: 9, expect: served}
		  - {at: 58d23h, replica: r0, spend: 2, expect: refused}
		  - {at: 59d, replica: r0, spend: 10, expect: refused}`)
	run := simtest.Record(t, sc, replica.Design, 1)
	if len(run.Unmet) != 1 || !strings.HasPrefix(run.Unmet[0], "in period 3, ") || !strings.Contains(run.Unmet[0], " at 1416h0m0s ") || run.Ideal.Units != 29 {
		t.Errorf("unmet %q, ideal %d", run.Unmet, run.Ideal.Units)
	}
	if march := mustPart(t, sc, 1, scenario.Part{Period: 2}); march.Expiry() != 31*24*time.Hour || march.Script[0].At != 0 {
		t.Errorf("March lasts %s, and has %+v", march.Expiry(), march.Script)
	}
}

func TestAHoldExpiresWithAFirstPeriodThatIsCutShort(t *testing.T) {
	for start, released := range map[string]int64{"0s": 4, "10s": 0} {
		sc := simtest.Parse(t, "{initial: 10, replicas: 1, duration: 5s, period: 1m, period_start: "+start+"}")
		sc.Holds = []scenario.Hold{{Lasts: scenario.Range[time.Duration]{Min: 20 * time.Second, Max: 20 * time.Second}, Released: scenario.Certain}}
		sc.Orders = []scenario.Order{{Amount: 4, Hold: 1}}
		if run := simtest.Record(t, sc, replica.Design, 1); run.Value.Final != 6+released {
			t.Errorf("from %s, it ends at %d", start, run.Value.Final)
		}
	}
}

func TestRaftDoesNotPayForOneElectionInEveryPeriod(t *testing.T) {
	for _, outage := range []string{"crash: a", "partition: [[a]]"} {
		sc := simtest.Parse(t, `
			initial: 100
			period: 1s
			replicas: [a, b, c]
			design: {name: raft, leader: a}
			duration: 30s
			timeout: 500ms
			network: {latency: 60ms}
			workload: [{replicas: [b, c], rate: 5/s, spend: 1}]
			script: [{at: 2500ms, `+outage+`}]`)
		entry, _ := designs.Find("raft")
		if run := simtest.Record(t, sc, entry.Design, 1); run.Verdict != sim.Pass || run.Lost.Count > 10 {
			t.Errorf("%s: %s, and it lost %d of %d", outage, run.Verdict, run.Lost.Count, run.Ordered.Count)
		}
	}
}

func TestAFailureShrinksToOneCounterInOnePeriod(t *testing.T) {
	entry, _ := designs.Find("naive-max")
	sc := catalogue(t, shop+"period: 5m", 20, 300)
	v := simtest.Record(t, sc, entry.Design, 1).Violations[0]
	alone := simtest.Record(t, mustPart(t, sc, 1, v.Part), entry.Design, 1).Violations[0]
	if start := time.Duration(v.Part.Period-1) * sc.Period; v.Step != alone.Step || v.Time != start+alone.Time || !strings.Contains(v.Detail, v.Part.Counter) {
		t.Errorf("the whole has %+v, and its part %+v", v, alone)
	}
	failure, err := shrink.Shrink(t.Context(), sc, entry.Design, shrink.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	file, err := failure.File()
	if err != nil {
		t.Fatal(err)
	}
	if small := simtest.Parse(t, string(file)); small.Period != 0 || len(small.Script) > 6 || !simtest.Record(t, small, entry.Design, 9).Broke(v.Invariant) {
		t.Errorf("it shrank to\n%s", file)
	}
}

// The figures were counted from the files by other means.
func TestTheIdealCounterOnRealWorkloads(t *testing.T) {
	const tokens = "workload: [{file: %q, columns: {time: TIMESTAMP, amount: [ContextTokens, GeneratedTokens]}}]"
	for _, c := range []struct {
		file, text string
		counters   int
		ideal      sim.Tally
	}{
		{"online-retail-2011-12-09.csv", "initial: 20\nworkload: [{file: %q, negative: skip, columns: {time: InvoiceDate, amount: Quantity, counter: StockCode}}]",
			1072, sim.Tally{Count: 1404, Units: 5576}},
		{"AzureLLMInferenceTrace_code.csv", "initial: 400_000\nperiod: 1m\nperiod_start: 0s\n" + tokens, 1, sim.Tally{Count: 6042, Units: 12_532_243}},
		{"AzureLLMInferenceTrace_code.csv", "initial: 400_000\nperiod: 1m\n" + tokens, 1, sim.Tally{Count: 5997, Units: 12_366_770}},
	} {
		sc := simtest.Parse(t, "replicas: 3\n"+fmt.Sprintf(c.text, sharedtest.Path(t, "data/"+c.file)))
		if run := simtest.Record(t, sc, replica.Design, 1); run.Verdict != sim.Pass || run.Counters != c.counters || run.Ideal != c.ideal {
			t.Errorf("%s: %s, with %d counters and an ideal of %+v", c.file, run.Verdict, run.Counters, run.Ideal)
		}
	}
}
