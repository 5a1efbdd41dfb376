package sim_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func incident(from, until time.Duration, replica int) scenario.Incident {
	return scenario.Incident{From: from * time.Second, Until: until * time.Second, Replica: replica}
}

func outagesOf(run simtest.Run) (told []string) {
	for _, e := range run.Of(sim.EventPartition, sim.EventHeal, sim.EventCrash, sim.EventRestart) {
		if e.Groups != nil {
			told = append(told, fmt.Sprint(e.Time.Truncate(time.Second), " ", e.Groups))
		} else {
			told = append(told, fmt.Sprint(e.Time.Truncate(time.Second), " ", e.Kind, " ", e.Replica))
		}
	}
	return told
}

func TestIncidentsLieOverEachOtherAndTheScript(t *testing.T) {
	sc := simtest.Parse(t, "initial: 9\nreplicas: 4\nduration: 10s\nscript: [{at: 2s, heal: true}]")
	sc.Faults.Outages = &[]scenario.IncidentLog{
		{As: scenario.Partition, Start: scenario.Range[time.Duration]{Min: 5 * time.Second, Max: 5 * time.Second}, Incidents: []scenario.Incident{
			incident(0, 5, 3), incident(1, 8, 0), incident(2, 9, 1), incident(14, 99, 2), incident(16, 17, 0),
		}},
		{As: scenario.Crash, Incidents: []scenario.Incident{incident(5, 7, 3)}},
		{As: scenario.Crash, Incidents: []scenario.Incident{incident(6, 8, 3)}},
		{As: scenario.Crash, Incidents: []scenario.Incident{incident(11, 12, 3)}},
	}
	run := simtest.Record(t, sc, replica.Design, 1)
	want := []string{"0s [[0] [1] [2 3]]", "2s [[0] [1] [2 3]]", "3s [[0 2 3] [1]]", "4s [[0 1 2 3]]", "5s crash 3", "8s restart 3", "9s [[0 1 3] [2]]", "12s [[0 1 2 3]]"}
	if got := outagesOf(run); run.Verdict != sim.Pass || !slices.Equal(got, want) || !slices.Equal(run.Unstruck, []string{"faults.outages (log 4)"}) {
		t.Errorf("%s, with %q, and %q unstruck", run.Verdict, got, run.Unstruck)
	}
}

func TestALogWithAPeriodRepeats(t *testing.T) {
	sc := simtest.Parse(t, "initial: 9\nreplicas: 1\nduration: 8s")
	sc.Faults.Outages = &[]scenario.IncidentLog{{As: scenario.Crash, Period: 5 * time.Second, Incidents: []scenario.Incident{incident(1, 2, 0)}}}
	if got := outagesOf(simtest.Record(t, sc, replica.Design, 1)); !slices.Equal(got, []string{"1s crash 0", "2s restart 0", "6s crash 0", "7s restart 0"}) {
		t.Errorf("%q", got)
	}
}

func TestEachSeedTakesItsOwnStretchOfARealLogForAllDesigns(t *testing.T) {
	sc := simtest.Parse(t, fmt.Sprintf(`
		initial: 900
		replicas: [us-east1, europe-west1, asia-east1]
		duration: 30d
		clients: {failover: nearest}
		workload: [{rate: 10/d, spend: 1}]
		faults: {outages: [{file: %q, columns: {start: start, end: end, replica: regions}}]}`, sharedtest.Path(t, "data/gcp-incidents-2022.csv")))
	if source := sc.Sources[0]; source.RowsKept+source.RowsSkipped != 207 {
		t.Errorf("%+v", source)
	}
	var last []string
	for seed := range uint64(4) {
		escrow, leader := simtest.Record(t, sc, replica.Design, seed), simtest.Record(t, sc, designNamed(t, "leader"), seed)
		met := outagesOf(escrow)
		if escrow.Verdict != sim.Pass || leader.Verdict != sim.Pass || slices.Equal(met, last) || !slices.Equal(met, outagesOf(leader)) {
			t.Errorf("seed %d: %s and %s, with %q and %q", seed, escrow.Verdict, leader.Verdict, met, outagesOf(leader))
		}
		last = met
	}
}

func TestALostReplicaNeverReturns(t *testing.T) {
	run := simtest.Record(t, simtest.Parse(t, `
		initial: 30
		replicas: [a, b, c]
		drain: true
		probe: early
		script:
		- {at: 1s, crash: a, lasts: 1s}
		- {at: 1s, lose: a}
		- {at: 3s, restart: a}
		- {at: 3s, wipe: a}
		- {at: 4s, replica: b, spend: 25, expect: refused}
		- {at: 7s, replica: b, spend: 15, expect: served}`), replica.Design, 1)
	if run.Verdict != sim.Pass || len(run.Of(sim.EventRestart)) > 0 || run.Stranded != 10 || run.Value.Final != 10 || run.Replicas[0].Avail != 0 ||
		run.Spends.Refused.All() != run.Spends.Refused.Partition || len(run.Skipped) > 0 || !slices.Equal(run.Unstruck, []string{"step 3 (restart a at 3s)", "step 4 (wipe a at 3s)"}) {
		t.Errorf("%+v", run.Result)
	}
	pooled := simtest.Pass(t, hoarding(0, 1, 2), "initial: 10\nreplicas: 3\nscript: [{at: 1s, lose: r0}, {at: 1s, lose: r1}]")
	if pooled.Stranded != 10 {
		t.Errorf("a pool without a quorum strands %d", pooled.Stranded)
	}
}

func TestSafeDesignsPassTheSwarmWithALostReplica(t *testing.T) {
	for _, name := range []string{"escrow", "leader", "reservation"} {
		design := designNamed(t, name)
		swarm := sim.SwarmFor(design)
		worlds := func(seed uint64) *scenario.Scenario {
			sc := swarm(seed)
			sc.Script = append(sc.Script, scenario.Step{At: sc.Duration / 2, Action: scenario.Lose, Replica: int(seed % uint64(len(sc.Replicas)))})
			slices.SortStableFunc(sc.Script, func(a, b scenario.Step) int { return int(min(max(a.At-b.At, -1), 1)) })
			sc.Clients.Retries, sc.Clients.Failover = int(seed%3), scenario.NearestFailover
			return sc
		}
		if result := sweep(t, worlds, design, sim.SweepOptions{Seeds: 400, MaxEvents: sim.SwarmMaxEvents}); result.Verdict != sim.Pass {
			t.Errorf("%s: %s in %d, %v: %v", name, result.Verdict, result.Failed, result.InconclusiveSeeds, result.FirstFailures())
		}
	}
}

func TestASweepNamesOnlyWhatStruckInNoSeed(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 9
		replicas: 2
		duration: 1s
		faults: {crashes: {every: 2s, lasts: 1s}, wipes: {every: 300d}, mid_transfer_crashes: {chance: 100%, lasts: 1s}, retries: {chance: 100%}}`)
	spared := 0
	result := sweep(t, sim.Always(sc), replica.Design, sim.SweepOptions{Seeds: 20, Each: func(r *sim.Result) {
		if slices.Contains(r.Unstruck, "faults.crashes") {
			spared++
		}
	}})
	if spared == 0 || !slices.Equal(result.Unstruck, []string{"faults.wipes", "faults.mid_transfer_crashes", "faults.retries"}) {
		t.Errorf("%d seeds had no crash; unstruck: %q", spared, result.Unstruck)
	}
}
