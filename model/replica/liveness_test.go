package replica_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/model/node"
)

func TestADepositBehindALongOutageIsFoundAsSoonAsTheLinksWork(t *testing.T) {
	for _, graph := range []string{"line", "ring", "star", "mesh"} {
		for _, scope := range []string{"all", "neighbours"} {
			for _, replicas := range []int{3, 5, 12} {
				t.Run(fmt.Sprint(graph, scope, replicas), func(t *testing.T) {
					pass(t, fmt.Sprintf(`
						initial: 0
						replicas: %d
						gossip: {scope: %s, every: 10s}
						network: {topology: %s}
						script:
						  - {at: 1s, partition: [[r%[4]d]]}
						  - {at: 2s, replica: r%[4]d, deposit: 10}
						  - {at: 3s, replica: r1, deposit: 1}
						  - {at: 3s, replica: r1, spend: 1}
						  - {at: 2h, heal: true}
						  - {at: 2h, replica: r%d, spend: 1, expect: served}`, replicas, scope, graph, replicas/2+1, map[string]int{"star": 1}[graph]))
				})
			}
		}
	}
}

func TestADeadDonorsLostDepositDoesNotHideItsGrant(t *testing.T) {
	for _, fate := range []string{"wipe", "crash"} {
		pass(t, `
			initial: 0
			replicas: [a, b, c]
			script:
			  - {at: 1s, replica: a, deposit: 100}
			  - {at: 2s, replica: a, grant: 100, to: b}
			  - {at: 3s, `+fate+`: a}
			  - {at: 3s, restart: b}
			  - {at: 3s, restart: c}
			  - {at: 10s, replica: c, spend: 1000, expect: refused}
			  - {at: 10500ms, replica: c, spend: 10, expect: served}`)
	}
}

func TestDriftingClocksDoNotKeepALinkBusy(t *testing.T) {
	for drift, most := range map[string]int64{"10%": 2, "-10%": 2, "50%": 4, "-50%": 4} {
		for _, at := range []string{"a", "b"} {
			run := pass(t, fmt.Sprintf(`
				initial: 10
				replicas: [a, b]
				duration: 1d
				network: {latency: 100ms}
				script: [{at: 0s, replica: %s, clock_drift: %s}, {at: 1s, replica: a, spend: 1}]`, at, drift))
			if run.Messages > most {
				t.Errorf("with a drift of %s at %s, a spend takes %d messages", drift, at, run.Messages)
			}
		}
	}
}

func TestRepliesToARestartingProcessDoNotMultiply(t *testing.T) {
	script := "{at: 0s, replica: a, spend: 1}"
	for i := range 200 {
		script += fmt.Sprintf(", {at: %dms, restart: a}", 10+30*i)
	}
	if run := pass(t, "initial: 10\nreplicas: [a, b]\nnetwork: {duplicate: 50%}\nscript: ["+script+"]"); run.Messages > 200*10 {
		t.Errorf("200 restarts take %d messages", run.Messages)
	}
}

func TestAmongNeighboursAHopelessSearchVisitsEachLinkAFewTimes(t *testing.T) {
	run := pass(t, `
		initial: 3
		timeout: 1m
		gossip: {scope: neighbours}
		network: {file: `+sharedtest.Path(t, "data/Geant2012.graphml")+`}
		script: [{at: 1s, replica: DE, spend: 50, expect: refused}]`)
	if links := int64(61); run.Messages > 50*links || run.Reasons["deadline"].Count > 0 {
		t.Errorf("it took %d messages, and ended as %+v", run.Messages, run.Reasons)
	}
}

func TestAmongNeighboursAnOversizeOrderFailsNoSmallOne(t *testing.T) {
	for _, graph := range []string{"mesh", "ring", "line", "star"} {
		for _, amount := range []string{"9990", "1000000"} {
			run := pass(t, `
				initial: 10000
				replicas: 5
				duration: 10s
				gossip: {scope: neighbours}
				network: {topology: `+graph+`}
				workload: [{rate: 4/s, spend: 1}]
				script: [{at: 3s, replica: r0, spend: `+amount+`, expect: refused}]`)
			if refused := run.Spends.Refused.All(); refused.Count != 1 {
				t.Errorf("on a %s, an order of %s has %d refused", graph, amount, refused.Count)
			}
		}
	}
}

