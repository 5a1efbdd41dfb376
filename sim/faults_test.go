package sim_test

import (
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func pass(t *testing.T, text string) simtest.Run {
	t.Helper()
	return simtest.Pass(t, replica.Design, text)
}

func TestLinksLoseRepeatDelayAndReorderAsConfigured(t *testing.T) {
	run := pass(t, `
		initial: 1_000_000
		replicas: [a, b]
		duration: 100s
		gossip: {every: 5ms}
		network: {links: [{between: [a, b], latency: [10ms, 30ms]}], jitter: 20ms, loss: 10%, duplicate: 5%}
		workload: [{rate: 500/s, spend: 1}]`)
	sent := map[int64]time.Duration{}
	var newest [2]int64
	overtaken := 0
	for _, e := range run.Of(sim.EventSend, sim.EventDeliver) {
		if e.Kind == sim.EventSend {
			sent[e.Msg] = e.Time
			continue
		}
		if jitter := e.Time - sent[e.Msg] - time.Duration(10+20*e.Replica)*time.Millisecond; jitter < 0 || jitter > 20*time.Millisecond {
			t.Fatalf("%+v was sent at %s", e, sent[e.Msg])
		}
		if newest[e.Replica] = max(newest[e.Replica], e.Msg); e.Msg < newest[e.Replica] {
			overtaken++
		}
	}
	all := float64(len(sent))
	lost, repeated := float64(len(run.Of(sim.EventDrop)))/all, float64(len(run.Of(sim.EventDuplicate)))/all
	if math.Abs(lost-0.1) > 0.005 || math.Abs(repeated-0.9*0.05) > 0.005 || overtaken == 0 {
		t.Errorf("of %v messages, %.3f were lost, %.3f repeated and %d overtaken", all, lost, repeated, overtaken)
	}
}

func TestAMessageIsLostIfItsLinkIsDownWhenItIsSentOrDue(t *testing.T) {
	for window, want := range map[[2]string]bool{{"990ms", "1005ms"}: false, {"1005ms", "1015ms"}: true, {"1015ms", "1025ms"}: false} {
		run := pass(t, `
			initial: 10
			replicas: [a, b]
			script:
			  - {at: 999ms, replica: a, grant: 1, to: b}
			  - {at: `+window[0]+`, partition: [[a]]}
			  - {at: `+window[1]+`, heal: true}`)
		if first := run.Of(sim.EventDeliver, sim.EventDrop)[0]; (first.Kind == sim.EventDeliver) != want {
			t.Errorf("with the link down in %v: %+v", window, first)
		}
	}
}

func TestRefusalCauses(t *testing.T) {
	for script, want := range map[string]sim.Cause{
		"{at: 2s, replica: a, spend: 91}":                                             sim.SoldOut,
		"{at: 1s, crash: a}, {at: 2s, replica: a, spend: 91}":                         sim.SoldOut,
		"{at: 2s, replica: a, spend: 30}, {at: 2s, replica: a, spend: 61}":            sim.SoldOut,
		"{at: 2s, replica: b, spend: 30}, {at: 2s, replica: a, spend: 61}":            sim.SoldOut,
		"{at: 1s, crash: a}, {at: 2s, replica: a, spend: 1}":                          sim.Down,
		"{at: 2s, replica: a, spend: 90}":                                             sim.Late,
		"{at: 1s, partition: [[c]]}, {at: 2s, replica: a, spend: 60}":                 sim.Late,
		"{at: 1s, partition: [[c]]}, {at: 2s, replica: a, spend: 61}":                 sim.Partition,
		"{at: 1s, partition: [[a, c]]}, {at: 2s, replica: a, spend: 31}":              sim.Partition,
		"{at: 1s, cut: c, to: b}, {at: 2s, replica: a, spend: 61}":                    sim.Partition,
		"{at: 1s, crash: b}, {at: 2s, replica: a, spend: 31}":                         sim.Partition,
		"{at: 1s, pause: b}, {at: 2s, replica: a, spend: 31}":                         sim.Partition,
		"{at: 1s, wipe: c}, {at: 2s, replica: a, spend: 61}":                          sim.Partition,
		"{at: 2s, replica: b, grant: 30, to: c}, {at: 2005ms, replica: a, spend: 90}": sim.Late,
		"{at: 1s, crash: b, when: after-store, unsynced: kept, lasts: 1ms}, " +
			"{at: 1s, replica: b, spend: 30}, {at: 2s, replica: a, spend: 61}": sim.SoldOut,
	} {
		run := pass(t, "initial: 90\nreplicas: [a, b, c]\npolicy: static\nnetwork: {topology: line}\nscript: ["+script+"]")
		refusals := slices.DeleteFunc(run.Of(sim.EventAnswer), func(e sim.Event) bool { return e.Outcome != node.Refused })
		if len(refusals) != 1 || refusals[0].Cause != want {
			t.Errorf("%s: %+v, want %s", script, refusals, want)
		}
	}
}

// diary writes each request's amount as four equal bytes, and notes its inputs.
type diary struct{ inputs *[]node.Input }

func (diary) Balance() int64 { return 0 }

func (d diary) Step(in *node.Input, out *node.Effects) {
	*d.inputs = append(*d.inputs, *in)
	(*d.inputs)[len(*d.inputs)-1].Disk = slices.Clone(in.Disk)
	if in.Kind == node.Requested {
		out.Writes = append(out.Writes, node.Write{Data: slices.Repeat([]byte{'0' + byte(in.Request.Amount)}, 4), Replace: in.Request.Amount == 9})
		out.Answers = append(out.Answers, node.Answer{Op: in.Request.Op, Outcome: node.Refused})
		out.Timers = append(out.Timers, node.Timer{After: time.Second})
	}
}

func inputsOf(t *testing.T, kind node.Kind, seed uint64, script string) []node.Input {
	var inputs []node.Input
	simtest.Record(t, simtest.Parse(t, "initial: 0\nreplicas: [a]\ndisk: {sync: 10ms}\nscript: ["+script+"]"),
		func(*node.Config) (func() node.Node, error) { return func() node.Node { return diary{&inputs} }, nil }, seed)
	return slices.DeleteFunc(inputs, func(in node.Input) bool { return in.Kind != kind })
}

func TestACrashKeepsSomeFirstPartOfTheUnsyncedWrites(t *testing.T) {
	for _, c := range []struct {
		last, unsynced string
		want           []string
	}{
		{"3", "lost", []string{"1111"}},
		{"3", "torn", []string{"1111222233"}},
		{"3", "kept", []string{"111122223333"}},
		{"3", "random", []string{"1111", "11112", "111122", "1111222", "11112222", "111122223", "1111222233", "11112222333", "111122223333"}},
		{"9", "random", []string{"1111", "11112", "111122", "1111222", "11112222", "9999"}},
	} {
		var disks []string
		for seed := range uint64(100) {
			starts := inputsOf(t, node.Start, seed, `{at: 0s, replica: a, spend: 1}, {at: 15ms, replica: a, spend: 2},
				{at: 16ms, replica: a, spend: `+c.last+`}, {at: 20ms, crash: a, unsynced: `+c.unsynced+`}`)
			disks = append(disks, string(starts[1].Disk))
		}
		if slices.Sort(disks); !slices.Equal(slices.Compact(disks), c.want) {
			t.Errorf("%+v: %q", c, slices.Compact(disks))
		}
	}
}

func TestRestoreAndWipeGiveANewIdentity(t *testing.T) {
	starts := inputsOf(t, node.Start, 1, `{at: 0s, replica: a, spend: 1}, {at: 1s, replica: a, spend: 2}, {at: 1s, backup: a},
		{at: 2s, restart: a}, {at: 3s, restore: a}, {at: 4s, wipe: a}`)
	for i, want := range []node.Input{{}, {Disk: []byte("11112222")}, {Identity: 1, Disk: []byte("1111")}, {Identity: 2}} {
		if got := starts[i]; got.Identity != want.Identity || string(got.Disk) != string(want.Disk) || got.Now != 0 {
			t.Errorf("start %d: %+v", i, got)
		}
	}
}

func TestClocksAndPauses(t *testing.T) {
	const ms = time.Millisecond
	for fault, want := range map[string][2]time.Duration{
		"{at: 1500ms, replica: a, clock_jump: -10s}":      {2000 * ms, -8000 * ms},
		"{at: 1500ms, replica: a, clock_drift: -50%}":     {2000 * ms, 2000 * ms},
		"{at: 1500ms, replica: a, clock_drift: 50%}":      {2000 * ms, 2000 * ms},
		"{at: 1500ms, pause: a}, {at: 5s, resume: a}":     {5000 * ms, 5000 * ms},
		"{at: 1500ms, pause: a}, {at: 1600ms, resume: a}": {2000 * ms, 2000 * ms},
	} {
		timers := inputsOf(t, node.TimerFired, 1, "{at: 1s, replica: a, spend: 1}, "+fault)
		if len(timers) != 1 || timers[0].Now.Truncate(ms) != want[0] || timers[0].Wall.Round(ms) != want[1] {
			t.Errorf("%s: %+v", fault, timers)
		}
	}
}

func TestAPausedReplicaAnswersWhenItResumes(t *testing.T) {
	run := pass(t, `
		initial: 10
		replicas: [a]
		script: [{at: 1s, pause: a}, {at: 2s, replica: a, spend: 1, expect: served}, {at: 1m2s, resume: a}]`)
	if run.Latency.Max != 60_001 {
		t.Errorf("it took %v ms", run.Latency.Max)
	}
}

func TestAimedCrashesStrikeAtEachMomentOfATransfer(t *testing.T) {
	moments := map[scenario.Moment]bool{}
	for _, crash := range pass(t, `
		initial: 1000
		replicas: {a: 0, b: 1000}
		duration: 20s
		workload: [{replicas: [a], rate: 10/s, spend: 1}]
		faults: {mid_transfer_crashes: {chance: 20%, lasts: 10ms}}`).Of(sim.EventCrash) {
		moments[crash.When] = true
	}
	if want := map[scenario.Moment]bool{scenario.AfterStore: true, scenario.BeforeSend: true, scenario.AfterSend: true}; !reflect.DeepEqual(moments, want) {
		t.Errorf("they struck at %v", moments)
	}
}

func TestRandomOutagesDoNotEndScriptedOnes(t *testing.T) {
	run := pass(t, `
		initial: 20
		replicas: [a, b, c]
		duration: 10s
		faults: {crashes: {every: 50ms, lasts: 10ms}, partitions: {every: 50ms, lasts: 10ms}}
		script: [{at: 0s, crash: a}, {at: 0s, partition: [[b]]}]`)
	for _, e := range run.Of(sim.EventRestart, sim.EventHeal) {
		if e.Replica == 0 && e.Time <= 10*time.Second {
			t.Fatalf("%+v", e)
		}
	}
}

func TestStepsThatNeverApplyAreReported(t *testing.T) {
	run := simtest.Record(t, simtest.Parse(t, `initial: 10
		replicas: {a: 10, b: 0}
		script:
		  - {at: 1s, drop: transfer, from: b, to: a}
		  - {at: 1s, drop: transfer, from: a, to: b}
		  - {at: 1s, crash: b, when: after-answer}
		  - {at: 1s, replica: b, spend: all}
		  - {at: 1s, resume: a}
		  - {at: 1s, replica: a, grant: 1, to: b}`), replica.Design, 1)
	if want := []sim.UnappliedStep{
		{Line: 4, Reason: "no such message was sent on that link afterwards"}, {Index: 2, Line: 6, Reason: "the replica never came to that moment"},
		{Index: 3, Line: 7, Reason: "the replica held nothing"}, {Index: 4, Line: 8, Reason: "the replica was not paused"},
	}; !slices.Equal(run.Unapplied, want) {
		t.Errorf("%v, want %v", run.Unapplied, want)
	}
}

func TestParallelLinksFailOneByOne(t *testing.T) {
	run := simtest.Pass(t, replica.Design, `
		initial: 3
		replicas: [a, b, c]
		duration: 100s
		network: {links: [{between: [a, b]}, {between: [b, a]}, {between: [b, c]}]}
		faults: {cuts: {every: 1s, lasts: 1s}}`)
	cuts := run.Of(sim.EventCut)
	if len(cuts) == 0 || slices.ContainsFunc(cuts, func(e sim.Event) bool { return e.Replica == 0 || e.Peer == 0 }) {
		t.Errorf("the cuts were %+v", cuts)
	}
}

func TestATimerFollowsAChangeOfDrift(t *testing.T) {
	for drift, want := range map[string]time.Duration{"25%": 9 * time.Second, "-50%": 21 * time.Second} {
		run := simtest.Pass(t, replica.Design, `
			initial: 2
			replicas: [a, b]
			gossip: {every: 11s}
			script: [{at: 0s, replica: a, spend: 1}, {at: 1s, replica: a, clock_drift: `+drift+`}]`)
		if got := run.Of(sim.EventTimer)[0].Time.Round(time.Microsecond); got != want {
			t.Errorf("with a drift of %s it fired at %s, want %s", drift, got, want)
		}
	}
}
