package advise

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// worldsPerCheck makes up for how few worlds have budget in flight at a given time.
const worldsPerCheck = 3

// drawSplit draws sides, and a time just after some event that moves budget, if there is one.
func drawSplit(t *rapid.T, sc *scenario.Scenario, design node.Design, seed uint64) (Subject, [][]int) {
	times := []time.Duration{0, sc.Duration / 2}
	for _, e := range simtest.Record(t, sc, design, seed).Of(sim.EventAccounts, sim.EventCrash, sim.EventPause) {
		if e.Time > 0 {
			times = append(times, e.Time+rapid.SampledFrom([]time.Duration{1, 2 * time.Millisecond, 30 * time.Millisecond}).Draw(t, "lag"))
		}
	}
	sides := make([][]int, 3)
	for i := range sc.Replicas {
		side := rapid.SampledFrom([]int{0, 0, 0, 1, 1, 2}).Draw(t, "side")
		sides[side] = append(sides[side], i)
	}
	at := min(rapid.SampledFrom(times).Draw(t, "at"), sc.Duration)
	return Subject{Scenario: sc, Design: design, Options: sim.Options{Seed: seed}, At: at},
		slices.DeleteFunc(sides, func(side []int) bool { return len(side) == 0 })
}

func mustAdvise(t simtest.T, s Subject, sides [][]int) *Advice {
	t.Helper()
	advice, err := Partition(context.Background(), s, sides)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return advice
}

// split returns the scenario with the partition in its script, before all else at that time.
func split(s Subject, sides [][]int) *scenario.Scenario {
	sc := *s.Scenario
	sc.Script = slices.Insert(slices.Clone(sc.Script), firstFrom(sc.Script, s.At, stepTime),
		scenario.Step{At: s.At, Action: scenario.Partition, Groups: sides})
	return &sc
}

// The worlds are the swarm's, with every fault, and go on with their own demand under the partition.
// Most run escrow, and the rest the other designs that advise accepts.
func TestTheCeilingIsNeverExceeded(t *testing.T) {
	var inFlight, down int
	safe := slices.DeleteFunc(designs.All(), func(e designs.Entry) bool { return !e.Safe || e.Pooled || e.Name == designs.Server }) // which takes no graph
	property.Check(t, func(t *rapid.T) {
		for _, entry := range slices.Concat(slices.Repeat(safe[:1], worldsPerCheck), safe[1:]) {
			seed := rapid.Uint64().Draw(t, "seed")
			sc := entry.Enter(sim.Swarm(seed), seed)
			if entry.AllPolicies {
				sc.Policy = scenario.Choice{Name: rapid.SampledFrom(policy.Names()).Draw(t, "policy")}
			}
			if entry.Name == "reservation" { // see docs/choosing.md
				sc.Faults.RestoreEvery, sc.Faults.WipeEvery, sc.Faults.Pauses = 0, 0, scenario.Outage{}
			}
			sc.Streams = slices.DeleteFunc(sc.Streams, func(s scenario.Stream) bool { return s.Deposit })
			for i := range sc.Streams { // a release is a deposit too
				sc.Streams[i].Hold = nil
			}
			sc.Script = slices.DeleteFunc(sc.Script, func(s scenario.Step) bool { return s.Action != scenario.Spend && s.Action != scenario.Grant })
			sc.Streams[0].From = rapid.SampledFrom([]time.Duration{0, 0, sc.Duration / 2}).Draw(t, "from")
			s, sides := drawSplit(t, sc, entry.Design, seed)
			advice := mustAdvise(t, s, sides)
			checkUnderPartition(t, s, advice, simtest.Record(t, split(s, sides), entry.Design, seed))
			for _, r := range advice.Replicas {
				inFlight += int(min(advice.Groups[r.Group].InFlight, 1))
				if r.Down {
					down++
				}
			}
		}
	})
	if inFlight < 10 || down < 5 {
		t.Errorf("only %d replicas had budget in flight in their group, and %d were down", inFlight, down)
	}
}

