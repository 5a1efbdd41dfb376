package scenario

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/escrowsim/escrowsim/internal/testutil/property"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// everyKey is a file in the writer's own style.
const everyKey = `version: 1
name: every key
initial: 1000
floor: -5
replicas: {a: 0, "no": 30, São Paulo: 7}
design: naive-lww
policy: {name: diffuse, every: 1s, weights: {a: 3, "no": 1}}
timeout: 1.5s
duration: 1d2h30m
gossip: {every: 10ms}
disk: {sync: 0s}
network:
  jitter: 5ms
  loss: 1%
  duplicate: 0.1%
  links:
    - {between: [a, "no"], latency: [10ms, 12ms]}
    - {between: ["no", São Paulo]}
workload:
  - {rate: 50/s, spend: 1..5}
  - {replicas: [a], rate: 3/10m, deposit: 100, from: 1s, until: 30s}
clients: {retries: 5, backoff: 1s..3s, failover: nearest}
faults:
  partitions: {every: 20s, lasts: 1s..5s}
  cuts: {every: 21s, lasts: 2s}
  crashes: {every: 22s, lasts: 3s}
  pauses: {every: 23s, lasts: 4s}
  mid_transfer_crashes: {chance: 2%, lasts: 1s..3s}
  clock_jumps: {every: 24s, up_to: 6s}
  clock_drifts: {every: 25s, up_to: 6%}
  backups: {every: 26s}
  restores: {every: 27s}
  wipes: {every: 28s}
  retries: {chance: 50%, after: 0s..2s}
script:
  - {at: 0s, replica: a, spend: all, expect: served}
  - {at: 1s, replica: "no", deposit: 5}
  - {at: 2s, replica: "no", grant: 20, to: a, expect: refused}
  - {at: 3s, partition: [[a], ["no"]]}
  - {at: 4s, cut: a, to: "no"}
  - {at: 5s, heal: true}
  - {at: 6s, crash: "no", when: after-send, traffic: transfer, unsynced: torn, lasts: 1s}
  - {at: 7s, restart: "no"}
  - {at: 8s, pause: "no"}
  - {at: 9s, resume: "no"}
  - {at: 10s, backup: "no"}
  - {at: 11s, restore: "no"}
  - {at: 12s, wipe: "no"}
  - {at: 13s, retry: "no"}
  - {at: 14s, replica: a, clock_jump: -5s}
  - {at: 15s, replica: a, clock_drift: -2%}
  - {at: 16s, drop: gossip, from: "no", to: a}
  - {at: 17s, duplicate: request, from: a, to: "no", by: 5ms}
  - {at: 18s, delay: any, from: a, to: "no", by: 50ms}
  - {at: 19s, lose: a}
drain: true
expect: {max_lost: 1%, max_answer_p99: 2s, max_avoidable: 0%, max_p99: 200ms, violation: rights}
`

func TestWriterKeepsItsOwnStyle(t *testing.T) {
	for _, text := range []string{
		everyKey,
		"version: 1\nname: plain\ninitial: 10\nreplicas: [a, b, c]\n",
		"version: 1\nname: mesh\ninitial: 10\nreplicas: [a, b]\nnetwork: {topology: mesh, latency: 1ms}\nscript:\n  - {at: 1s, crash: a}\n",
		"version: 1\nname: ring\ninitial: 10\nreplicas: [a, b, c, d]\nnetwork: {topology: ring}\n",
		"version: 1\nname: apart\ninitial: 10\nreplicas: [a, b]\nnetwork:\n  links: []\n",
	} {
		data, err := mustParse(t, text).MarshalYAML()
		equal(t, err, nil)
		equal(t, string(data), text)
	}
}

func TestWriterScriptsOrders(t *testing.T) {
	s := mustParse(t, "{initial: 9, replicas: [a, b], script: [{at: 1s, crash: a}]}")
	s.Orders = []Order{{At: 0, Amount: 2, Replica: 1}, {At: time.Second, Amount: 3, Deposit: true}}
	data, err := s.MarshalYAML()
	equal(t, err, nil)
	_, script, _ := strings.Cut(string(data), "script:\n")
	equal(t, script, "  - {at: 0s, replica: b, spend: 2}\n  - {at: 1s, crash: a}\n  - {at: 1s, replica: a, deposit: 3}\n")
	equal(t, len(s.Script), 1)
}

