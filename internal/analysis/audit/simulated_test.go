package audit_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

var safeSeeds = flag.Uint64("safe-seeds", 100, "how many runs of each safe design to audit")

// historyOf returns what the clients of a run would have logged, with a counter for each part.
func historyOf(t *testing.T, sc *scenario.Scenario, design node.Design, seed uint64) ([]audit.Operation, *sim.Result) {
	var ops []audit.Operation
	open, isRepeat := map[string]int{}, map[string]bool{}
	result, err := sim.Run(t.Context(), sc, design, sim.Options{Seed: seed, MaxEvents: sim.SwarmMaxEvents, Observe: func(e *sim.Event) {
		if e.Kind != sim.EventRequest && e.Kind != sim.EventRetry && e.Kind != sim.EventAnswer || e.Request.Type == node.Grant {
			return
		}
		key := fmt.Sprint(e.Part, e.Request.Op)
		if e.Kind != sim.EventAnswer {
			open[key] = len(ops)
			isRepeat[key] = e.Attempt > 1 || e.Kind == sim.EventRetry
			ops = append(ops, audit.Operation{
				Start: e.Time, End: e.Time, Amount: e.Request.Amount, Outcome: audit.Unknown, Counter: e.Part.String(), Replica: sc.Replicas[e.Replica].Name, Key: key,
				Terms: audit.Terms{Type: map[node.Type]audit.Type{node.Deposit: audit.Deposit}[e.Request.Type]},
			})
			return
		}
		op := &ops[open[key]]
		op.End = e.Time
		op.Outcome = map[node.Outcome]audit.Outcome{node.Served: audit.Served, node.Refused: audit.Refused, node.Unknown: audit.Unknown}[e.Outcome]
		// The cause of a later attempt may be as old as its order, and that of a replica that is down may count a write which it has lost.
		if e.Cause == sim.SoldOut && !isRepeat[key] && e.Reason != "down" {
			op.Outcome = audit.SoldOut
		}
	}})
	check(t, err)
	return ops, result
}

func auditWorld(t *testing.T, entry designs.Entry, sc *scenario.Scenario, seed uint64) (*audit.Result, *sim.Result) {
	ops, result := historyOf(t, sc, entry.Design, seed)
	return checkOps(t, ops, audit.Rules{First: from(sc.Initial).First, Floor: sc.Floor}), result
}

// hasOldDisks reports a world that starts a replica on an old disk without telling it, where the simulator excuses an oversell.
func hasOldDisks(sc *scenario.Scenario) bool {
	return sc.Faults.RollbackEvery > 0 || slices.ContainsFunc(sc.Script, func(s scenario.Step) bool { return s.Unannounced })
}

func TestSimulatedDesignsAreAccusedJustIfUnsafe(t *testing.T) {
	const enoughSeeds = 3000
	for _, entry := range designs.All() {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			worlds := sim.SwarmFor(entry.Design)
			last := map[bool]uint64{true: *safeSeeds, false: enoughSeeds}[entry.Safe]
			excused := 0
			for seed := uint64(1); seed <= last; seed++ {
				sc := entry.Enter(worlds(seed), seed)
				audited, simulated := auditWorld(t, entry, sc, seed)
				switch {
				case audited.Oversold > simulated.Oversold:
					t.Fatalf("seed %d: audit finds %d oversold, and the ledger %d: %+v", seed, audited.Oversold, simulated.Oversold, audited.Violations)
				// The ledger takes a pool's word for sold out, if spends that are refused later could explain it.
				case entry.Safe && !entry.Pooled && audited.WronglySoldOut.Count > 0 && !hasOldDisks(sc):
					t.Fatalf("seed %d: the ledger knows these to be right: %+v", seed, audited.WronglySoldOut)
				case audited.Verdict == sim.Pass:
				case hasOldDisks(sc):
					excused++
				case entry.Safe:
					t.Fatalf("seed %d: %+v", seed, audited.Violations)
				default:
					t.Logf("caught at seed %d", seed)
					return
				}
			}
			t.Logf("%d of %d runs truly oversold from an old disk", excused, last)
			if !entry.Safe {
				t.Errorf("none of %d seeds is accused", last)
			}
		})
	}
}

