package sim_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Where no budget moves, a restart changes no answer, so only a crash that an order meets can.
func TestAnAbridgedCatalogueMeetsTheSameOutagesWithFewerRestarts(t *testing.T) {
	logged := catalogue(t, "initial: 9\nreplicas: 3\nduration: 10m\npolicy: static", 50, 150)
	logged.Faults.Outages = &[]scenario.IncidentLog{{As: scenario.Crash, Period: 100 * time.Second, Incidents: []scenario.Incident{
		{From: 10 * time.Second, Until: 40 * time.Second, Replica: 1}, {From: 30 * time.Second, Until: 50 * time.Second, Replica: 1},
	}}}
	for name, sc := range map[string]*scenario.Scenario{"drawn": catalogue(t, shop+"policy: static", 50, 150), "logged": logged} {
		for seed := range uint64(5) {
			sc.Abridged = false
			whole := simtest.Record(t, sc, replica.Design, seed)
			sc.Abridged = true
			abridged := simtest.Record(t, sc, replica.Design, seed)
			if abridged.Verdict != sim.Pass || abridged.Spends != whole.Spends || len(abridged.Unstruck) != len(whole.Unstruck) {
				t.Errorf("%s, seed %d: abridged gave %+v, and whole %+v", name, seed, abridged.Result, whole.Result)
			}
			if fewer, all := len(abridged.Of(sim.EventCrash)), len(whole.Of(sim.EventCrash)); fewer == 0 || fewer > all*2/3 {
				t.Errorf("%s, seed %d: %d crashes became %d", name, seed, all, fewer)
			}
		}
	}
}

func TestACounterThatIsBusyMeetsEveryCrash(t *testing.T) {
	sc := catalogue(t, shop+"gossip: {every: 1h}", 1, 1) // its one order is news until the end
	whole := simtest.Record(t, sc, replica.Design, 1)
	sc.Abridged = true
	if abridged := simtest.Record(t, sc, replica.Design, 1); len(whole.Of(sim.EventCrash)) == 0 || abridged.Digest != whole.Digest {
		t.Errorf("%d crashes became %d", len(whole.Of(sim.EventCrash)), len(abridged.Of(sim.EventCrash)))
	}
}

func TestASampleOfCountersShowsADesignThatIsNotDeterministic(t *testing.T) {
	var calls atomic.Int64
	moody := withFlaw(always(func(_ *faulty, out *node.Effects) {
		for i := range out.Timers {
			out.Timers[i].After += time.Duration(calls.Add(1))
		}
	}))
	sc := catalogue(t, shop, 200, 600)
	sc.Abridged = true
	options := sim.SweepOptions{First: 1, Seeds: 2}
	if result := sweep(t, sim.Always(sc), moody, options); result.FailedBy[sim.Determinism] != 1 {
		t.Errorf("%+v", result)
	}
	if result := sweep(t, sim.Always(sc), replica.Design, options); result.Verdict != sim.Pass || result.Rechecked != 1 {
		t.Errorf("%+v", result)
	}
}
