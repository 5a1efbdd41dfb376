package sim_test

import (
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// excess returns the mean and variance of max(N − budget, 0), for N of a Poisson distribution.
func excess(mean float64, budget int) (first, variance float64) {
	var second float64
	for n, p := 0, math.Exp(-mean); n < 1000; n, p = n+1, p*mean/float64(n+1) {
		over := float64(max(n-budget, 0))
		first, second = first+p*over, second+p*over*over
	}
	return first, second - first*first
}

func TestStaticRefusalsMatchTheClosedForm(t *testing.T) {
	const seeds = 4000
	sc := simtest.Parse(t, `
		initial: 45
		replicas: {a: 15, b: 20, c: 10}
		policy: static
		duration: 10s
		gossip: {every: 10s}
		workload:
		  - {replicas: [a, b], rate: 2/s, spend: 1}
		  - {replicas: [c], rate: 90/m, spend: 1, from: 2s, until: 8s}`)
	var want, variance float64
	for i, mean := range []float64{20, 20, 9} {
		m, v := excess(mean, int(sc.Replicas[i].Budget))
		want, variance = want+m, variance+v
	}
	result, err := sim.Sweep(t.Context(), sim.Always(sc), replica.Design, sim.SweepOptions{First: 1, Seeds: seeds})
	if err != nil {
		t.Fatal(err)
	}
	got, standardError := float64(result.Spends.Refused.All().Count)/seeds, math.Sqrt(variance/seeds)
	t.Logf("mean refusals %.3f, closed form %.3f, standard error %.3f", got, want, standardError)
	if math.Abs(got-want) > 3*standardError {
		t.Fail()
	}
}

func retailYear(t testing.TB) *scenario.Scenario {
	return simtest.Parse(t, fmt.Sprintf(`
		initial: 13000
		network: {file: %q}
		workload:
		  - file: %q
		    columns: {time: InvoiceDate, amount: Quantity, replica: Country}
		    map: {United Kingdom: London, EIRE: Ireland, France: Paris, Australia: Sydney}
		    otherwise: Frankfurt
		    negative: deposit`,
		sharedtest.Path(t, "data/aws-21-regions-rtt.csv"), sharedtest.Path(t, "data/online-retail-sku22423.csv")))
}

func TestAYearOfRealOrders(t *testing.T) {
	result, err := sim.Run(t.Context(), retailYear(t), replica.Design, sim.Options{Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if result.Verdict != sim.Pass || result.Spends.Requested != (sim.Tally{Count: 2019, Units: 13890}) || result.Deposited != 910 ||
		len(result.Replicas) != 21 {
		t.Errorf("%+v", result)
	}
}

func TestEveryDesignMeetsTheSameDemandAndOutages(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 200
		replicas: 4
		duration: 5s
		network: {jitter: 10ms, loss: 5%}
		workload: [{replicas: [r0, r1], rate: 10/s, spend: 1..5}, {rate: 1/s, deposit: 3}]
		faults:
		  partitions: {every: 500ms, lasts: 100ms..500ms}
		  cuts: {every: 500ms, lasts: 100ms..500ms}
		  crashes: {every: 500ms, lasts: 100ms..500ms}
		  pauses: {every: 500ms, lasts: 100ms..500ms}
		  wipes: {every: 2s}`)
	var first []sim.Event
	for _, entry := range designs.All() {
		var seen []sim.Event
		for _, e := range simtest.Record(t, sc, entry.Design, 3).Of(sim.EventRequest, sim.EventPartition, sim.EventHeal,
			sim.EventCut, sim.EventMend, sim.EventCrash, sim.EventRestart, sim.EventPause, sim.EventResume) {
			seen = append(seen, sim.Event{Time: e.Time, Kind: e.Kind, Replica: e.Replica, Peer: e.Peer, Request: e.Request, Groups: e.Groups})
		}
		if first == nil {
			first = seen
		}
		if len(seen) < 100 || !reflect.DeepEqual(seen, first) {
			t.Errorf("%s met %d events, which are not the %d that escrow met", entry.Name, len(seen), len(first))
		}
	}
}
