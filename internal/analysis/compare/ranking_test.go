package compare

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func labels(r *Report) string {
	var all []string
	for i := range r.Rows {
		all = append(all, r.Rows[i].Label)
	}
	return strings.Join(all, ", ")
}

func TestRowsThatDifferByOneUnitLoseAlike(t *testing.T) {
	r := mustRun(t, simtest.Parse(t, `{initial: 2, replicas: 2, duration: 10s, workload: [{replicas: [r0], rate: 100/s, spend: 1}]}`), 4, 1, "static", "leader")
	static, leader := r.Rows[0], r.Rows[1]
	if r.Ideal.Units != 8 || static.Lost.Units != 4 || leader.Shares.Lost.Share != 0 || static.Shares.Avoidable.Share < 0.99 ||
		static.Shares.Lost.Share != 0.5 || r.Recommended.Name != "leader" {
		t.Errorf("ideal %v, static %+v, leader %+v, %+v", r.Ideal, static.Shares, leader.Shares, r.Recommended)
	}
}

func TestLeadersArePlacedByDemandAndLatencyUnlessNamed(t *testing.T) {
	// c has the most demand, but a and b together have more, and b lies between them.
	const world = `
		initial: 1000
		replicas: [a, b, c]
		duration: 1s
		network: {topology: line}
		workload: [{replicas: [a, b], rate: 4/s, spend: 1}, {replicas: [c], rate: 6/s, spend: 1}]
		`
	const escrows = "escrow/static, escrow/on-demand, escrow/diffuse, escrow/refuse-then-ask, escrow/threshold, escrow/on-demand:split=demand, "
	for design, want := range map[string]string{
		"escrow":                     "leader at b, raft at b, lease at b, leader-async at b",
		"leader":                     "leader at a, raft at b, lease at b, leader-async at b",
		"{name: leader, primary: c}": "leader at c, raft at b, lease at b, leader-async at b",
		"{name: raft, leader: a}":    "leader at b, raft at a, lease at b, leader-async at b",
		"{name: raft, voters: [c]}":  "leader at b, raft at c, lease at b, leader-async at b",
	} {
		if got := labels(mustRun(t, simtest.Parse(t, world+"design: "+design), 1, 1)); got != escrows+want+", optimistic" {
			t.Errorf("%s gave %s", design, got)
		}
	}
}

func TestALargeCatalogueHasFewerSeedsUnlessTheyAreGiven(t *testing.T) {
	sc := simtest.Parse(t, "initial: 4\nreplicas: 2\nduration: 1h\nfaults: {crashes: {every: 1m, lasts: 1s}}")
	for i := range int32(50) {
		sc.Counters = append(sc.Counters, scenario.Counter{Name: fmt.Sprint("c", i), Initial: 4})
		sc.Orders = append(sc.Orders, scenario.Order{Counter: i, Amount: 3 + int64(i/49)})
	}
	options := Options{Compare: []string{"static"}, Sweep: sim.SweepOptions{First: 1, Seeds: 2}, FitSeeds: true}
	r, err := Run(t.Context(), sc, replica.Design, options)
	if err != nil {
		t.Fatal(err)
	}
	if row := r.Rows[0]; r.Seeds != 2 || row.Counters != 50 || len(row.Losses) != 10 || row.Losses[0].Counter != "c49" || row.Losses[0].Lost != 8 {
		t.Errorf("%d seeds, %d counters and the losses %v", r.Seeds, row.Counters, row.Losses)
	}
	r.Seeds = 1_000_000
	if err := r.fitSeeds(t.Context(), []Candidate{r.Rows[0].candidate}); err != nil {
		t.Fatal(err)
	}
	if events := r.Seeds * r.Rows[0].Events / 2; events < 15_000_000 || events > 25_000_000 || r.options.Sweep.Seeds != r.Seeds {
		t.Errorf("%d seeds would take %d events", r.Seeds, events)
	}
}