func TestSlowDiffusionIsNoFailureToConverge(t *testing.T) {
	pass(t, `
		initial: 1000000
		replicas: 30
		policy: diffuse
		duration: 10s
		network: {topology: line}
		workload: [{replicas: [r0], rate: 10/s, spend: 1}]`)
}

func TestDiffuseWithAFullReserveFallsSilent(t *testing.T) {
	pass(t, `
		initial: 0
		replicas: [a, b]
		policy: {name: diffuse, every: 400ms, reserve: 100%, window: 8}
		workload: [{replicas: [b], rate: 20/s, spend: 1, until: 1s}]`)
}

func TestAPollThatMetACutIsNotTrustedForLong(t *testing.T) {
	pass(t, `
		initial: 0
		replicas: [a, b, c]
		timeout: 1m
		network: {topology: line}
		script:
		  - {at: 1s, partition: [[c]]}
		  - {at: 2s, replica: c, deposit: 10}
		  - {at: 7199s, replica: a, spend: 1, expect: refused}
		  - {at: 2h, heal: true}
		  - {at: 7202s, replica: a, spend: 1, expect: served}`)
}

func TestAPollThatOutlastsItsSpendServesTheNext(t *testing.T) {
	pass(t, `
		initial: 0
		replicas: 30
		network: {topology: line}
		script:
		  - {at: 1s, partition: [[r29]]}
		  - {at: 2s, replica: r29, deposit: 10}
		  - {at: 123m, heal: true}
		  - {at: 7380s, replica: r0, spend: 1, expect: refused}
		  - {at: 7382s, replica: r0, spend: 1, expect: served}`)
}

func TestAPolicyThatPlansSeldomIsGivenTimeToFallSilent(t *testing.T) {
	pass(t, `
		initial: 3000
		replicas: 3
		policy: {name: diffuse, every: 5s}
		duration: 10s
		workload: [{replicas: [r0], rate: 20/s, spend: 5}]`)
}

func TestAGrantThatOnlyItsReceiverKnowsOfIsFoundAfterAnOutage(t *testing.T) {
	for name, c := range map[string]struct{ replicas, fate string }{
		"the receiver has restarted unnoticed": {"{a: 0, b: 0, c: 1}", "{at: 2s, crash: b}, {at: 3s, restart: a}"},
		"the donor is replaced unnoticed":      {"{d: 0, e: 0, a: 0, b: 0, c: 1}", "{at: 2s, wipe: b}"},
	} {
		t.Run(name, func(t *testing.T) {
			pass(t, `
				initial: 1
				replicas: `+c.replicas+`
				script: [
				  {at: 1s, replica: b, deposit: 1}, {at: 1s, replica: b, grant: 1, to: a},
				  {at: 1050ms, partition: [[a], [b]]}, `+c.fate+`,
				  {at: 4s, partition: [[a]]}, {at: 4h, heal: true}, {at: 4h, replica: c, spend: 2, expect: served}]`)
		})
	}
}

func TestAPollThatLearnsOfANewIdentityAsksAgain(t *testing.T) {
	for _, idle := range []string{"", "e: 0, f: 0, "} {
		pass(t, `
			initial: 0
			replicas: {`+idle+`a: 0, b: 0, d: 0}
			script:
			  - {at: 0s, partition: [[a, d]]}
			  - {at: 0s, replica: d, deposit: 1}
			  - {at: 0s, replica: d, grant: 1, to: a}
			  - {at: 1s, partition: [[a], [d]]}
			  - {at: 2s, wipe: b}
			  - {at: 2s, wipe: d}
			  - {at: 4h, heal: true}
			  - {at: 4h, replica: b, spend: 1, expect: served}`)
	}
}

