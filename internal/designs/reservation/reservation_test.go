package reservation_test

import (
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs/reservation"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/sim"
)

var (
	safe   = reservation.Design(reservation.AwaitCancel)
	unsafe = reservation.Design(reservation.TakeBack)
)

const pair = "initial: 30\nreplicas: {a: 30, b: 0}\nscript:\n"

func TestAReservationEndsUpWithExactlyOneSide(t *testing.T) {
	const grant = "\n- {at: 0s, replica: a, grant: 20, to: b, expect: served}\n"
	for name, c := range map[string]struct {
		script   string
		receiver int64
	}{
		"undisturbed":               {grant, 20},
		"offer duplicated":          {"- {at: 0s, duplicate: transfer, from: a, to: b, by: 1s}" + grant, 20},
		"offer lost":                {"- {at: 0s, drop: transfer, from: a, to: b}" + grant, 20},
		"all offers lost":           {"- {at: 0s, cut: a, to: b}" + grant, 0},
		"all decisions lost":        {"- {at: 0s, cut: b, to: a}" + grant, 20},
		"offer after its cancel":    {"- {at: 0s, delay: transfer, from: a, to: b, by: 5s}" + grant + "- {at: 5ms, cut: a, to: b}\n- {at: 1s, heal: true}", 0},
		"donor crashes":             {grant + "- {at: 5ms, crash: a, unsynced: lost, lasts: 1s}", 20},
		"receiver forgets":          {"- {at: 0s, crash: b, when: after-store, unsynced: lost, lasts: 1s}" + grant, 0},
		"receiver stores, and dies": {"- {at: 0s, crash: b, when: after-store, unsynced: kept, lasts: 1s}" + grant, 20},
	} {
		t.Run(name, func(t *testing.T) {
			run := simtest.Pass(t, safe, pair+c.script)
			if a, b := run.Replicas[0].Avail, run.Replicas[1].Avail; a != 30-c.receiver || b != c.receiver {
				t.Errorf("a holds %d and b %d; want %d at b", a, b, c.receiver)
			}
		})
	}
}

func TestTimeoutAloneIsSafeOnlyIfTheOfferWasLost(t *testing.T) {
	const rest = `
		- {at: 0s, replica: a, grant: 20, to: b}
		- {at: 1s, replica: a, spend: 30, expect: `
	simtest.Pass(t, unsafe, pair+"- {at: 0s, cut: a, to: b}"+rest+"served}")
	simtest.Pass(t, safe, pair+"- {at: 0s, cut: a, to: b}"+rest+"refused}\n- {at: 4s, heal: true}")
	run := simtest.Record(t, simtest.Parse(t, pair+"- {at: 0s, cut: b, to: a}"+rest+"served}"), unsafe, 1)
	if !run.Broke(sim.Rights) || len(run.Unmet) > 0 {
		t.Errorf("%v %v", run.Violations, run.Unmet)
	}
}

func TestAReservationForAWipedReceiverIsStranded(t *testing.T) {
	run := simtest.Pass(t, safe, pair+`
		- {at: 0s, cut: b, to: a}
		- {at: 0s, replica: a, grant: 20, to: b}
		- {at: 1s, wipe: b}`)
	if run.Stranded != 20 || run.Replicas[0].Avail != 10 || run.Replicas[1].Avail != 0 {
		t.Errorf("%d stranded; %v", run.Stranded, run.Replicas)
	}
}

func TestBudgetIsFoundSeveralHopsAway(t *testing.T) {
	simtest.Pass(t, safe, `
		initial: 100
		replicas: {a: 0, b: 0, c: 50, d: 50}
		network: {topology: line}
		script: [{at: 1s, replica: a, spend: 60, expect: served}]`)
}

func TestOfTwoRivalsForTheSameBudgetOneIsServed(t *testing.T) {
	run := simtest.Pass(t, safe, `
		initial: 100
		replicas: [a, b]
		script: [{at: 1s, replica: a, spend: 60}, {at: 1s, replica: b, spend: 60}]`)
	if run.Spends.Served.Count != 1 {
		t.Errorf("%+v", run.Spends)
	}
}

func TestARetryIsDebitedOnce(t *testing.T) {
	run := simtest.Pass(t, safe, pair+`
		- {at: 0s, crash: a, when: after-store, unsynced: kept, lasts: 1ms}
		- {at: 0s, replica: a, spend: 7}
		- {at: 1s, retry: a}`)
	if run.Spends.Served.Units != 7 || run.Replicas[0].Avail != 23 {
		t.Errorf("%+v", run.Replicas[0])
	}
}

func TestPassesASwarm(t *testing.T) {
	result, err := sim.Sweep(t.Context(), sim.SwarmFor(safe), safe, sim.SweepOptions{First: 1, Seeds: 2000})
	if err != nil {
		t.Fatal(err)
	}
	beyondIt := []string{"over-65536-requests", "rollback-found", "old-disk-served", "probe-served", "policy-diffuse", "policy-threshold", "policy-refuse-then-ask"}
	if result.Verdict != sim.Pass || !slices.Equal(result.Unreached, beyondIt) {
		t.Errorf("%s: %v; never reached %v", result.Verdict, result.FirstFailures(), result.Unreached)
	}
}

func TestRelaysDoNotTradeAnAmountForEverOnInstantLinks(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 20
		replicas: 5
		duration: 1s
		disk: {sync: 0s}
		network: {topology: ring, latency: 0s}
		workload: [{replicas: [r0, r1], rate: 20/s, spend: 1..9}]`)
	result, err := sim.Sweep(t.Context(), sim.Always(sc), safe, sim.SweepOptions{First: 1, Seeds: 30, MaxEvents: 200_000})
	if err != nil || result.Verdict != sim.Pass {
		t.Errorf("%+v, %v", result, err)
	}
}
