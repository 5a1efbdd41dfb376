package compare

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// byDefault makes the report that the command does with no flag but the first seed.
func byDefault(t *testing.T, sc *scenario.Scenario, first uint64) *Report {
	t.Helper()
	own, err := designs.Find(sc.Design.Name)
	if err != nil {
		t.Fatal(err)
	}
	r, err := Run(t.Context(), sc, own.Design, Options{Sweep: sim.SweepOptions{First: first, Seeds: 30}, FitSeeds: true})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func shipped(t *testing.T, name, more string) *scenario.Scenario {
	t.Helper()
	path := filepath.Join("../../../scenarios", name)
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	sc, err := scenario.Parse(path, append(text, more...))
	if err != nil {
		t.Fatal(err)
	}
	return sc
}

func TestThePickHoldsUnderOtherSeeds(t *testing.T) {
	names := []string{"catalogue.yaml", "one-region.yaml"} // the closest calls, of those that are quick
	if os.Getenv("ESCROWSIM_ALL_PICKS") != "" {
		names, _ = filepath.Glob("../../../scenarios/*.yaml")
	}
	for _, name := range names {
		sc := shipped(t, filepath.Base(name), "")
		var picks []*Recommendation
		for _, first := range []uint64{1, 1001, 2001} {
			picks = append(picks, byDefault(t, sc, first).Recommended)
		}
		for _, pick := range picks {
			if slices.ContainsFunc(picks, func(other *Recommendation) bool { return !slices.Contains(pick.Tied, other.Name) }) {
				t.Errorf("%s: the ties are %v, %v and %v", name, picks[0].Tied, picks[1].Tied, picks[2].Tied)
			}
		}
	}
}

func TestTheScenariosLimitsBind(t *testing.T) {
	rows := []string{"refuse-then-ask", "leader"}
	free := mustRun(t, shipped(t, "cart.yaml", "policy: refuse-then-ask"), 10, 0, rows...).Recommended
	r := mustRun(t, shipped(t, "cart.yaml", "policy: refuse-then-ask\nexpect: {max_answer_p99: 500ms}"), 10, 0, rows...)
	if bound := r.Recommended; free.Row.Answer.P99 < 2000 || bound.Row.Answer.P99 > 500 || r.Verdict != sim.Pass || !strings.Contains(bound.Why, "expect rules it out") {
		t.Errorf("with no limit: %s\nand with one, %s: %s", free.Why, r.Verdict, bound.Why)
	}
	r = mustRun(t, shipped(t, "cart.yaml", "expect: {max_answer_p99: 500ms, max_lost: 0.1%}"), 10, 0, "static", "optimistic", "leader")
	if r.Recommended != nil || !strings.Contains(r.WhyNone, "The nearest is leader at us") {
		t.Errorf("with limits that no safe row meets: %+v; %s", r.Recommended, r.WhyNone)
	}
}

// made returns a row with a loss out of 1000 units and a p99 for each seed.
func made(t *testing.T, name string, messages int64, p99 float64, lost ...int64) *Row {
	t.Helper()
	c, err := NewBench(simtest.Parse(t, "{initial: 2, replicas: 2, design: reservation}"), nil).parse(name)
	if err != nil {
		t.Fatal(err)
	}
	if c.splitByDemand {
		c.split = []int64{1, 1}
	}
	wait := sim.Latency{P50: 1, P99: p99}
	row := &Row{Name: name, candidate: c, Messages: messages, hasLuck: true}
	row.SweepResult = sim.SweepResult{Seeds: int64(len(lost)), Sales: &sim.Sales{Answer: wait}}
	var share ratio
	for _, units := range lost {
		row.bySeed = append(row.bySeed, seedFigures{units, 1000, wait})
		share.add(units, 1000)
	}
	row.Shares.Lost = share.signedShare()
	return row
}

func TestTheRanking(t *testing.T) {
	const own, fitted = "reservation", "on-demand:split=demand"
	struck := func(row *Row, cutOff, lost float64) *Row {
		row.WhatIf = &WhatIf{cutOff, lost}
		return row
	}
	for _, c := range []struct {
		what, want string
		rows       []*Row
	}{
		{"a hair of wait", "leader on-demand", []*Row{made(t, "on-demand", 3600, 36.6967, 0, 0), made(t, "leader", 100, 36.6988, 0, 0)}},
		{"a real wait", "on-demand", []*Row{made(t, "on-demand", 3600, 36, 0, 0), made(t, own, 100, 80, 0, 0)}},
		{"a slight loss", own + " raft", []*Row{made(t, "raft", 1, 9, 0, 0), made(t, own, 900, 9, 1, 1)}},
		{"a loss that may be luck", own + " raft", []*Row{made(t, "raft", 1, 9, 10, 50, 90), made(t, own, 1, 9, 49, 45, 91)}},
		{"a loss in every seed", "raft", []*Row{made(t, "raft", 1, 900, 10, 50, 90), made(t, own, 1, 9, 20, 61, 99)}},
		{"one seed", own + " raft", []*Row{made(t, "raft", 1, 9, 10), made(t, own, 1, 9, 30)}},
		{"a loss too large for luck", "raft", []*Row{made(t, "raft", 1, 9, 0, 0, 0), made(t, own, 1, 9, 600, 0, 0)}},
		{"a noisy row behind a beaten one", "raft", []*Row{made(t, "raft", 1, 9, 0, 0, 0), made(t, "lease", 1, 9, 10, 10, 10), made(t, own, 1, 9, 90, 0, 0)}},
		{"things going wrong", "raft leader", []*Row{struck(made(t, "leader", 1, 9, 0, 0), 0.1, 0.6), struck(made(t, "raft", 90, 9, 0, 0), 0.2, 0)}},
		{"foresight and its equal", "diffuse " + fitted, []*Row{struck(made(t, fitted, 1, 1, 0, 0), 0, 0), struck(made(t, "diffuse", 9, 1, 0, 0), 0, 0.3)}},
		{"foresight that wins", fitted, []*Row{made(t, fitted, 1, 1, 0, 0), made(t, own, 1, 1, 30, 30)}},
		{"a tie that only the default would settle", "diffuse on-demand", []*Row{made(t, "on-demand", 1, 9, 0, 8, 4), made(t, "diffuse", 1, 9, 0, 0, 0)}},
		{"an unsafe row", "raft", []*Row{made(t, "optimistic", 1, 1, 0, 0), made(t, "raft", 1, 9, 500, 500)}},
	} {
		for range 2 { // in either order
			var got []string
			for _, row := range Careful.Tied(c.rows) {
				got = append(got, row.Name)
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("%s gave %v, want %s", c.what, got, c.want)
			}
			slices.Reverse(c.rows)
		}
	}
}

func TestOneUnluckySeedStopsNoRow(t *testing.T) {
	lateOnce := made(t, "raft", 1, 9, 0, 0, 0, 40)
	lateOnce.Answer.P99 = 1000
	lateOnce.bySeed[3].wait.P99 = 1000
	steady, lossy := made(t, "diffuse", 1, 9, 0, 0, 0, 0), made(t, "diffuse", 1, 9, 60, 0, 0, 60)
	for _, c := range []struct {
		what        string
		leader, row *Row
		want        bool
	}{
		{"a great loss in one seed", steady, made(t, "raft", 1, 9, 0, 0, 0, 400), false},
		{"a long wait in one seed", steady, lateOnce, false},
		{"a loss in every seed", steady, made(t, "raft", 1, 9, 90, 100, 110, 100), true},
		{"a long wait in every seed", steady, made(t, "raft", 1, 90, 0, 0, 0, 0), true},
		{"a long wait, and a loss that may be the smaller", lossy, made(t, "raft", 1, 90, 0, 0, 0, 130), false},
	} {
		if got := Careful.Outruns(c.leader, c.row); got != c.want {
			t.Errorf("with %s, outrun is %v", c.what, got)
		}
	}
}

func TestATieKeepsAnOwnChoiceThatLosesMoreOnlyAfterMoreSeeds(t *testing.T) {
	for lost, want := range map[int64]bool{6: false, 60: true} {
		r := &Report{
			Seeds: 3, Rows: []Row{*made(t, "reservation", 1, 9, 0, 0, lost), *made(t, "raft", 1, 9, 0, 0, 0)},
			options: Options{FitSeeds: true, Sweep: sim.SweepOptions{Seeds: 3}},
		}
		if got := r.needsMoreSeeds(); got != want {
			t.Errorf("with %d lost in one seed, it wants more seeds: %v", lost, got)
		}
	}
}

func TestAWhatIfHidesNeitherAPriceNorALimit(t *testing.T) {
	bench := NewBench(simtest.Parse(t, plentiful), nil)
	pick, rival := made(t, "diffuse", 1, 9, 0, 0), made(t, "static", 1, 9, 600, 600)
	rival.Label = "static"
	pick.WhatIf = &WhatIf{LostForGood: 0.4}
	rival.WhatIf = &WhatIf{}
	if said := bench.Unless(pick, "the pick", []*Row{rival})[0]; !strings.Contains(said, "choose static") || !strings.Contains(said, "static lost 60.0%") {
		t.Error(said)
	}
	rival.miss(2, "too much")
	if said := bench.Unless(pick, "the own", []*Row{rival})[0]; !strings.Contains(said, "the own loses 40.0%. static loses 0%, but misses a limit") {
		t.Error(said)
	}
}

func TestTheBestThatTheServerRunsIsRanked(t *testing.T) {
	bench := NewBench(simtest.Parse(t, plentiful), nil)
	pick, poor, good := made(t, "raft", 1, 9, 0, 0), made(t, "static", 1, 9, 600, 600), made(t, "diffuse", 1, 9, 10, 10)
	good.Label = "diffuse"
	for first, want := range []string{" The best that it can is diffuse, which lost 1.0%.", " The best that it can is diffuse."} {
		good.First = uint64(first)
		if got := bench.bestServed(pick, []*Row{poor, pick, good}); got != want {
			t.Errorf("from seed %d: %q", first, got)
		}
	}
}

const plentiful = "initial: 9000\nreplicas: [a, b, c]\nduration: 5s\nworkload: [{rate: 10/s, spend: 1}]\n"

func TestWithNothingRefusedThePlainChoiceIsKept(t *testing.T) {
	for choice, want := range map[string]string{"": "escrow/on-demand", "policy: diffuse": "escrow/diffuse", "design: raft": "escrow/on-demand"} {
		r := mustRun(t, simtest.Parse(t, plentiful+choice), 3, 0)
		if got := r.Recommended; got.Name != want || got.Tied[0] != want || !slices.Contains(got.Tied, "escrow/refuse-then-ask") || slices.Contains(got.Tied, "raft") ||
			!strings.Contains(got.Why, "tied with") || strings.Contains(got.Why, "<0.01% to") {
			t.Errorf("%q gave %v: %s", choice, got.Tied, got.Why)
		}
	}
}

func TestARowThatIsQuickByRefusingIsNotOffered(t *testing.T) {
	sc := simtest.Parse(t, "{initial: 90, replicas: [a, b, c], duration: 10s, workload: [{replicas: [a], rate: 9/s, spend: 1}]}")
	r := mustRun(t, sc, 3, 0, "on-demand", "leader:primary=b", "static")
	if static := r.Rows[2]; static.Shares.Lost.Share < 0.6 || static.Answer.P99 > 1 || strings.Contains(r.Recommended.Why, "static has a p99") || strings.Contains(r.Recommended.Why, "quickest") {
		t.Errorf("static lost %v, and the advice is: %s", static.Shares.Lost, r.Recommended.Why)
	}
}

func TestWhatIfIsTheScenarioWithThatOutageAlone(t *testing.T) {
	const world = "initial: 900\nreplicas: [a, b, c]\nduration: 30s\nworkload: [{replicas: [b], rate: 20/s, spend: 1}, {rate: 2/s, spend: 1}]\n"
	r := mustRun(t, simtest.Parse(t, world+"clients: {retries: 1, failover: nearest}\nscript: [{at: 29s, crash: c}]"), 2, 0, "leader", "on-demand", "raft", "optimistic")
	for _, row := range r.Rows[:3] {
		byHand := func(more string) float64 {
			return mustRun(t, simtest.Parse(t, world+more), 1, 0, row.Name).Rows[0].Shares.Lost.Share
		}
		want := WhatIf{
			byHand("clients: {retries: 1}\nscript: [{at: 10s, partition: [[b]]}, {at: 20s, heal: true}]"),
			byHand("clients: {retries: 1, failover: nearest}\nscript: [{at: 10s, lose: b}]"),
		}
		if *row.WhatIf != want || want == (WhatIf{}) {
			t.Errorf("%s has %+v, want %+v", row.Name, row.WhatIf, want)
		}
	}
	if r.Rows[3].WhatIf != nil || r.Busiest != "b" {
		t.Errorf("the busiest is %s, and an unsafe row has %+v", r.Busiest, r.Rows[3].WhatIf)
	}
	why := mustRun(t, simtest.Parse(t, world), 2, 0, "leader", "raft").Recommended.Why
	if !strings.Contains(why, "If b is lost for good, choose raft at b") || !strings.Contains(why, "stands if b is cut off") {
		t.Error(why)
	}
}

func TestOutagesAfterTheSaleAreNoComfort(t *testing.T) {
	for initial, says := range map[string]string{"20": "tell nothing", "9000": "the pick stands"} {
		sc := simtest.Parse(t, strings.Replace(plentiful, "9000", initial, 1))
		if why := mustRun(t, sc, 2, 0, "on-demand", "leader").Recommended.Why; !strings.Contains(why, says) {
			t.Errorf("with a stock of %s: %s", initial, why)
		}
	}
}

func TestThePickSaysWhetherTheServerRunsIt(t *testing.T) {
	const uneven = "initial: 100\nreplicas: {a: 100, b: 0}\nperiod: 5s\nduration: 5s\nworkload: [{replicas: [a], rate: 20/s, spend: 1}]"
	for _, c := range []struct {
		world, row, says string
		runs, confirmed  bool
	}{
		{plentiful, "diffuse", "is confirmed", true, true},
		{plentiful, "raft", "only the design escrow", false, false},
		{plentiful + "network: {topology: line}", "diffuse", "use a mesh", false, false},
		{plentiful + "period: 1500ms", "diffuse", "whole seconds", false, false},
		{uneven, "static", "loses more", true, false},
		{"{initial: 100, replicas: {a: 51, b: 49}, period: 5s, duration: 5s, workload: [{replicas: [a], rate: 30/s, spend: 1}]}", "static", "loses more", true, false},
		{uneven, "static:split=demand", "shares a quota evenly", false, false},
	} {
		if s := mustRun(t, simtest.Parse(t, c.world), 2, 0, c.row).Recommended.Server; s.Runs != c.runs || s.Confirmed != c.confirmed || !strings.Contains(s.Why, c.says) {
			t.Errorf("%s in %q gave %+v", c.row, c.world, s)
		}
	}
}

func TestBeatenRowsStopEarlyAndThePickIsTheSame(t *testing.T) {
	sc := simtest.Parse(t, "{initial: 120, replicas: [a, b, c], duration: 10s, workload: [{replicas: [a], rate: 8/s, spend: 1}, {rate: 1/s, spend: 1}], script: [{at: 3s, partition: [[a]]}]}")
	raced, whole := byDefault(t, sc, 1), mustRun(t, sc, 30, 0)
	for i, row := range raced.Rows {
		isKept := row.IsOwn() || slices.Contains(raced.Recommended.Tied, row.Name)
		if isKept && (*row.Sales != *whole.Rows[i].Sales || row.Rechecked != 1) || row.Name == "raft" && row.Seeds != 4 || whole.Rows[i].Seeds != 30 {
			t.Errorf("%s had %d seeds, with %+v in place of %+v", row.Name, row.Seeds, row.Sales, whole.Rows[i].Sales)
		}
	}
	if !slices.Equal(raced.Recommended.Tied, whole.Recommended.Tied) {
		t.Errorf("the ties are %v and %v", raced.Recommended.Tied, whole.Recommended.Tied)
	}
}

func TestARowThatStoppedEarlyRunsOnIfTheBestWereLucky(t *testing.T) {
	sc := simtest.Parse(t, "{initial: 90, replicas: [a, b, c], duration: 10s, workload: [{rate: 4/s, spend: 1}], faults: {wipes: {every: 40s}}}")
	first := uint64(1)
	for len(mustSweep(t, sc, first, laps[0]).Unstruck) == 0 {
		first++
	}
	raced := byDefault(t, sc, first)
	if pick := raced.Recommended.Row; !pick.candidate.entry.Pooled || pick.Seeds != raced.Seeds {
		t.Errorf("from seed %d, whose first runs have no wipe, the pick is %s after %d seeds: %s", first, pick.Name, pick.Seeds, raced.Recommended.Why)
	}
}

func mustSweep(t *testing.T, sc *scenario.Scenario, first uint64, seeds int64) *sim.SweepResult {
	t.Helper()
	result, err := sim.Sweep(t.Context(), sim.Always(sc), replica.Design, sim.SweepOptions{First: first, Seeds: seeds})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAReportSaysThatNoOutageStruck(t *testing.T) {
	r := mustRun(t, simtest.Parse(t, plentiful+"faults: {crashes: {every: 1d, lasts: 1s}}"), 2, 0, "static")
	if len(r.Hinges) != 1 || !strings.Contains(r.Hinges[0], "No outage strikes") {
		t.Errorf("it hinges on %q", r.Hinges)
	}
}

func TestTheWorstPeriodsAreThoseThatLostMostAlone(t *testing.T) {
	sc := shipped(t, "quota.yaml", "")
	row := mustRun(t, sc, 2, 0, "on-demand").Rows[0]
	previous := int64(math.MaxInt64)
	for _, loss := range row.WorstPeriods {
		var lost, most int64
		for seed := uint64(1); seed <= 2; seed++ {
			part, err := sim.PartOf(t.Context(), sc, seed, loss.Part)
			if err != nil {
				t.Fatal(err)
			}
			units := simtest.Record(t, part, replica.Design, seed).Lost.Units
			lost += max(units, 0)
			most = max(most, units)
		}
		if loss.Lost != lost || loss.inSeed != most || lost > previous {
			t.Errorf("%+v lost %d by itself, and at most %d in a seed", loss, lost, most)
		}
		previous = lost
	}
	if len(row.WorstPeriods) < 3 || row.WorstPeriods[0].Replica != "us" {
		t.Errorf("the worst periods are %+v", row.WorstPeriods)
	}
}