func TestBudgetTricklesThroughIdleReplicasOnlyWhileSpendsCome(t *testing.T) {
	for _, scope := range []string{"all", "neighbours"} {
		messages := func(lastSpend string) int64 {
			return pass(t, `
				initial: 0
				replicas: 17
				policy: {name: diffuse, weights: {r0: 1, r16: 1}}
				gossip: {scope: `+scope+`}
				network: {topology: line}
				duration: 2m
				script: [{at: 0s, replica: r0, deposit: 1000000000000000}]
				workload: [{replicas: [r0], rate: 2/s, spend: 1, until: `+lastSpend+`}]`).Messages
		}
		if short, long := messages("1s"), messages("2m"); short > 30_000 || long < 2*short {
			t.Errorf("under scope %s, a second of spends takes %d messages, and two minutes take %d", scope, short, long)
		}
	}
}

// gridOf returns the links of a square of replicas r0, r1 and so on.
func gridOf(side int) string {
	var links []string
	for i := range side * side {
		if (i+1)%side > 0 {
			links = append(links, fmt.Sprintf("{between: [r%d, r%d]}", i, i+1))
		}
		if i+side < side*side {
			links = append(links, fmt.Sprintf("{between: [r%d, r%d]}", i, i+side))
		}
	}
	return "[" + strings.Join(links, ", ") + "]"
}

func TestBackgroundMovesGiveWayToASpendThatKeepsSearching(t *testing.T) {
	pass(t, `
		initial: 16000000000
		replicas: 49
		policy: {name: threshold, low: 1}
		timeout: 20s
		gossip: {every: 10ms}
		network: {latency: 10ms, links: `+gridOf(7)+`}
		script: [{at: 1s, replica: r1, spend: 16000000000, expect: served}]
		expect: {max_answer_p99: 2s}`)
}

// c leaves out b, which has declined it, and so sees only the few units that are passing through d.
func TestARelayDoesNotFetchALargeSpendAFewUnitsAtATime(t *testing.T) {
	pass(t, `
		initial: 1
		replicas: {p: 1, a: 0, c: 0, d: 0, b: 0}
		timeout: 20s
		gossip: {every: 10ms}
		network:
		  latency: 10ms
		  links: [{between: [a, c]}, {between: [c, b]}, {between: [b, p], latency: 5ms}, {between: [c, d], latency: 20ms}, {between: [d, b]}]
		script:
		  - {at: 0s, replica: c, spend: 1}
		  - {at: 0s, replica: p, spend: 1}
		  - {at: 2s, replica: p, deposit: 1000000}
		  - {at: 2s, replica: d, deposit: 1}
		  - {at: 3s, replica: d, spend: 5}
		  - {at: 3s, replica: a, spend: 999000, expect: served}
		expect: {max_answer_p99: 2s}`)
}

func TestASpendThatIsMakingProgressOutlastsALatePoll(t *testing.T) {
	pass(t, `
		initial: 2
		replicas: {a: 0, b: 1, c: 0, d: 1}
		gossip: {scope: neighbours}
		network: {latency: 150ms, links: [{between: [a, b], latency: 300ms}, {between: [b, c]}, {between: [b, d]}]}
		script:
		  - {at: 0s, replica: a, spend: 2, expect: served}
		  - {at: 300ms, replica: c, deposit: 1}
		  - {at: 450ms, replica: d, spend: 1}
		  - {at: 1200ms, replica: d, spend: 1}`)
}

func TestLosingTheRootOfDepositsCausesNoStorm(t *testing.T) {
	run := pass(t, `
		initial: 0
		replicas: 49
		policy: diffuse
		duration: 40s
		gossip: {scope: neighbours}
		network: {latency: 2ms, links: `+gridOf(7)+`}
		workload: [{rate: 1/s, spend: 1}]
		script: [{at: 1s, replica: r0, deposit: 1}, {at: 2s, replica: r0, deposit: 1}, {at: 10s, partition: [[r0]]}]`)
	if run.Messages > 50_000 {
		t.Errorf("it took %d messages", run.Messages)
	}
}

