package exhaust

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// toy refuses every request, after doing what it is given.
type toy func(*node.Effects)

func (t toy) Step(in *node.Input, out *node.Effects) {
	if in.Kind == node.Requested {
		t(out)
		out.Answers = append(out.Answers, node.Answer{Op: in.Request.Op, Outcome: node.Refused})
	}
}

func (toy) Balance() int64 { return 0 }

func (t toy) design(*node.Config) (func() node.Node, error) {
	return func() node.Node { return t }, nil
}

func oneSpend(t *testing.T, replicas int) *scenario.Scenario {
	return simtest.Parse(t, fmt.Sprintf("initial: 0\nreplicas: %d\nscript: [{at: 1s, replica: r0, spend: 1}]", replicas))
}

func mustSearch(t *testing.T, sc *scenario.Scenario, design node.Design, options Options) *Result {
	t.Helper()
	r, err := Search(t.Context(), sc, design, options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// In order, a run of this toy has these places:
//
//	A, B  a wipe of r0, and of r1, after the start
//	M     the message is lost, repeated or held: 3
//	C, D  a crash after the send, and after the answer, each brief or long: 2 and 2; C leaves no D
//	E     a wipe of r0 after that
//
// One fault: 10. Two: A and the 9 after it, B and 8, each M and 5, each C or D and E: 36.
// Three: A and the 27 pairs that start after it, B and 19, each M and each C or D and E: 58.
func TestRunsOfAToyThatSends(t *testing.T) {
	sender := toy(func(out *node.Effects) { out.Sends = append(out.Sends, node.Send{To: 1, Message: 0}) })
	r := mustSearch(t, oneSpend(t, 2), sender.design, Options{Faults: 3})
	if want := []int64{1, 10, 36, 58}; !slices.Equal(r.RunsByFaults, want) || r.Runs != 105 || r.Verdict != sim.Pass || r.Finished != 3 || r.Faults != 3 {
		t.Errorf("got %+v, want %v", r, want)
	}
}

// Two appends can be lost, torn or kept in five ways, and a replacement in two. A brief crash with each, or a long one, can follow
// the store or the answer, and a wipe the start, the request or the sync. A restore can follow only the sync.
func TestRunsOfAToyThatWrites(t *testing.T) {
	for fates, writes := range map[int][]node.Write{5: {{Data: []byte("ab")}, {Data: []byte("cd")}}, 2: {{Data: []byte("ab"), Replace: true}}} {
		writer := toy(func(out *node.Effects) { out.Writes = append(out.Writes, writes...) })
		r := mustSearch(t, oneSpend(t, 1), writer.design, Options{Faults: 1})
		if want := (Places{Crashes: 2 * (fates + 1), Wipes: 3, Restores: 1}); r.Places != want || r.Runs != int64(1+2*(fates+1)+4) {
			t.Errorf("got %+v, want %+v", r, want)
		}
	}
}

// childrenOf returns the placements that add one fault to a parent, all of which must pass.
func childrenOf(t *testing.T, s *searcher, parent *placement) []placement {
	t.Helper()
	if parent == nil {
		s.result = new(Result)
		if err := s.runFaultless(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	f := family{parent: parent, shares: 1}
	if err := s.extend(t.Context(), &f, true); err != nil || f.ended != nil {
		t.Fatal(err, f.ended)
	}
	return f.children
}

// ordersOfArrival counts the placements of one fault that give each order of messages before the end.
func ordersOfArrival(t *testing.T, design node.Design, world string) map[string]int {
	s := &searcher{world: withRoom(simtest.Parse(t, "initial: 0\nreplicas: [a, b]\n"+world)), design: design}
	orders := map[string]int{}
	for _, child := range childrenOf(t, s, nil) {
		order := ""
		_, _ = s.run(t.Context(), child.script(nil, s.world), func(e *sim.Event) {
			if e.Kind == sim.EventDeliver && e.Time < s.world.Duration {
				order += fmt.Sprint(e.Msg)
			}
		})
		orders[order]++
	}
	return orders
}

func TestAMessageIsHeldPastTheOutageThatWouldDropIt(t *testing.T) {
	sender := toy(func(out *node.Effects) { out.Sends = append(out.Sends, node.Send{To: 1, Message: 0}) })
	for _, outage := range []string{"{at: 1010ms, crash: b, lasts: 20ms}", "{at: 1010ms, partition: [[b]]}, {at: 1030ms, heal: true}"} {
		const spends = "{at: 1s, replica: a, spend: 1}, {at: 1100ms, replica: a, spend: 1}, {at: 1200ms, replica: a, spend: 1}"
		if orders := ordersOfArrival(t, sender.design, fmt.Sprintf("script: [%s, %s]", spends, outage)); orders["213"] != 1 {
			t.Errorf("with %s, the orders are %v", outage, orders)
		}
	}
}

func TestAMessageIsHeldPastTheNextOne(t *testing.T) {
	sender := toy(func(out *node.Effects) {
		out.Sends = append(out.Sends, node.Send{To: 1, Message: 0}, node.Send{To: 1, Message: 0})
	})
	for _, world := range []string{
		"network: {latency: 0s}\nscript: [{at: 0s, replica: a, spend: 1}]",
		"network: {links: [{between: [b, a], latency: [1ms, 7ms]}]}\nscript: [{at: 0s, pause: b}, {at: 1s, replica: a, spend: 1}, {at: 2s, resume: b}]",
	} {
		if swapped := ordersOfArrival(t, sender.design, world)["21"]; swapped != 1 {
			t.Errorf("%d runs swapped the two messages in %q", swapped, world)
		}
	}
}

const borrow = `
	initial: 30
	replicas: {a: 0, b: 30, c: 0}
	script:
	  - {at: 1s, replica: a, spend: 20}
	  - {at: 1s, replica: c, spend: 20}
	`

// Each placement must strike where the survey said, and give a run that no other gives.
func TestEveryFaultStrikesAndNoRunIsRepeated(t *testing.T) {
	const busy = `
		initial: 4
		replicas: {a: 0, b: 4}
		timeout: 200ms
		disk: {sync: %s}
		faults: {retries: {chance: 100%%, after: 1ms}}
		script:
		  - {at: 0s, crash: b, when: after-answer, unsynced: kept, lasts: 5ms}
		  - {at: 0s, replica: b, spend: 1}
		  - {at: 0s, replica: b, spend: 1}
		  - {at: 10ms, replica: a, spend: 1}`
	for _, c := range []struct{ design, sync string }{{"escrow", "1ms"}, {"escrow", "0s"}, {"raft", "0s"}} {
		entry, _ := designs.Find(c.design)
		s := &searcher{world: withRoom(simtest.Parse(t, fmt.Sprintf(busy, c.sync))), design: entry.Design}
		seen := map[string]bool{}
		var extend func(parent *placement, depth int)
		extend = func(parent *placement, depth int) {
			children := childrenOf(t, s, parent)
			for i := range children {
				child := &children[i]
				script := child.script(nil, s.world)
				if key := fmt.Sprint(script); seen[key] {
					t.Fatalf("%v: this ran twice: %s", c, key)
				} else {
					seen[key] = true
				}
				struck := child.rank >= afterEffects
				_, err := s.run(t.Context(), script, func(e *sim.Event) {
					crashed := e.Kind == sim.EventCrash && e.When == child.step.When && e.Unsynced == child.step.Unsynced && child.step.Action == scenario.Crash
					hit := e.Peer == child.step.To && e.By == child.step.By && (e.Kind == sim.EventDuplicate || e.Kind == sim.EventSend && e.By > 0 || e.Reason == "loss")
					struck = struck || e.Time == child.time && e.Replica == child.step.Replica && (crashed || hit)
				})
				if err != nil || !struck {
					t.Fatalf("%v: %+v did not strike in %+v", c, child.step, script)
				}
				if depth > 1 && i%9 == 0 {
					extend(child, depth-1)
				}
			}
		}
		if extend(nil, 2); len(seen) < 200 {
			t.Errorf("%v: only %d placements", c, len(seen))
		}
	}
}

func TestEachUnsafeDesignIsFoundWithTheFaultsThatItsFlawNeeds(t *testing.T) {
	needs := map[string]int{
		"optimistic": 0, "naive-lww": 0, "naive-max": 0, "naive-sum": 0, "naive-fork": 0, "borrower-writes": 0,
		"answer-before-sync": 1, "send-before-sync": 1, "add-deltas": 1, "reuse-identity": 1, "reservation-timeout": 1, "leader-async": 1,
	}
	const world = "initial: %d\nreplicas: {a: %[1]d, b: 0}\ntimeout: 500ms\nscript: [{at: 1s, replica: %s, spend: 1}, {at: %s, replica: b, spend: 1}]"
	for _, entry := range slices.DeleteFunc(designs.All(), func(e designs.Entry) bool { return e.Safe }) {
		text := fmt.Sprintf(world, 1, "b", "1s")
		if entry.Name == "leader-async" { // its standby must be asked once its leader may have stopped
			text = fmt.Sprintf(world, 2, "a", "1050ms")
		}
		sc := simtest.Parse(t, text)
		sc.Design.Name = entry.Name
		r := mustSearch(t, sc, entry.Design, Options{Faults: 1})
		if want, listed := needs[entry.Name]; r.Verdict != sim.Fail || !listed || r.Faults != want || r.Finished != want-1 {
			t.Errorf("%s: %s with %d faults, and should fail with %d", entry.Name, r.Verdict, r.Faults, want)
			continue
		}
		file, err := r.Failure.File()
		if err != nil {
			t.Fatal(err)
		}
		if run := simtest.Record(t, simtest.Parse(t, string(file)), entry.Design, 77); !run.Broke(r.Violations[0].Invariant) {
			t.Errorf("this does not fail:\n%s", file)
		}
	}
}

func TestAFailureOwesNothingToLuck(t *testing.T) {
	entry, _ := designs.Find("answer-before-sync")
	r := mustSearch(t, simtest.Parse(t, `
		initial: 10
		replicas: {a: 10, b: 0}
		script:
		  - {at: 1s, crash: a, when: after-answer, lasts: 10ms}
		  - {at: 1s, replica: a, spend: 10}`), entry.Design, Options{Faults: 1})
	for seed := range uint64(20) {
		if !simtest.Record(t, r.Failure.Scenario, entry.Design, seed).Broke(r.Failure.Violation.Invariant) {
			t.Errorf("seed %d passes", seed)
		}
	}
	_, err := Search(t.Context(), simtest.Parse(t, "initial: 1\nreplicas: [a]\nscript: [{at: 1s, corrupt: a}]"), entry.Design, Options{})
	if err == nil || !strings.Contains(err.Error(), "leaves its bit to chance") {
		t.Error(err)
	}
}

// The toy can be wiped after its start, crash after its answer, and be wiped after that.
func TestTheSearchEndsWhenNoPlaceIsLeft(t *testing.T) {
	r := mustSearch(t, oneSpend(t, 1), toy(func(*node.Effects) {}).design, Options{Faults: 1_000_000})
	if want := []int64{1, 4, 5, 2}; !slices.Equal(r.RunsByFaults, want) || r.Faults != 3 || r.Finished != 1_000_000 || r.Verdict != sim.Pass {
		t.Errorf("got %+v, want %v", r, want)
	}
}

func TestTheFirstFaultShowsProgress(t *testing.T) {
	var reports int64
	mustSearch(t, simtest.Parse(t, borrow), replica.Design, Options{Faults: 1, Jobs: 2, Progress: func(_ int, done, _ int64) { reports = done }})
	if reports < 10 {
		t.Errorf("the work came in %d pieces", reports)
	}
}

func TestTheResultDoesNotDependOnTheJobs(t *testing.T) {
	// A toy that fails only when two replicas have lost their disks.
	design := func(*node.Config) (func() node.Node, error) {
		return func() node.Node { return new(greedy) }, nil
	}
	sc := simtest.Parse(t, "initial: 1\nreplicas: 6\nscript: [{at: 1s, replica: r0, spend: 1}]")
	one, many := mustSearch(t, sc, design, Options{Faults: 3, Jobs: 1}), mustSearch(t, sc, design, Options{Faults: 3, Jobs: 7})
	if one.Verdict != sim.Fail || one.Faults != 2 || !reflect.DeepEqual(one, many) {
		t.Errorf("%+v\n%+v", one, many)
	}
}

// greedy claims a unit under each later identity of the last two of six replicas.
type greedy struct{ balance int64 }

func (g *greedy) Step(in *node.Input, out *node.Effects) {
	if in.Kind == node.Start && in.Identity >= 10 {
		g.balance = 1
	}
	toy(func(*node.Effects) {}).Step(in, out)
}

func (g *greedy) Balance() int64 { return g.balance }

func TestAnEarlyEndSaysWhatWasCovered(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	r, err := Search(ctx, simtest.Parse(t, borrow), replica.Design, Options{Faults: 3, Progress: func(faults int, _, _ int64) {
		if faults == 2 {
			stop()
		}
	}})
	if stop(); !errors.Is(err, context.Canceled) || r.Verdict != sim.Inconclusive || r.Finished != 1 || r.Faults != 2 {
		t.Errorf("%+v, %v", r, err)
	}
	if r := mustSearch(t, simtest.Parse(t, borrow), replica.Design, Options{Faults: 1, MaxEvents: 5}); r.Verdict != sim.Inconclusive || r.Finished != -1 || r.Limit == "" {
		t.Errorf("%+v", r)
	}
}

func TestWhatCannotBeSearchedIsRefused(t *testing.T) {
	_, err := Search(t.Context(), simtest.Parse(t, borrow+"network: {jitter: 1ms}"), replica.Design, Options{})
	if err == nil || !strings.Contains(err.Error(), "this scenario has network.jitter") {
		t.Error(err)
	}
	for _, invariant := range []sim.Invariant{sim.Available, sim.TotalAvail, sim.Converged} {
		if r, err := Search(t.Context(), oneSpend(t, 1), toy(func(*node.Effects) {}).design, Options{Invariant: invariant}); err == nil {
			t.Errorf("%s is never checked, yet %+v", invariant, r)
		}
	}
	var calls atomic.Int64
	fickle := toy(func(out *node.Effects) {
		if calls.Add(1) > 4 {
			out.Sends = append(out.Sends, node.Send{To: 1, Message: 0})
		}
	})
	if _, err := Search(t.Context(), oneSpend(t, 2), fickle.design, Options{Faults: 2, Jobs: 1}); !errors.Is(err, ErrUnrepeatable) {
		t.Error(err)
	}
}
