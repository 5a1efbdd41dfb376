package live

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs/escrowd"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func planOf(t *testing.T, sc *scenario.Scenario) *Plan {
	t.Helper()
	plan, err := NewPlan(t.Context(), sc, sim.Options{Seed: 3})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

const stormy = `
	initial: 200
	replicas: 3
	duration: 20s
	clients: {retries: 2}
	workload: [{rate: 10/s, spend: 1..3, hold: {lasts: 1s..2s, released: 50%}}, {rate: 1/s, deposit: 1}]
	faults: {partitions: {every: 3s, lasts: 1s}, crashes: {every: 3s, lasts: 1s}, cuts: {every: 3s, lasts: 1s}, pauses: {every: 3s, lasts: 1s}}
`

func TestThePlanHasEachOrderOnce(t *testing.T) {
	catalogue, err := scenario.Load("../../../scenarios/catalogue.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for i := range catalogue.Orders { // within the limit
		catalogue.Orders[i].At /= 1000
	}
	catalogue.Duration, catalogue.Script = catalogue.Duration/1000, nil
	for _, sc := range []*scenario.Scenario{simtest.Parse(t, stormy+"drain: true"), simtest.Parse(t, stormy+"period: 7s"), catalogue} {
		plan := planOf(t, sc)
		var ordered sim.Tally
		for _, s := range plan.steps {
			if s.kind == sim.EventRequest && !s.deposit {
				ordered.Count, ordered.Units = ordered.Count+1, ordered.Units+s.amount
			}
		}
		if ordered != plan.Simulated.Ordered || !slices.IsSortedFunc(plan.steps, func(a, b step) int { return int(a.at - b.at) }) {
			t.Errorf("the plan has %v, perhaps out of order, and the run had %v", ordered, plan.Simulated.Ordered)
		}
		if want, _ := sim.Run(t.Context(), sc, escrowd.Design, sim.Options{Seed: 3}); want.Digest != plan.Simulated.Digest {
			t.Error("the simulated run is not that of the seed")
		}
	}
}

func TestPeriodsShareTheOutagesThatTheirRunHad(t *testing.T) {
	sc := simtest.Parse(t, stormy+"period: 7s")
	plan := planOf(t, sc)
	var want, got []time.Duration
	for _, e := range simtest.Record(t, sc, escrowd.Design, 3).Of(sim.EventCrash) {
		if start := time.Duration(e.Part.Period-1) * sc.Period; start < e.Time && e.Time < start+sc.Period {
			want = append(want, e.Time)
		}
	}
	for _, s := range plan.steps {
		if s.kind == sim.EventCrash {
			got = append(got, s.at)
		}
	}
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("the crashes are at %v, want %v", got, want)
	}
	if len(plan.counters) != 3 || plan.counters[1].expires != 14*time.Second || plan.counters[2].total() != 200 {
		t.Errorf("the counters are %+v", plan.counters)
	}
}

func TestPeriodsAreTheServersQuotasWhereTheyCanBe(t *testing.T) {
	const quota = "initial: 12\nreplicas: [a, b]\nduration: 3s\nworkload: [{rate: 20/s, spend: 4, hold: {lasts: 1ms, kept: 25%}}]\n"
	for text, want := range map[string][]difference{
		"period: 1s":                                             nil,
		"period: 1s\nsplit: {a: 3, b: 1}":                        {evenShares},
		"period: 1s\nperiod_start: 300ms":                        nil,
		"period: 1d\nperiod_start: 1s":                           {distantPeriods},
		"period: 1500ms":                                         {stockedPeriods},
		"period: 1s\ndrain: true":                                {stockedPeriods},
		"period: 1s\nscript: [{at: 2s, replica: a, deposit: 1}]": {stockedPeriods},
	} {
		plan := planOf(t, simtest.Parse(t, quota+text))
		if len(plan.NotActedOut) != len(want) || len(want) > 0 && plan.NotActedOut[0] != string(want[0]) {
			t.Errorf("%s\nhas the differences %q", text, plan.NotActedOut)
		}
		f := &performance{Plan: plan}
		first, last := f.newClient(0, &plan.steps[0]).request(), f.newClient(0, &plan.steps[len(plan.steps)-1]).request()
		if slices.Contains(want, stockedPeriods) || slices.Contains(want, distantPeriods) {
			if first.Period != "" || first.Counter == last.Counter {
				t.Errorf("%s\nasks %+v, and at last %+v", text, first, last)
			}
		} else if first != last || first.Limit != 12 || first.Period != "1s" || first.Hold == 0 || plan.steps[0].givenBack != 3 || plan.counters[0].budgets[0].Budget != 6 {
			t.Errorf("%s\nasks %+v, and at last %+v, of %+v", text, first, last, plan.counters[0])
		}
	}
}

func TestDepositsHaveKeysOnlyIfClientsRetry(t *testing.T) {
	for text, want := range map[string]bool{"": false, "clients: {retries: 1}": true} {
		f := &performance{Plan: planOf(t, simtest.Parse(t, "initial: 0\nreplicas: [a]\nscript: [{at: 1s, replica: a, deposit: 1}]\n"+text))}
		if request := f.newClient(0, &f.steps[0]).request(); (request.Key != "") != want {
			t.Errorf("%q sends %+v", text, request)
		}
	}
}