const shop = `
	initial: 600
	replicas: {a: 300, b: 200, c: 100}
	duration: 20s
	network: {latency: 40ms, jitter: 0s}
	script: [{at: 5s, partition: [[a], [b, c]]}, {at: 15s, heal: true}]
`

func TestFiguresAreThoseOfTheRun(t *testing.T) {
	for _, more := range []string{"workload: [{rate: 8/s, spend: 1..5}, {rate: 1/s, deposit: 9}]", "period: 5s\nworkload: [{rate: 20/s, spend: 1..5}]"} {
		sc := simtest.Parse(t, shop+more)
		ops, want := historyOf(t, sc, replica.Design, 1)
		got := checkOps(t, ops, from(sc.Initial))
		if got.Ideal != want.Ideal || got.Lost != want.Lost || want.Lost.Units <= 0 || got.Spends.Served != want.Spends.Served ||
			got.Answer.Max != want.Answer.Max || math.Abs(got.Answer.P99/want.Answer.P99-1) > 0.01 || got.Replicas[1].Spends.Served != want.Replicas[1].Spends.Served {
			t.Errorf("%s:\ngot  %+v\nwant %+v", more, got, want)
		}
	}
}

func TestARunsOwnHistoryIsSimulatedAlike(t *testing.T) {
	sc := simtest.Parse(t, shop+"workload: [{rate: 8/s, spend: 1..5}, {rate: 1/s, deposit: 9}]")
	sc.Script = append([]scenario.Step{{Action: scenario.Spend, Amount: 1}}, sc.Script...) // so that time 0 stays
	ops, want := historyOf(t, sc, replica.Design, 1)
	var h audit.History
	for i := range ops {
		check(t, h.Add(&ops[i]))
	}
	_, err := audit.Check(t.Context(), &h, from(sc.Initial))
	check(t, err)
	again, _, err := h.Scenario(t.Context(), sc)
	check(t, err)
	if got := simtest.Record(t, again, replica.Design, 1); got.Spends != want.Spends || got.Lost != want.Lost || got.Answer != want.Answer {
		t.Errorf("got  %+v\nwant %+v", got.Result, want)
	}
}

func TestAScenarioTakesAHistorysTerms(t *testing.T) {
	simulate := func(rows string) (*scenario.Scenario, *sim.Result) {
		path := filepath.Join(t.TempDir(), "log.csv")
		check(t, os.WriteFile(path, []byte("end,type,amount,replica,counter,key,hold,limit,period\n"+rows), 0o600))
		_, log := checkFile(t, path, audit.Rules{})
		sc, compared, err := log.Scenario(t.Context(), simtest.Parse(t, shop))
		check(t, err)
		r := simtest.Record(t, sc, replica.Design, 1).Result
		if compared.Spends.Requested != r.Spends.Requested || compared.Ideal != r.Ideal || compared.Attempts != r.Attempts {
			t.Errorf("%+v is compared with %+v", r.Sales, compared)
		}
		return sc, r
	}
	sc, r := simulate("0s,deposit,400,a\n1s,deposit,200,a\n7s,spend,100,c,,k,1m\n9s,settle,30,c,,k\n")
	if len(sc.Orders) != 1 || sc.Replicas[2].Budget != 100 || r.Released != 70 || sc.Holds[0].Lasts.Max.Seconds() != 2 {
		t.Errorf("the first budgets and a hold became %+v", sc)
	}
	sc, r = simulate("0s,deposit,5,a,x\n0s,deposit,7,b,y\n1s,spend,5,b,x\n1s,spend,7,b,y\n1s,spend,1,b,y,,,9,1m\n")
	if len(sc.Counters) != 2 || r.Spends.Served.Units != 12 || r.Value.Final != 0 {
		t.Errorf("two counters beside a quota became %+v", sc)
	}
	sc, r = simulate("2026-01-31 23:59:50,spend,6,a,x,,,6,1mo\n2026-02-01 00:00:10,spend,6,a,x,,,6,1mo\n")
	if sc.Periods() != 2 || r.Ideal.Units != 12 {
		t.Errorf("a quota became %+v", sc)
	}
}