func TestWriterRefusesWhatCannotBeReadBack(t *testing.T) {
	s := mustParse(t, "{initial: 9, replicas: [a, b]}")
	s.Orders = slices.Repeat([]Order{{Amount: 1}}, 200_000)
	if _, err := s.MarshalYAML(); err == nil || !strings.Contains(err.Error(), "2 MiB") {
		t.Errorf("too many orders: %v", err)
	}
	s.Orders = []Order{{Amount: 1, Replica: 2}}
	if _, err := s.MarshalYAML(); err == nil || !strings.Contains(err.Error(), "no replica 2") {
		t.Errorf("an invalid scenario: %v", err)
	}
}

func TestWrittenScenarioReadsBackEqual(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		data, err := s.MarshalYAML()
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%s", data)
		equal(t, withoutPositions(mustParse(t, string(data))), s)
	})
}

var anyName = rapid.OneOf(
	rapid.SampledFrom([]string{"a", "y", "no", "null", "~", "1", "1_000", "0x1F", "<<", "---", "São Paulo", "all", ".inf", "a: b", "a #b", `\`}),
	rapid.StringMatching(`[ -~]{1,6}`),
	rapid.StringN(1, 8, -1),
).Filter(func(name string) bool {
	return strings.TrimSpace(name) != "" && !strings.ContainsFunc(name, wording.Unprintable)
})

var settingName = rapid.OneOf(anyName, rapid.StringMatching(`(w|name|)(\.[ab.]?){0,2}`)).Filter(func(name string) bool { return name != "name" })

func between[T ~int64](t *rapid.T, low, high T) T {
	return T(rapid.Int64Range(int64(low), int64(high)).Draw(t, "value"))
}

func drawRange[T ~int64](t *rapid.T, low, high T) Range[T] {
	least := between(t, low, high)
	return Range[T]{least, between(t, least, high)}
}

func below(t *rapid.T, count int) int { return rapid.IntRange(0, count-1).Draw(t, "index") }
func maybe(t *rapid.T) bool           { return rapid.Bool().Draw(t, "maybe") }

func drawScenario(t *rapid.T) *Scenario {
	s := &Scenario{
		Name: anyName.Draw(t, "name"), Floor: between[int64](t, -1e12, 1e12), Drain: maybe(t),
		Design: defaults.Design, Policy: Choice{Name: anyName.Draw(t, "policy")},
		Timeout: between(t, 1, maxWait), Duration: between(t, 0, maxTime),
		GossipEvery: between(t, 1, maxWait), GossipScope: Scope(below(t, len(scopeNames))), DiskSync: between(t, 0, maxLatency),
	}
	s.Initial = s.Floor + between[int64](t, 0, 1)
	for _, name := range rapid.SliceOfNDistinct(anyName, 1, 5, rapid.ID).Draw(t, "names") {
		budget := between[int64](t, 0, 1e12)
		s.Replicas, s.Initial = append(s.Replicas, Replica{name, budget}), s.Initial+budget
	}
	if maybe(t) {
		s.Policy.Settings = rapid.MapOfN(settingName, anyName, 1, 5).Draw(t, "settings")
		s.Expect = Expect{new(between(t, 0, Certain)), new(between(t, 0, maxTime)), invariantNames[below(t, len(invariantNames))], new(between(t, 0, Certain)), new(between(t, 0, maxTime))}
	}
	if maybe(t) {
		s.Clients = Clients{1 + below(t, maxRetries), drawRange(t, 0, maxLatency), Failover(below(t, len(failoverNames)))}
	}
	s.Network, s.Faults = drawNetwork(t, len(s.Replicas)), drawFaults(t)
	for s.Duration > 0 && len(s.Streams) < 3 && maybe(t) {
		from := between(t, 0, s.Duration-1)
		s.Streams = append(s.Streams, Stream{
			Replicas: drawGroup(t, s), Rate: Rate{between[int64](t, 1, 100), between(t, time.Second, maxWait)},
			Amount: drawRange[int64](t, 1, 100), Deposit: maybe(t), From: from, Until: between(t, from+1, s.Duration),
		})
	}
	var at time.Duration
	for range below(t, 12) {
		at = between(t, at, s.Duration)
		s.Script = append(s.Script, drawStep(t, s, at))
	}
	return s
}

func drawGroup(t *rapid.T, s *Scenario) []int {
	return rapid.Permutation(everyReplica(s)).Draw(t, "replicas")[below(t, len(s.Replicas)):]
}

func drawNetwork(t *rapid.T, count int) Network {
	n := Network{Jitter: between(t, 0, maxLatency), Margin: between(t, 0, maxLatency), Loss: between(t, 0, Certain), Duplicate: between(t, 0, Certain)}
	for _, link := range topology(below(t, len(topologyNames))).links(count, between(t, 0, maxLatency)) {
		switch below(t, 12) {
		case 9:
		case 10:
			n.Links = append(n.Links, link, Link{link.B, link.A, between(t, 0, maxLatency), between(t, 0, maxLatency)})
		default:
			n.Links = append(n.Links, link)
		}
	}
	return n
}

func drawFaults(t *rapid.T) (f Faults) {
	for _, outage := range []*Outage{&f.Partitions, &f.Cuts, &f.Crashes, &f.Pauses} {
		if maybe(t) {
			*outage = Outage{between(t, 1, maxWait), drawRange(t, 0, maxWait)}
		}
	}
	if maybe(t) {
		f.MidTransferCrashes = AimedCrashes{between(t, 1, Certain), drawRange(t, 0, maxWait)}
		f.ClockJumps = ClockJumps{between(t, 1, maxWait), between(t, 0, maxWait)}
		f.ClockDrifts = ClockDrifts{between(t, 1, maxWait), between(t, 0, MaxDrift)}
		f.Retries = Retries{between(t, 1, Certain), drawRange(t, 0, maxWait)}
		f.BackupEvery, f.RestoreEvery, f.WipeEvery = between(t, 0, maxWait), between(t, 0, maxWait), between(t, 0, maxWait)
	}
	return f
}

func drawStep(t *rapid.T, s *Scenario, at time.Duration) Step {
	step := Step{At: at, Action: Action(below(t, len(actionNames))), Replica: below(t, len(s.Replicas))}
	if slices.Contains([]Action{Grant, Cut, Drop, Duplicate, Delay}, step.Action) {
		if len(s.Network.Links) == 0 {
			return Step{At: at, Action: Spend, Amount: All}
		}
		link := s.Network.Links[below(t, len(s.Network.Links))]
		step.Replica, step.To = link.B, link.A
	}
	switch step.Action {
	case Spend, Deposit, Grant:
		step.Amount, step.Expect = between[int64](t, 1, 1e12), Outcome(below(t, len(outcomeNames)))
	case Partition:
		step.Replica, step.Groups = 0, slices.Collect(slices.Chunk(drawGroup(t, s), 1+below(t, 3)))
	case Heal:
		step.Replica = 0
	case Crash:
		step.When, step.Unsynced, step.Lasts = Moment(below(t, len(momentNames))), Unsynced(below(t, len(unsyncedNames))), between(t, 0, maxWait)
		if aimsAtSend(&step) {
			step.Traffic = Traffic(below(t, len(trafficNames)))
		}
	case JumpClock:
		step.By = between(t, -maxWait, maxWait)
	case DriftClock:
		step.Drift = between(t, -MaxDrift, MaxDrift)
	case Drop:
		step.Traffic = Traffic(below(t, len(trafficNames)))
	case Duplicate, Delay:
		step.Traffic, step.By = Traffic(below(t, len(trafficNames))), between(t, 0, maxWait)
	}
	return step
}
