package sim_test

import (
	"fmt"
	"slices"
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

func safeDesigns() []designs.Entry {
	return slices.DeleteFunc(designs.All(), func(e designs.Entry) bool { return !e.Safe })
}

// The books are kept from the requests and answers alone. A release counts from its first
// attempt, and only once, so one that a design credits twice shows as an overdraft.
func TestNoMoreIsReleasedThanWasHeldOrSoldThanExisted(t *testing.T) {
	var resent, named int
	property.Check(t, func(t *rapid.T) {
		seed, entry := rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom(safeDesigns()).Draw(t, "design")
		sc := entry.Enter(sim.SwarmFor(entry.Design)(seed), seed)
		sc.Faults.Crashes = scenario.Outage{Every: sc.Duration / 12, Lasts: scenario.Range[time.Duration]{Min: 1, Max: sc.Duration / 50}}
		for i := range sc.Streams {
			if stream := &sc.Streams[i]; !stream.Deposit {
				stream.Hold = &scenario.Hold{Lasts: scenario.Range[time.Duration]{Max: sc.Duration / 4}, Released: scenario.Certain / 2, Unused: scenario.Range[scenario.Chance]{Max: scenario.Certain}}
			}
		}
		run := simtest.Record(t, sc, entry.Design, seed)
		var existed, served, released = sc.Initial - sc.Floor, int64(0), int64(0)
		credited := map[node.Op]bool{}
		held := map[node.Op]sim.Event{}
		for _, e := range run.Of(sim.EventRequest, sim.EventRetry, sim.EventAnswer) {
			if e.Request.Holds && e.Kind == sim.EventAnswer && e.Outcome == node.Served {
				held[e.Request.Op] = e
			}
			if r := e.Request; r.Releases != 0 && e.Kind == sim.EventRequest {
				named++
				if spend := held[r.Releases]; spend.Replica != e.Replica || spend.Identity != e.Identity || spend.GivenBack != r.Amount || spend.Request.Amount != r.Amount+r.Kept {
					t.Fatalf("%+v does not release %+v", e, spend)
				}
			}
			amount, isFirst := e.Request.Amount, e.Kind == sim.EventRequest && e.Attempt <= 1
			switch {
			case e.Release && isFirst:
				released += amount
			case e.Release && e.Kind == sim.EventRetry:
				resent++
			case e.Release && e.Kind == sim.EventAnswer && e.Outcome == node.Served && e.Order != 0:
				if credited[e.Order] {
					t.Fatalf("release %d was taken twice", e.Order)
				}
				credited[e.Order] = true
			case e.Request.Type == node.Deposit && isFirst:
				existed += amount
			case e.Request.Type == node.Spend && e.Kind == sim.EventAnswer && e.Outcome == node.Served:
				served += amount
			}
			if released > served || served-released > existed {
				t.Fatalf("at step %d, %d was served and %d released, of %d", e.Step, served, released, existed)
			}
		}
		if run.Verdict != sim.Pass || run.Released != released {
			t.Fatalf("%s %v %s; %d released by the result, and %d by the events", run.Verdict, run.Violations, run.Limit, run.Released, released)
		}
	})
	if resent < 5 || named < 100 {
		t.Errorf("only %d releases were sent again after a crash, and %d named their spend", resent, named)
	}
}

const carts = `
	initial: 100
	replicas: [a, b, c]
	duration: 10m
	workload: [{rate: 1/s, spend: 1..3, hold: {lasts: 10s..2m, released: %s}}]
	`

func TestAbandonedCartsBringTheStockBackAndNoFurther(t *testing.T) {
	for _, faults := range []string{
		"", "disk: {sync: 200ms}\nfaults: {crashes: {every: 5s, lasts: 1s..20s}, partitions: {every: 1m, lasts: 1m}}",
		"script: [{at: 1m, crash: a}]",
	} {
		run := simtest.Pass(t, replica.Design, fmt.Sprintf(carts, "100%")+faults)
		var held int64
		for _, r := range run.Replicas {
			held += r.Avail
		}
		served := run.Spends.Served.Units
		if served < 200 || run.Released != served || run.Deposited != served || run.Value.Final != 100 || run.Ideal.Units != 0 || run.Lost.Units != 0 ||
			held > 100 || held < 100-run.Spends.Unanswered.Units {
			t.Errorf("%q: served %d, released %d, deposited %d, value %d, held %d, %+v", faults, served, run.Released, run.Deposited, run.Value.Final, held, run.Sales)
		}
	}
}

func TestAHoldKeepsItsPart(t *testing.T) {
	for _, c := range []struct {
		amount, hold string
		least, most  int64 // percent of the units that are released
	}{
		{"2000", "kept: 20%..100%", 35, 45}, {"2000", "kept: 50%, released: 50%", 70, 80}, {"2000", "kept: 0%", 100, 100},
		{"3", "kept: 50%", 33, 33}, {"1", "kept: 1%", 0, 0}, {"1000000000000", "kept: 25%", 75, 75},
	} {
		run := simtest.Pass(t, replica.Design, fmt.Sprintf(`
			initial: %s000
			replicas: 1
			duration: 1m
			disk: {sync: 0s}
			workload: [{rate: 10/s, spend: %[1]s, hold: {lasts: 1s, %s}}]`, c.amount, c.hold))
		served := run.Spends.Served.Units
		if share := 100 * run.Released / served; share < c.least || share > c.most || run.Deposited != run.Released ||
			run.Ideal.Units != served-run.Released || run.Lost != (sim.Tally{}) {
			t.Errorf("%+v: served %d, with %+v", c, served, run.Sales)
		}
	}
}

func TestARivalThatCannotConfirmAReleaseIsSentItAgain(t *testing.T) {
	for _, entry := range safeDesigns() {
		sc := simtest.Parse(t, `
			initial: 5
			replicas: [a, b, c]
			script: [{at: 10s, partition: [[b]]}, {at: 15s, heal: true}, {at: 50s, replica: a, spend: 6, expect: refused}, {at: 60s, replica: a, spend: 5, expect: served}]`)
		sc.Holds = []scenario.Hold{{Lasts: scenario.Range[time.Duration]{Min: 10 * time.Second, Max: 10 * time.Second}, Released: scenario.Certain}}
		sc.Orders = []scenario.Order{{Amount: 5, Replica: 1, Hold: 1}}
		if run := simtest.Record(t, sc, entry.Design, 1); run.Verdict != sim.Pass || run.Released != 5 || run.Unconfirmed != 0 {
			t.Errorf("%s: %v %v %+v", entry.Name, run.Violations, run.Unmet, run.Sales)
		}
	}
}

func TestAHoldOfALostReplicaIsReleasedAtAnother(t *testing.T) {
	run := simtest.Pass(t, replica.Design, fmt.Sprintf(carts, "100%")+"script: [{at: 20s, lose: a}]")
	if run.Released == 0 || run.Deposited != run.Released {
		t.Errorf("%d released, and %d of that taken", run.Released, run.Deposited)
	}
}

func TestEveryDesignMeetsTheSameHolds(t *testing.T) {
	sc := simtest.Parse(t, fmt.Sprintf(carts, "70%")+"clients: {retries: 2}\nfaults: {partitions: {every: 1m, lasts: 20s}}")
	first := simtest.Record(t, sc, replica.Design, 3)
	if share := 100 * first.Released / first.Spends.Served.Units; share < 60 || share > 80 {
		t.Errorf("%d%% was released", share)
	}
	for _, entry := range safeDesigns() {
		if run := simtest.Record(t, sc, entry.Design, 3); run.Ideal != first.Ideal || run.Ordered != first.Ordered {
			t.Errorf("%s met %+v, and escrow %+v", entry.Name, run.Sales, first.Sales)
		}
	}
}

// One replica with an instant disk is the ideal counter.
func TestTheIdealCounterHasItsOwnHoldsAndPeriods(t *testing.T) {
	for _, period := range []string{"", "period: 90s"} {
		run := simtest.Pass(t, replica.Design, `
			initial: 20
			replicas: 1
			duration: 10m
			disk: {sync: 0s}
			workload: [{rate: 1/s, spend: 1..3, hold: {lasts: 1s..1m, released: 90%}}]
			`+period)
		if sold := run.Spends.Served.Units - run.Released; run.Lost != (sim.Tally{}) || sold != run.Ideal.Units || sold == 0 || run.Spends.Refused.SoldOut.Count == 0 {
			t.Errorf("%q: sold %d, with %+v", period, sold, run.Sales)
		}
		if expired := run.Released - run.Deposited; (expired > 0) != (period != "") {
			t.Errorf("%q: %d units expired with their period", period, expired)
		}
	}
}