func TestHoldsAreKnownAlsoForOrdersThatWereRefused(t *testing.T) {
	plan := planOf(t, simtest.Parse(t, "initial: 0\nreplicas: 1\nduration: 1s\nworkload: [{rate: 20/s, spend: 1, hold: {lasts: 3s, released: 100%}}]"))
	if first := plan.steps[0]; first.amount != 1 || first.heldFor != 3*time.Second || plan.Length < 3*time.Second {
		t.Errorf("the first order is %+v, of a plan of %v", first, plan.Length)
	}
}

func TestWhatIsNotActedOutIsListed(t *testing.T) {
	for text, want := range map[string][]difference{
		"script: [{at: 1s, crash: a, lasts: 1s}, {at: 1s, partition: [[b]]}]": nil,
		"network: {topology: line}\ngossip: {scope: neighbours}":              {narrowScope, missingLinks, onlyReplica},
		"disk: {sync: 5ms}\nexpect: {max_lost: 1%}":                           {slowDisk, expectations},
		"script: [{at: 1s, wipe: a}, {at: 1s, replica: b, clock_jump: 1s}]":   {clockFaults, diskFaults},
		"script: [{at: 1s, drop: any, from: a, to: b}]":                       {oneMessage},
		"script: [{at: 1s, replica: a, grant: 1, to: b}]":                     {grants},
		"script: [{at: 1s, crash: a, when: after-store, unsynced: lost}, {at: 2s, replica: a, spend: all}, {at: 3s, restart: a}, {at: 4s, retry: a}]": {resends, spendAll, aimedCrashes, lostWrites},
	} {
		var got []difference
		for _, d := range planOf(t, simtest.Parse(t, "initial: 9\nreplicas: [a, b, c]\nduration: 5s\n"+text)).NotActedOut {
			got = append(got, difference(d))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s\ngot %q\nwant %q", text, got, want)
		}
	}
}

func TestTooMuchIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"replicas: 17\nduration: 1s": "up to 16",
		"replicas: 1\nduration: 30d": "would take 30d",
		"replicas: 1\nduration: 1s\nworkload: [{rate: 9/s, spend: 1, hold: {lasts: 2h, released: 100%}}]": "would take 2h",
		"replicas: 1\nduration: 1h\nworkload: [{rate: 100000/s, spend: 1}]":                               "10,000 in a second",
		"replicas: 1\nduration: 1h\nperiod: 100ms\nworkload: [{rate: 10/s, spend: 1}]":                    "10,000 counters",
	} {
		_, err := NewPlan(t.Context(), simtest.Parse(t, "initial: 9\n"+text), sim.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %s", text, err, want)
		}
	}
}

func TestMissingLinksTakeTheShortestPath(t *testing.T) {
	l := linksOf(simtest.Parse(t, `
		initial: 4
		replicas: [a, b, c, d]
		duration: 1s
		network: {links: [{between: [a, c], latency: [1ms, 2ms]}, {between: [c, b], latency: 10ms}, {between: [b, c], latency: 50ms}]}`))
	const ms = time.Millisecond
	want := [][]time.Duration{{0, 11 * ms, ms, noPath}, {12 * ms, 0, 10 * ms, noPath}, {2 * ms, 10 * ms, 0, noPath}, {noPath, noPath, noPath, 0}}
	if !reflect.DeepEqual(l.latency, want) || !slices.Equal(l.nearest(0), []int{0, 2, 1}) {
		t.Errorf("got %+v", l)
	}
}

func TestAMissingLinkIsCutWhileNoPathIsLeft(t *testing.T) {
	const line, ring = "{between: [a, b]}, {between: [b, c]}", "{between: [a, b]}, {between: [b, c]}, {between: [c, d]}, {between: [d, a]}"
	for _, c := range []struct{ links, script, reached string }{
		{line, "", "abc"},
		{line, "{at: 1s, cut: a, to: b}", "a"},
		{line, "{at: 1s, cut: b, to: c}", "ab"},
		{line, "{at: 1s, cut: b, to: a}", "abc"},
		{line, "{at: 1s, cut: a, to: b}, {at: 2s, heal: true}", "abc"},
		{line, "{at: 1s, partition: [[b]]}", "a"},
		{line, "{at: 1s, partition: [[b]]}, {at: 2s, heal: true}", "abc"},
		{line, "{at: 1s, crash: b, lasts: 3s}", "ab"},
		{line, "{at: 1s, crash: b, lasts: 1s}", "abc"},
		{ring, "{at: 1s, cut: a, to: b}", "acd"},
	} {
		plan := planOf(t, simtest.Parse(t, "initial: 4\nreplicas: [a, b, c, d]\nduration: 5s\nnetwork: {links: ["+c.links+"]}\nscript: ["+c.script+"]"))
		var o outages
		for _, s := range plan.steps {
			if s.at < 3*time.Second {
				o.apply(&s)
			}
		}
		reached := ""
		for to, open := range o.open(&plan.links, 0) {
			if open {
				reached += plan.sc.Replicas[to].Name
			}
		}
		if reached != c.reached {
			t.Errorf("%+v: a reaches %s", c, reached)
		}
	}
}
