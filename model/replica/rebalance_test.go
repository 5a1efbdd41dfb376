package replica_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/model/replica"
	"github.com/escrowsim/escrowsim/sim"
)

func pass(t simtest.T, text string) simtest.Run {
	t.Helper()
	return simtest.Pass(t, replica.Design, text)
}

func TestPartitionedHalvesRefuseAsUnreachableAndGoOnSpending(t *testing.T) {
	run := pass(t, `
		initial: 100
		replicas: [a, b]
		script:
		  - {at: 1s, partition: [[a], [b]]}
		  - {at: 2s, replica: a, spend: 60, expect: refused}
		  - {at: 2s, replica: b, spend: 60, expect: refused}
		  - {at: 5s, replica: a, spend: 50, expect: served}
		  - {at: 5s, replica: b, spend: 50, expect: served}`)
	both := sim.Tally{Count: 2, Units: 120}
	if run.Reasons["unreachable"] != both || run.Spends.Refused.Partition != both || run.Spends.Local.Count != 2 {
		t.Errorf("%+v, %+v", run.Reasons, run.Spends)
	}
}

func TestOfTwoSpendsThatCannotBothBeMetTheOlderIsServed(t *testing.T) {
	for lag := time.Duration(0); lag < 60*time.Millisecond; lag += 3 * time.Millisecond {
		for _, topology := range []string{"replicas: [a, b]", "replicas: {a: 50, x: 0, y: 0, b: 50}\nnetwork: {topology: line}"} {
			run := pass(t, fmt.Sprintf(`
				initial: 100
				%s
				script:
				  - {at: 1s, replica: a, spend: 60, expect: served}
				  - {at: %s, replica: b, spend: 60, expect: refused}`, topology, time.Second+lag))
			if run.Spends.Refused.SoldOut.Count != 1 || run.Reasons["deadline"].Count != 0 {
				t.Errorf("lag %s: %+v, %+v", lag, run.Spends.Refused, run.Reasons)
			}
		}
	}
}

func TestBudgetThreeHopsAwayArrivesInSixLatenciesAndFourSyncs(t *testing.T) {
	for sync, want := range map[string]float64{"0s": 60, "1ms": 64, "5ms": 80} {
		run := pass(t, `
			initial: 10
			replicas: {a: 0, b: 0, c: 0, d: 10}
			network: {topology: line, latency: 10ms}
			disk: {sync: `+sync+`}
			script: [{at: 1s, replica: a, spend: 10, expect: served}]`)
		if run.Latency.Max != want {
			t.Errorf("with a sync of %s it took %v ms, want %v", sync, run.Latency.Max, want)
		}
	}
}

// With no fault and ample time, nothing that exists may be refused, on any graph.
func TestWithoutFaultsNoRefusalIsAvoidable(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		sc := simtest.Parse(t, fmt.Sprintf(`
			initial: %d
			replicas: %d
			timeout: 20s
			duration: 3s
			policy: %s
			gossip: {scope: %s}
			network: {topology: %s, jitter: %dms}
			workload:
			  - {replicas: [r0], rate: 60/s, spend: 1}
			  - {rate: %d/s, spend: 1}`,
			rapid.IntRange(20, 300).Draw(t, "initial"), rapid.IntRange(2, 9).Draw(t, "replicas"),
			rapid.SampledFrom([]string{"on-demand", "diffuse", "threshold"}).Draw(t, "policy"),
			rapid.SampledFrom([]string{"all", "neighbours"}).Draw(t, "scope"),
			rapid.SampledFrom([]string{"mesh", "ring", "line", "star"}).Draw(t, "topology"),
			rapid.IntRange(0, 30).Draw(t, "jitter"), rapid.IntRange(1, 30).Draw(t, "rate")))
		run := simtest.Record(t, sc, replica.Design, rapid.Uint64().Draw(t, "seed"))
		if want := min(sc.Initial, run.Spends.Requested.Units); run.Verdict != sim.Pass || run.Spends.Served.Units != want || run.Reasons["deadline"].Count > 0 {
			t.Fatalf("%s: served %d of %d; %+v, %+v", run.Verdict, run.Spends.Served.Units, want, run.Spends.Refused, run.Reasons)
		}
	})
}

