package tune

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/compare"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

const busyRegion = `
	initial: 120
	replicas: [a, b, c]
	duration: 10s
	timeout: 300ms
	workload: [{replicas: [a], rate: 8/s, spend: 1}, {replicas: [b, c], rate: 1/s, spend: 1}]
`

func designOf(t *testing.T, sc *scenario.Scenario) node.Design {
	t.Helper()
	entry, err := designs.Find(sc.Design.Name)
	if err != nil {
		t.Fatal(err)
	}
	return entry.Design
}

func tuned(t *testing.T, sc *scenario.Scenario, options Options) *Result {
	t.Helper()
	if options.Sweep.First, options.Sweep.Seeds, options.FitSeeds = 1, 8, true; options.Effort == 0 {
		options.Effort = 300_000
	}
	r, err := Run(t.Context(), sc, designOf(t, sc), options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func says(sentences []string, words string) bool {
	return strings.Contains(strings.Join(sentences, " "), words)
}

func TestThePickIsBetterAndTheSameForAnyJobs(t *testing.T) {
	sc := simtest.Parse(t, busyRegion+"script: [{at: 3s, partition: [[a]]}]")
	r := tuned(t, sc, Options{Sweep: sim.SweepOptions{Jobs: 1}})
	if r.Outcome != Better || r.Before.Shares.Lost.Share < 0.2 || r.Best.Shares.Lost.Share > 0.03 || r.Events > 330_000 {
		t.Errorf("%s, after %d events: %s", r.Best.Name, r.Events, r.Why)
	}
	one, _ := json.Marshal(r)
	if many, _ := json.Marshal(tuned(t, sc, Options{Sweep: sim.SweepOptions{Jobs: 7}})); string(one) != string(many) {
		t.Errorf("1 job gives\n%s\nand 7 give\n%s", one, many)
	}
	report, err := compare.Run(t.Context(), sc, designOf(t, sc), compare.Options{Compare: []string{r.Best.Name}, Sweep: sim.SweepOptions{First: 1, Seeds: r.Best.Seeds}})
	if err != nil || *report.Rows[0].Sales != *r.Best.Sales {
		t.Errorf("a report of %s does not give its figures: %v", r.Best.Name, err)
	}
}

func TestTheLimitOnTheWait(t *testing.T) {
	sc := simtest.Parse(t, busyRegion+"expect: {max_answer_p99: 5ms}")
	rows := []string{"escrow/on-demand:split=1+1+1", "escrow/static:split=1+1+1"}
	for _, c := range []struct {
		limit   *time.Duration
		best    string
		outcome Outcome
	}{{nil, "static", Better}, {new(time.Second), "on-demand", Unconfirmed}, {new(time.Microsecond), "static", OverLimit}} {
		r := tuned(t, sc, Options{Compare: rows, MaxP99: c.limit, Effort: 100_000})
		if !strings.Contains(r.Best.Name, c.best) || r.Outcome != c.outcome || (r.Verdict == sim.Fail) != (c.outcome == OverLimit) || r.Tried != len(rows) {
			t.Errorf("under %v, %d were tried and %s is %s: %s", c.limit, r.Tried, r.Best.Name, r.Outcome, r.Why)
		}
		if (r.advised == sc) == (r.Outcome == Better) {
			t.Errorf("a pick that is %s gives the wrong scenario to write", r.Outcome)
		}
	}
}

func TestAChoiceThatCannotBeBeatenIsKept(t *testing.T) {
	r := tuned(t, simtest.Parse(t, strings.Replace(busyRegion, "120", "9000", 1)), Options{Effort: 100_000})
	if r.Outcome != Unchanged || len(r.Changes) > 0 {
		t.Errorf("%v: %s", r.Changes, r.Why)
	}
}

func TestForesightIsToldFromAWinThatHoldsAnywhere(t *testing.T) {
	const warning = "could see coming"
	text := "{initial: 90, replicas: [a, b, c], design: leader, duration: 10s, timeout: 300ms, workload: [{rate: 2/s, spend: 1}], script: [{at: 2s, crash: a}]}"
	r := tuned(t, simtest.Parse(t, text), Options{Compare: []string{"leader"}, Effort: 100_000})
	if strings.HasSuffix(r.Best.Name, "=a") || !says(r.Warnings, warning) || says(r.Warnings, "% in place of") {
		t.Errorf("%s: %v", r.Best.Name, r.Warnings)
	}
	if r = tuned(t, simtest.Parse(t, text), Options{Compare: []string{"on-demand:split=1+1+1"}, Effort: 100_000}); r.Outcome != Better || says(r.Warnings, warning) {
		t.Errorf("%s: %s %v", r.Best.Name, r.Why, r.Warnings)
	}
}

func TestEverySettingHasValuesThatItsDesignAccepts(t *testing.T) {
	sc := simtest.Parse(t, "{initial: 500, replicas: 5, duration: 1s, workload: [{rate: 2/s, spend: 1}]}")
	s := &search{Options: Options{Effort: 1e6}, bench: compare.NewBench(sc, designOf(t, sc)), seen: map[string]*candidate{}}
	if err := errors.Join(s.gather(t.Context()), s.fitWorld(t.Context()), s.runStarts(t.Context())); err != nil || len(s.families) < len(policy.Names())+3 {
		t.Fatalf("%d families: %v", len(s.families), err)
	}
	for _, f := range s.families {
		settings := f.start.Entry().Settings
		if _, err := s.bench.Vary(t.Context(), f.start.Candidate, "unknown", "1"); !f.start.Entry().NoBudgets {
			if _, list, found := strings.Cut(err.Error(), "use one of "); found {
				settings = strings.Split(list, ", ")
			}
		}
		varied := map[string]bool{"weights": true} // which stand in for demand, as a split by it does
		for _, m := range s.moves(f, f.start) {
			if _, err := s.bench.Vary(t.Context(), f.start.Candidate, m.setting, m.value); err != nil && (m.setting == compare.SplitSetting || slices.Contains(settings, m.setting)) {
				t.Error(err)
			}
			varied[m.setting] = true
		}
		if slices.ContainsFunc(settings, func(setting string) bool { return !varied[setting] }) {
			t.Errorf("%s has %v, and the search varies %v", f.start, settings, slices.Sorted(maps.Keys(varied)))
		}
	}
}

func TestALargeScenarioIsSearchedInPart(t *testing.T) {
	folder, orders := t.TempDir(), []byte("time,amount,sku,at\n")
	for i := range 8000 {
		orders = fmt.Appendf(orders, "%d,1,p%d,a\n", i, i%100)
	}
	if err := os.WriteFile(filepath.Join(folder, "orders.csv"), orders, 0o600); err != nil {
		t.Fatal(err)
	}
	const file = "{file: orders.csv, times: seconds, columns: {time: time, amount: amount, replica: at"
	for note, text := range map[string]string{
		"of the 100 counters": "initial: 80, workload: [" + file + ", counter: sku}}]",
		"the first":           "initial: 100, period: 100s, workload: [" + file + "}}]",
		"of the orders":       "initial: 8000, duration: 8000s, workload: [" + file + "}}, {rate: 1/m, deposit: 1}]",
	} {
		sc, err := scenario.Parse(filepath.Join(folder, "s.yaml"), []byte("{replicas: [a, b], policy: static, "+text+"}"))
		if err != nil {
			t.Fatal(err)
		}
		r := tuned(t, sc, Options{Compare: []string{"static"}})
		if !says(r.Assumptions, note) || r.Best.Ordered.Count != 8000*r.Best.Seeds || r.Best.Shares.Lost.Share > 0.01 || r.Outcome != Better || r.Events > 600_000 {
			t.Errorf("%s: %s after %d events: %s %v", note, r.Best.Name, r.Events, r.Why, r.Assumptions)
		}
	}
}

func TestAQuickRunnerUpIsNamedWithTheLimitThatPicksIt(t *testing.T) {
	// Static budgets refuse the one order that a cannot serve alone.
	sc := simtest.Parse(t, "{initial: 400, replicas: [a, b], design: leader, duration: 2s, script: ["+
		"{at: 1s, replica: a, spend: 200}, {at: 1s, replica: b, spend: 150}, {at: 2s, replica: a, spend: 2}]}")
	options := Options{Compare: []string{"leader", "static:split=1+1"}, Effort: 100_000}
	r := tuned(t, sc, options)
	if r.Quicker == nil || !strings.Contains(r.Best.Name, "leader") || r.Quicker.Seeds != r.Best.Seeds {
		t.Fatalf("%s has the runner-up %v", r.Best.Name, r.Quicker)
	}
	_, flag, _ := strings.Cut(r.Tradeoff(), "--max-p99 ")
	limit, err := time.ParseDuration(strings.Fields(flag)[0])
	options.MaxP99 = &limit
	if again := tuned(t, sc, options); err != nil || again.Best.Name != r.Quicker.Name || again.Quicker != nil {
		t.Errorf("%q leads to %s: %v", r.Tradeoff(), again.Best.Name, err)
	}
}

func TestNoMoreIsSaidThanTheSeedsShow(t *testing.T) {
	for _, c := range []struct {
		seeds    int64
		interval *[2]float64
		want     string
	}{
		{1, nil, "One seed cannot tell"}, {5, &[2]float64{-0.01, 0.036}, "do not show which loses less"},
		{5, &[2]float64{0.01, 0.036}, "gains 1.0% to 3.6%"}, {5, &[2]float64{0.00001, 0.00002}, ""},
	} {
		if got := certainty(compare.Share{Interval: c.interval}, c.seeds); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%d seeds and %v: %s", c.seeds, c.interval, got)
		}
	}
}

func TestItSearchesTheDesignsOfAReportAndRanksAsThatDoes(t *testing.T) {
	sc := simtest.Parse(t, busyRegion+"script: [{at: 3s, partition: [[a]]}]")
	s := &search{bench: compare.NewBench(sc, designOf(t, sc)), seen: map[string]*candidate{}}
	if err := s.gather(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, f := range s.families {
		if !slices.Contains(compare.DefaultRows(), f.start.Family()) {
			t.Errorf("it searches %s, which a report does not list", f.start.Family())
		}
	}
	r := tuned(t, sc, Options{Effort: 1_500_000})
	options := compare.Options{Compare: []string{r.Before.Name, r.Best.Name}, Sweep: sim.SweepOptions{First: 1, Seeds: r.Best.Seeds}}
	report, err := compare.Run(t.Context(), sc, designOf(t, sc), options)
	if err != nil || report.Recommended.Name != r.Best.Name || *report.Recommended.Row.WhatIf != *r.Best.WhatIf || report.Recommended.Server.Why != r.Server.Why {
		t.Errorf("tune picks %s with %+v and %+v, and a report %+v: %v", r.Best.Name, r.Best.WhatIf, r.Server, report.Recommended, err)
	}
}

func TestEveryLimitOfTheScenarioBinds(t *testing.T) {
	sc := simtest.Parse(t, busyRegion+"expect: {max_lost: 1%}")
	sc.Policy = scenario.Choice{Name: policy.Static}
	if r := tuned(t, sc, Options{Compare: []string{"static:split=1+1+1"}, Effort: 100_000}); r.Outcome != OverLimit || !strings.Contains(r.Why, "max_lost") || r.Server != nil {
		t.Errorf("%s: %s", r.Outcome, r.Why)
	}
}