// checkUnderPartition holds each group to more than the ceiling promises: what it has
// served together with what it still holds, after every step.
func checkUnderPartition(t *rapid.T, s Subject, advice *Advice, run simtest.Run) {
	held, served := make([]int64, len(advice.Replicas)), make([]int64, len(advice.Groups))
	var first node.Op // the first request under the partition
	var begun bool
	lastStart := run.Of(sim.EventStart)[len(held)-1].Step
	for i, e := range run.Log {
		if !begun && e.Step > lastStart && e.Time >= s.At {
			begun = true
			for replica, r := range advice.Replicas {
				if !r.Down && r.Guaranteed != held[replica] {
					t.Fatalf("%s is guaranteed %d, but holds %d", r.Name, r.Guaranteed, held[replica])
				}
				held[replica] = r.Guaranteed
			}
		}
		switch {
		case e.Kind == sim.EventSettle:
			return
		case e.Kind == sim.EventCrash && begun && e.Amount > 0 && e.Time <= s.At+s.Scenario.DiskSync:
			return // it has undone a change from before the partition
		case e.Kind == sim.EventBalance:
			held[e.Replica] = e.Amount
		case e.Kind == sim.EventCrash && begun:
			held[e.Replica] = 0
		case e.Kind == sim.EventRequest && begun:
			first = cmp.Or(first, e.Request.Op)
		case e.Kind == sim.EventAnswer && first > 0 && e.Request.Op >= first && e.Request.Type == node.Spend && e.Outcome == node.Served:
			served[advice.Replicas[e.Replica].Group] += e.Request.Amount
		}
		if !begun || run.Log[i+1].Step == e.Step {
			continue
		}
		totals := slices.Clone(served)
		for replica, r := range advice.Replicas {
			if totals[r.Group] += held[replica]; totals[r.Group] > r.Ceiling {
				t.Fatalf("%s, cut at %s: at %s the group of %s has served or holds %d, above its ceiling of %d",
					s.Scenario.Design.Name, s.At, e.Time, r.Name, totals[r.Group], r.Ceiling)
			}
		}
	}
}

// Operators' grants, some lost on their way, are in flight when the partition comes.
// Then any one member of each group asks for one more than the ceiling, and for all of it
// but hearsay, which the protocol passes on only to those that are not the donor's neighbours.
func TestTheCeilingCanBeReached(t *testing.T) {
	var inFlight int
	property.Check(t, func(t *rapid.T) {
		for range worldsPerCheck {
			seed := rapid.Uint64().Draw(t, "seed")
			sc := sim.Swarm(seed)
			sc.Policy, sc.GossipScope, sc.Timeout = scenario.Choice{Name: policy.OnDemand}, scenario.ClusterScope, 20*time.Second
			sc.Streams, sc.Faults, sc.Clients, sc.Network.Loss, sc.Drain = nil, scenario.Faults{}, scenario.Clients{}, 0, false
			sc.Script = slices.DeleteFunc(sc.Script, func(s scenario.Step) bool { return s.Action != scenario.Grant })
			if len(sc.Script) > 0 && rapid.Bool().Draw(t, "loses") {
				lost := scenario.Step{Action: scenario.Drop, Traffic: scenario.TransferTraffic, Replica: sc.Script[0].Replica, To: sc.Script[0].To}
				sc.Script = slices.Insert(sc.Script, 0, lost)
			}
			s, sides := drawSplit(t, sc, replica.Design, seed)
			sc.Script = sc.Script[:firstFrom(sc.Script, s.At, stepTime)]
			advice := mustAdvise(t, s, sides)

			sc = split(s, sides)
			sc.Duration = s.At + 10*time.Minute
			for g, group := range advice.Groups {
				name := rapid.SampledFrom(group.Replicas).Draw(t, "spender")
				spender := slices.IndexFunc(advice.Replicas, func(r Replica) bool { return r.Name == name && r.Group == g })
				sc.Script = append(sc.Script, scenario.Step{At: s.At + time.Minute, Replica: spender, Amount: group.Ceiling + 1, Expect: scenario.Refused})
				if all := group.Ceiling - group.Hearsay; all > 0 {
					sc.Script = append(sc.Script, scenario.Step{At: s.At + 5*time.Minute, Replica: spender, Amount: all, Expect: scenario.Served})
				}
				inFlight += int(min(group.InFlight-group.Hearsay, 1))
			}
			slices.SortStableFunc(sc.Script, func(a, b scenario.Step) int { return cmp.Compare(a.At, b.At) })
			if run := simtest.Record(t, sc, replica.Design, seed); run.Verdict != sim.Pass {
				t.Fatalf("%v %v with %+v", run.Unmet, run.Violations, advice.Groups)
			}
		}
	})
	if inFlight < 10 {
		t.Errorf("only %d groups had budget in flight", inFlight)
	}
}