func TestAsksDoNotChaseEachOtherRoundAGrid(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 6400
		replicas: 64
		duration: 30s
		gossip: {scope: neighbours}
		network: {latency: 5ms, links: `+gridOf(8)+`}
		workload: [{replicas: [r0], rate: 160/s, spend: 1}]`)
	if refused := spendsUnder(t, sc, "on-demand").Refused.All(); refused.Count > 0 {
		t.Errorf("it refused %+v", refused)
	}
}

func TestTheLastUnitsDoNotChaseTheOldestRequest(t *testing.T) {
	sc := simtest.Parse(t, `
		initial: 2000
		replicas: 21
		duration: 10s
		network: {latency: 80ms, jitter: 20ms}
		workload: [{rate: 6/s, spend: 1..3}]`)
	// Demand reaches the stock after 8 s, and the last deadline is at 12 s. About one run
	// in ten is left with a unit or two, so the bound is on the sum of several.
	var left int64
	for seed := range uint64(4) {
		run := simtest.Record(t, sc, replica.Design, seed+1)
		sales := slices.DeleteFunc(run.Of(sim.EventAnswer), func(e sim.Event) bool { return e.Outcome != node.Served })
		if last := sales[len(sales)-1].Time; run.Verdict != sim.Pass || last > 10500*time.Millisecond {
			t.Errorf("seed %d: %s, and the last sale is at %s", seed+1, run.Verdict, last)
		}
		left += run.Value.Final
	}
	if left >= 3 {
		t.Errorf("%d is left in all, which would cover any spend", left)
	}
}

func TestRebalances(t *testing.T) {
	for name, text := range map[string]string{
		"gathers from many": `
			replicas: 10
			network: {topology: ring}
			script: [{at: 1s, replica: r3, spend: 100, expect: served}]`,
		"plans again when the nearest donor is down": `
			replicas: {a: 0, b: 50, c: 50}
			script: [{at: 1s, crash: b}, {at: 2s, replica: a, spend: 50, expect: served}]`,
		"finds the one donor that is left among many": `
			replicas: 20
			script: [{at: 1s, partition: [[r0, r19]]}, {at: 2s, replica: r0, spend: 10, expect: served}]`,
		"goes round a link that is cut": `
			replicas: {a: 0, b: 100, c: 0}
			script: [{at: 1s, cut: a, to: b}, {at: 2s, replica: a, spend: 50, expect: served}]`,
		"notices that a relay died while it held the ask": `
			replicas: {a: 0, b: 0, c: 100, d: 0}
			network: {topology: ring}
			script:
			  - {at: 1s, crash: b, when: after-store, unsynced: lost}
			  - {at: 1s, replica: a, spend: 50, expect: served}`,
		"tries a link again as soon as it has healed": `
			replicas: {a: 0, b: 100}
			script:
			  - {at: 1s, partition: [[a]]}
			  - {at: 2s, replica: a, spend: 50, expect: refused}
			  - {at: 1h, heal: true}
			  - {at: 1h, replica: a, spend: 50, expect: served}`,
		"corrects a stale view": `
			replicas: {a: 0, b: 50, c: 50}
			gossip: {every: 1h}
			script: [{at: 1s, replica: b, spend: 50}, {at: 2s, replica: a, spend: 50, expect: served}]`,
		"outlasts heavy loss": `
			replicas: {a: 0, b: 100}
			script:
			  - {at: 1s, drop: any, from: a, to: b}
			  - {at: 1s, drop: any, from: a, to: b}
			  - {at: 1s, drop: any, from: a, to: b}
			  - {at: 1s, drop: transfer, from: b, to: a}
			  - {at: 1s, drop: transfer, from: b, to: a}
			  - {at: 1s, replica: a, spend: 50, expect: served}`,
		"waits for its view after a restart": `
			replicas: {a: 0, b: 100}
			script:
			  - {at: 1s, replica: b, deposit: 50}
			  - {at: 2s, restart: a}
			  - {at: 2s, replica: a, spend: 150, expect: served}`,
		"hears of a deposit before gossip brings it": `
			replicas: {a: 0, b: 100}
			script: [{at: 1s, replica: b, deposit: 50}, {at: 1s, replica: a, spend: 150, expect: served}]`,
		"hears of a deposit across a cut link from a third replica": `
			replicas: {a: 100, b: 0, c: 0}
			script:
			  - {at: 1s, cut: c, to: a}
			  - {at: 1s, cut: a, to: c}
			  - {at: 1s, replica: c, deposit: 50}
			  - {at: 5s, replica: a, spend: 150, expect: served}`,
		"hears after a restart of a grant by a replica that is down": `
			replicas: {a: 0, b: 0, c: 100}
			script:
			  - {at: 1s, replica: c, grant: 100, to: b}
			  - {at: 2s, crash: c}
			  - {at: 3s, restart: a}
			  - {at: 5s, replica: a, spend: 100, expect: served}`,
		"does not wait for a resend after a long outage": `
			replicas: {a: 100, b: 0}
			script:
			  - {at: 1s, partition: [[a]]}
			  - {at: 2s, replica: b, deposit: 50}
			  - {at: 2h, heal: true}
			  - {at: 2h, replica: a, spend: 150, expect: served}`,
		"serves a new identity": `
			replicas: {a: 30, b: 70}
			script: [{at: 1s, wipe: a}, {at: 1s, replica: a, spend: 70, expect: served}, {at: 2s, replica: a, spend: 1, expect: refused}]`,
		"carries a grant to a replica that is no neighbour": `
			replicas: {a: 100, b: 0, c: 0}
			policy: static
			network: {topology: line}
			script: [{at: 1s, replica: a, grant: 40, to: c}, {at: 2s, replica: c, spend: 40, expect: served}]`,
		"does not let small spends starve a large one": `
			replicas: {a: 45, b: 55}
			duration: 1100ms
			workload: [{replicas: [a], rate: 100/s, spend: 1, from: 1s}]
			script: [{at: 1s, replica: a, spend: 60, expect: served}]`,
	} {
		t.Run(name, func(t *testing.T) {
			pass(t, "initial: 100"+text)
			if !strings.Contains(text, "gossip:") && !strings.Contains(text, "grant: 40") {
				pass(t, "initial: 100\ngossip: {scope: neighbours}"+text)
			}
		})
	}
}

func TestAWaitingSpendDoesNotHoldUpThoseThatTheBalanceCovers(t *testing.T) {
	run := pass(t, `
		initial: 100
		replicas: [a, b]
		script:
		  - {at: 1s, partition: [[a]]}
		  - {at: 2s, replica: a, spend: 60, expect: refused}
		  - {at: 2010ms, replica: a, spend: 5, expect: served}`)
	if run.Latency.Max != 1 {
		t.Errorf("the small spend took %v ms", run.Latency.Max)
	}
}

func TestARepeatedAskIsServedOnce(t *testing.T) {
	run := pass(t, `
		initial: 100
		replicas: {a: 0, b: 100}
		script:
		  - {at: 1s, duplicate: request, from: a, to: b, by: 10ms}
		  - {at: 1s, drop: transfer, from: b, to: a}
		  - {at: 1s, duplicate: transfer, from: b, to: a, by: 1s}
		  - {at: 1s, replica: a, spend: 20, expect: served}`)
	if run.Replicas[0].Avail != 0 || run.Replicas[1].Avail != 80 {
		t.Errorf("%+v", run.Replicas)
	}
}

func TestADeadlineRefusesWhatIsStillOnItsWay(t *testing.T) {
	run := pass(t, `
		initial: 100
		replicas: {a: 0, b: 100}
		timeout: 30ms
		script: [{at: 1s, replica: a, spend: 20, expect: refused}, {at: 2s, replica: a, spend: 20, expect: served}]`)
	if run.Reasons["deadline"].Count != 1 || run.Spends.Refused.Late.Count != 1 || run.Spends.Local.Count != 1 {
		t.Errorf("%+v, %+v", run.Reasons, run.Spends)
	}
}

func TestStaticMovesNothing(t *testing.T) {
	run := pass(t, `
		initial: 100
		replicas: [a, b]
		policy: static
		script: [{at: 1s, replica: a, spend: 51, expect: refused}, {at: 1s, replica: a, spend: 50, expect: served}]`)
	for _, send := range run.Of(sim.EventSend) {
		if send.Class != node.Gossip {
			t.Errorf("it sent %+v", send)
		}
	}
}