func TestTheRecommendationNamesItsCatches(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 900
		replicas: [a, b]
		duration: 10s
		workload: [{replicas: [a], rate: 20/s, spend: 1}, {replicas: [b], rate: 10/s, spend: 1}]
		clients: {failover: nearest}
		script: [{at: 1s, pause: b}, {at: 5s, resume: b}, {at: 9s, lose: b}]`)
	r := mustRun(t, sc, 1, 1, "static:split=demand")
	text := r.Recommended.Why + r.Rows[0].About + mustRun(t, sc, 1, 1, "raft").Rows[0].About
	for _, phrase := range []string{"units twice", "stranded", "in advance", "a (600), b (300)", "no failover"} {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in: %s", phrase, text)
		}
	}
}

func TestTheIntervalOfALossIsStudents(t *testing.T) {
	var r ratio
	for _, lost := range []int64{-3, -1, 1} { // the mean is -1, and its error 2/√3
		r.add(lost, 100)
	}
	if got, half := r.signedShare(), 4.303*0.02/math.Sqrt(3); got.Share != -0.01 || math.Abs(got.Interval[0]+0.01+half) > 1e-9 || math.Abs(got.Interval[1]+0.01-half) > 1e-9 {
		t.Errorf("got %v, %v", got.Share, got.Interval)
	}
}

func TestALimitBearsOnTheVerdictOnlyInARowThatWasAskedFor(t *testing.T) {
	sc := simtest.Parse(t, `{initial: 1000, replicas: 5, duration: 2s, workload: [{rate: 20/s, spend: 1}]}`)
	own := mustRun(t, sc, 1, 1, "on-demand").Rows[0].Events
	for _, c := range []struct {
		rows  []string
		limit int64
		want  sim.Verdict
	}{{nil, own + 1, sim.Pass}, {nil, own / 2, sim.Inconclusive}, {[]string{"on-demand", "raft"}, own + 1, sim.Inconclusive}} {
		r, err := Run(t.Context(), sc, replica.Design, Options{Compare: c.rows, Sweep: sim.SweepOptions{First: 1, Seeds: 1, MaxEvents: c.limit}})
		if err != nil {
			t.Fatal(err)
		}
		if last := r.Ranked()[len(r.Rows)-1]; r.Verdict != c.want || last.Warning() != "cut short" {
			t.Errorf("%v gave %s, and %s is last", c, r.Verdict, last.Name)
		}
	}
}

func TestBudgetsShowTheLeaderAndOnlyTheTimeThatRan(t *testing.T) {
	sc := simtest.Parse(t, `{initial: 1000, replicas: 4, duration: 10s, workload: [{replicas: [r2, r3], rate: 10/s, spend: 1}]}`)
	r, err := Run(t.Context(), sc, replica.Design, Options{Compare: []string{"leader:primary=r0"}, Sweep: sim.SweepOptions{First: 1, Seeds: 1, MaxEvents: 200}})
	if err != nil {
		t.Fatal(err)
	}
	b, err := r.Budgets(t.Context(), 0, 2)
	if err != nil || !b.CutShort || b.Busiest[0].Name != "r0" || b.Busiest[1].Name != "r2" || len(b.Busiest[0].Slots) > Slots/2 {
		t.Errorf("%+v, %v", b, err)
	}
}

func TestWhatOthersCanSpendIsNotStranded(t *testing.T) {
	r := mustRun(t, simtest.Parse(t, `{initial: 90, replicas: 3, script: [{at: 1s, wipe: r1}]}`), 1, 1, "optimistic", "escrow")
	if r.Rows[0].Stranded != 0 || r.Rows[1].Stranded != 30 {
		t.Errorf("optimistic stranded %d, and escrow %d", r.Rows[0].Stranded, r.Rows[1].Stranded)
	}
}

func TestAnOrderThatNothingCouldServeDoesNotDiluteTheLoss(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 10
		replicas: [a, b]
		policy: static
		script: [{at: 1s, replica: a, spend: 80995}, {at: 2s, replica: a, spend: 5}, {at: 3s, replica: a, spend: 5}]
		expect: {max_lost: 49%}`)
	r := mustRun(t, sc, 1, 1, "static")
	if shares := r.Rows[0].Shares; shares.Lost.Share != 0.5 || shares.LostOrders.Share != 0.5 || r.Verdict != sim.Fail {
		t.Errorf("%s, with %+v", r.Verdict, shares)
	}
	if unmet := simtest.Record(t, sc, replica.Design, 1).Unmet; len(unmet) != 1 || !strings.Contains(unmet[0], "5 of 10 units (50%)") {
		t.Errorf("a run missed %q", unmet)
	}
}