func TestASpendThatHasPartOfItsBudgetWaitsForWhatIsBetweenTwoOthers(t *testing.T) {
	pass(t, `
		initial: 2
		replicas: {a: 0, b: 1, c: 0, d: 1}
		gossip: {scope: neighbours}
		script:
		  - {at: 1s, cut: d, to: c}
		  - {at: 1150ms, heal: true}
		  - {at: 1s, replica: d, grant: 1, to: c}
		  - {at: 1s, replica: a, spend: 2, expect: served}`)
}

func TestBudgetThatNobodyAskedForKeepsNoHopelessSpendWaiting(t *testing.T) {
	pass(t, `
		initial: 10
		replicas: [a, b]
		policy: diffuse
		gossip: {scope: neighbours}
		duration: 60s
		workload:
		  - {replicas: [a], rate: 1/s, spend: 1000}
		  - {replicas: [a], rate: 3/s, spend: 1}
		  - {replicas: [b], rate: 40/s, deposit: 1}
		expect: {max_lost: 1%, max_answer_p99: 100ms}`)
}

func TestAWishThatGaveWayToASearchIsAnsweredAfterIt(t *testing.T) {
	pass(t, `
		initial: 1000
		replicas: {a: 0, b: 0, c: 1000}
		policy: {name: threshold, low: 1}
		network: {latency: 10ms, topology: line}
		script:
		  - {at: 2s, cut: c, to: b}
		  - {at: 2s, replica: a, spend: 900, expect: served}
		  - {at: 2300ms, heal: true}
		  - {at: 10s, partition: [[a]]}
		  - {at: 11s, replica: a, spend: 1, expect: served}`)
}

// Both adverts leave the unit out for as long as the link is cut, and a has nothing to show for its asks.
func TestAmongNeighboursBudgetInTransitBetweenTwoOthersIsInSight(t *testing.T) {
	for name, links := range map[string]string{
		"a mesh":  "{topology: mesh}",
		"a wheel": "{links: [{between: [a, b]}, {between: [a, c]}, {between: [a, d]}, {between: [b, c]}, {between: [c, d]}]}",
	} {
		t.Run(name, func(t *testing.T) {
			pass(t, `
				initial: 1
				replicas: {a: 0, b: 0, c: 0, d: 1}
				gossip: {scope: neighbours}
				network: `+links+`
				script:
				  - {at: 1s, cut: d, to: c}
				  - {at: 1s, replica: d, grant: 1, to: c}
				  - {at: 1200ms, replica: a, spend: 1, expect: served}
				  - {at: 1400ms, heal: true}`)
		})
	}
}

func TestAmongNeighboursWhatWentToADeadIdentityIsNotInTransit(t *testing.T) {
	config := meshOf(0, 0, 1, 5, 5) // the last two keep the signposts as they are
	config.NeighboursOnly = true
	r, all := rigOf(t, config)
	all[2].ask(node.Request{Op: 1, Type: node.Grant, To: 1, Amount: 1})
	r.talk(time.Second)
	before := all[0].status().Value
	all[1].stop().start(6, nil)
	r.talk(time.Second)
	if after := all[0].status().Value; before != 11 || after != 10 {
		t.Errorf("the value was %d, and is %d", before, after)
	}
}

// a has yet to hear of c's spend, and b has. Each answer of c's then shows b a few more units.
func TestARelayThatSeesTooLittleFetchesOnePartAndDeclines(t *testing.T) {
	run := pass(t, `
		initial: 1000
		replicas: {a: 0, b: 0, c: 1000}
		duration: 4s
		gossip: {every: 200ms}
		network: {topology: line, latency: 10ms}
		workload: [{replicas: [c], rate: 350/s, deposit: 1, from: 1s}]
		script: [{at: 1s, replica: c, spend: 1000}, {at: 1300ms, replica: a, spend: 1000, expect: refused}]`)
	if run.Reasons["unreachable"].Count != 1 {
		t.Errorf("it ended as %+v", run.Reasons)
	}
}
