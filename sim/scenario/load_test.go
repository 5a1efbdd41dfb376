package scenario

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

const (
	ms = time.Millisecond
	// base takes lines 1 and 2.
	base = "initial: 100\nreplicas: [a, b, c]\n"
)

func TestDefaults(t *testing.T) {
	s, err := Parse("some/where/flash.sale.yaml", []byte("initial: 10\nfloor: -1\nreplicas: 3"))
	equal(t, err, nil)
	equal(t, s, &Scenario{
		Name: "flash.sale", Initial: 10, Floor: -1, Replicas: []Replica{{"r0", 5}, {"r1", 3}, {"r2", 3}},
		Design: Choice{Name: "escrow"}, Policy: Choice{Name: "on-demand"},
		Timeout: 2 * time.Second, GossipEvery: 100 * ms, DiskSync: ms,
		Network: Network{Links: []Link{{0, 1, 20 * ms, 20 * ms}, {0, 2, 20 * ms, 20 * ms}, {1, 2, 20 * ms, 20 * ms}}},
	})
}

func TestEveryKeyReachesItsField(t *testing.T) {
	const sec = time.Second
	lasts := func(low, high time.Duration) Range[time.Duration] { return Range[time.Duration]{low * sec, high * sec} }
	const duration = 26*time.Hour + 30*time.Minute
	s := mustParse(t, everyKey)
	equal(t, s.Policy.At, Position{"test.yaml", 7, 9})
	equal(t, s.Script[1].Source, Position{"test.yaml", 37, 5})
	equal(t, withoutPositions(s), &Scenario{
		Name: "every key", Initial: 1000, Floor: -5, Replicas: []Replica{{"a", 0}, {"no", 30}, {"São Paulo", 7}},
		Design: Choice{Name: "naive-lww"}, Policy: Choice{Name: "diffuse", Settings: map[string]string{"every": "1s", "weights.a": "3", "weights.no": "1"}},
		Timeout: 1500 * ms, Duration: duration, GossipEvery: 10 * ms, Drain: true,
		Network: Network{[]Link{{0, 1, 10 * ms, 12 * ms}, {1, 2, 20 * ms, 20 * ms}}, 5 * ms, 0, Certain / 100, Certain / 1000, false},
		Streams: []Stream{
			{Replicas: []int{0, 1, 2}, Rate: Rate{50, sec}, Amount: Range[int64]{1, 5}, Until: duration},
			{Replicas: []int{0}, Rate: Rate{3, 10 * time.Minute}, Amount: Range[int64]{100, 100}, Deposit: true, From: sec, Until: 30 * sec},
		},
		Faults: Faults{
			Partitions: Outage{20 * sec, lasts(1, 5)}, Cuts: Outage{21 * sec, lasts(2, 2)},
			Crashes: Outage{22 * sec, lasts(3, 3)}, Pauses: Outage{23 * sec, lasts(4, 4)},
			MidTransferCrashes: AimedCrashes{Certain / 50, lasts(1, 3)},
			ClockJumps:         ClockJumps{24 * sec, 6 * sec}, ClockDrifts: ClockDrifts{25 * sec, Certain / 100 * 6},
			BackupEvery: 26 * sec, RestoreEvery: 27 * sec, WipeEvery: 28 * sec, Retries: Retries{Certain / 2, lasts(0, 2)},
		},
		Script: []Step{
			{Action: Spend, Amount: All, Expect: Served},
			{At: 1 * sec, Action: Deposit, Replica: 1, Amount: 5},
			{At: 2 * sec, Action: Grant, Replica: 1, Amount: 20, Expect: Refused},
			{At: 3 * sec, Action: Partition, Groups: [][]int{{0}, {1}}},
			{At: 4 * sec, Action: Cut, To: 1},
			{At: 5 * sec, Action: Heal},
			{At: 6 * sec, Action: Crash, Replica: 1, When: AfterSend, Traffic: TransferTraffic, Unsynced: UnsyncedTorn, Lasts: sec},
			{At: 7 * sec, Action: Restart, Replica: 1},
			{At: 8 * sec, Action: Pause, Replica: 1},
			{At: 9 * sec, Action: Resume, Replica: 1},
			{At: 10 * sec, Action: Backup, Replica: 1},
			{At: 11 * sec, Action: Restore, Replica: 1},
			{At: 12 * sec, Action: Wipe, Replica: 1},
			{At: 13 * sec, Action: Retry, Replica: 1},
			{At: 14 * sec, Action: JumpClock, By: -5 * sec},
			{At: 15 * sec, Action: DriftClock, Drift: -Certain / 50},
			{At: 16 * sec, Action: Drop, Traffic: GossipTraffic, Replica: 1},
			{At: 17 * sec, Action: Duplicate, Traffic: RequestTraffic, To: 1, By: 5 * ms},
			{At: 18 * sec, Action: Delay, To: 1, By: 50 * ms},
			{At: 19 * sec, Action: Lose},
		},
		Clients: Clients{5, lasts(1, 3), NearestFailover},
		Expect:  Expect{MaxLost: new(Certain / 100), MaxAnswerP99: new(2 * sec), MaxAvoidable: new(Chance(0)), MaxP99: new(200 * ms), Violation: "rights"},
	})
}

func TestTopologies(t *testing.T) {
	for _, c := range []struct {
		topology string
		replicas int
		want     string
	}{
		{"mesh", 4, "01 02 03 12 13 23 "}, {"ring", 4, "01 12 23 30 "}, {"line", 4, "01 12 23 "}, {"star", 4, "01 02 03 "},
		{"ring", 2, "01 "}, {"ring", 1, ""},
	} {
		got := ""
		for _, link := range mustParse(t, fmt.Sprintf("{initial: 1, replicas: %d, network: {topology: %s}}", c.replicas, c.topology)).Network.Links {
			got += fmt.Sprintf("%d%d ", link.A, link.B)
		}
		equal(t, got, c.want)
	}
}

func TestScriptIsSortedStably(t *testing.T) {
	s := mustParse(t, base+"script: [{at: 2s, crash: b}, {at: 2s, crash: a}, {at: 1s, crash: c}]")
	equal(t, []int{s.Script[0].Replica, s.Script[1].Replica, s.Script[2].Replica}, []int{2, 1, 0})
}

func TestDurationAndStreams(t *testing.T) {
	const streams = base + "workload: [{rate: 1/s, spend: 1}, {rate: 1/s, spend: 1, until: 5s}]\n"
	for more, want := range map[string][]time.Duration{
		"":                               {5000 * ms, 5000 * ms, 5000 * ms},
		"script: [{at: 9s, heal: true}]": {9000 * ms, 9000 * ms, 5000 * ms},
		"duration: 2s":                   {2000 * ms, 2000 * ms, 2000 * ms},
	} {
		s := mustParse(t, streams+more)
		equal(t, []time.Duration{s.Duration, s.Streams[0].Until, s.Streams[1].Until}, want)
	}
	equal(t, mustParse(t, streams+"duration: 2s").Notes, []string{"the stream on line 3 ends at the duration of 2s, before its until"})
}

func TestScenariosAsPeopleTypeThem(t *testing.T) {
	const clean = `initial: 1000
replicas: ["no", "1", "São Paulo"]
duration: 9000s
network:
  loss: 1%
workload:
  - {replicas: ["no"], rate: 1/2s, spend: 1..5}
  - {replicas: ["São Paulo"], rate: 1/2s, spend: 1..5}
`
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	want := mustParse(t, clean)
	for name, text := range map[string]string{
		"no quotes":        swap(`"`, ""),
		"underscores":      swap("1000", "1_000"),
		"exponent":         swap("1000", "1e3"),
		"quoted number":    swap("1000", "'1000'"),
		"tagged":           swap("1000", "!!int 1000"),
		"fraction":         swap("1%", "0.01", "1/2s", "0.5/s"),
		"spaces":           swap("1%", "1 %", "1..5", "1 .. 5", "9000s", "2h 30 min", "1/2s", "1 per 2 s"),
		"hours":            swap("9000s", "2h30m"),
		"lone replica":     swap(`["no"]`, "no"),
		"CRLF":             swap("\n", "\r\n"),
		"CR":               swap("\n", "\r"),
		"no-break spaces":  swap(" ", "\u00a0"),
		"decomposed":       swap(`["São`, "[\"Sa\u0303o"),
		"byte-order mark":  "\uFEFF" + clean,
		"UTF-16":           utf16LE(clean),
		"document marks":   "%YAML 1.2\n---\n" + clean + "...\n",
		"comments":         "# S\xe3o\n" + swap("\n", "  # why\n"),
		"empty sections":   clean + "script:\nfaults:\nexpect: ~\ngossip: {scope: all}\n",
		"anchor and merge": swap(`- {replicas: ["no"]`, `- &s {replicas: ["no"]`, `["São Paulo"], rate: 1/2s, spend: 1..5`, `[*p], <<: *s`, `"1", `, `"1", &p `),
		"JSON": `{
	"initial": 1000, "replicas": ["no", 1, "S\u00e3o Paulo"], "duration":"9000s", "network": {"loss": 1e-2},
	"workload": [{"replicas": ["no"], "rate": "1\/2s", "spend": "1..5"}, {"replicas": ["São Paulo"], "rate": "1/2s", "spend": "1..5"}]
}`,
	} {
		t.Run(name, func(t *testing.T) { equal(t, withoutPositions(mustParse(t, text)), want) })
	}
}

func TestOneMistakeGivesOneMessage(t *testing.T) {
	const onLine = base + "network: {topology: line}\n"
	step := func(text string) string { return base + "script: [" + text + "]" }
	stream := func(text string) string { return base + "workload: [{" + text + "}]\nduration: 10s" }
	for text, want := range map[string]string{
		"initial: 1":                                             `1:1: replicas is missing`,
		"replicas: {a: 5}":                                       `1:1: initial is missing`,
		"initil: 5\nreplicas: {a: 5}":                            `1:1: unknown key "initil"; did you mean "initial"?`,
		"initial: 5\nreplica: [a]":                               `2:1: unknown key "replica"; did you mean "replicas"?`,
		"initial: 1,000\nreplicas: {a: 5}":                       `1:10: "1,000" may hold thousands or a fraction`,
		"initial: 1.000\nreplicas: 1":                            `1:10: "1.000" may hold thousands or a fraction`,
		"initial: 2.5\nreplicas: 1":                              `1:10: "2.5" is not a whole number`,
		"initial: 1e19\nreplicas: 1":                             `1:10: "1e19" is too large`,
		"initial: 9007199254740992\nreplicas: 1":                 `1:10: initial is 9007199254740992`,
		"initial: 9e15\nfloor: -9e15\nreplicas: 1":               `2:8: initial − floor is above the limit`,
		"initial: 1\nfloor: 2\nreplicas: 3":                      `1:10: initial is 1, below the floor of 2`,
		"initial: 9\nreplicas: {a: 5, b: 5}":                     `2:11: the budgets exceed initial − floor: they sum to 10, and only 9`,
		"initial: 9\nreplicas: {a: -1}":                          `2:15: budget is -1`,
		"initial: 9\nreplicas: [a, b, a]":                        `2:18: two replicas are named "a"`,
		"initial: 9\nreplicas: {a: 1, a: 2}":                     `2:18: "a" is given twice, first on line 2`,
		"initial: 9\nreplicas: [a, \"b\\n\"]":                    `2:15: the name "b\n" is not printable`,
		"initial: 9\nreplicas: [S\xe3o]":                         `2:12: …is not UTF-8 text; save the file as UTF-8`,
		"initial: 9\nreplicas: [a\u202eb]":                       `2:12: the name "a\u202eb" is not printable`,
		base + `network: {file: "\e[2J"}`:                        `3:17:  [2J: there is no such file`,
		"initial: 9\nreplicas: []":                               `2:11: there are 0 replicas`,
		"initial: 9\nreplicas: 1e12":                             `2:11: there are 1000000000000 replicas; use 1 to 100000`,
		"initial: 9\nreplicas: 2001\ngossip: {scope: neighbors}": `2:11: a mesh is limited to 2000 replicas…set network.topology`,
		"initial: 9\nreplicas: 2001\nnetwork: {topology: ring}":  `2:11: gossip.scope is all…set gossip: {scope: neighbours}`,
		base + "policy: {name: p, w: {a: {b: 1}}}":               `3:26: expected one value`,
		base + "policy: {name: p, w: {a: 1}, w.a: 2}":            `3:30: the setting "w.a" is given twice`,
		"initial: 9\nreplicas: a, b":                             `2:11: expected a count, a list or budgets`,
		"initial: 9\nreplicas:\n- a\n-\n- b":                     `4:1: expected one value, found nothing`,
		"version: 2\nnovelty: 1":                                 `1:10: the file is of version 2`,
		"```yaml\n" + base + "```":                               `1:1: not valid YAML: a code fence stands here; remove the fence`,
		"- a":                                                    `1:1: expected keys and values, found a list`,
		base + "---\n" + base:                                    `4:…a second document`,
		base + "network:\n\tloss: 1%":                            `4:1: not valid YAML: a tab stands here; indent with spaces`,
		base + "script: [\n":                                     `3:9: not valid YAML`,
		base + "name: *x":                                        `3:7: no anchor of this name`,
		base + "name: &x [*x]":                                   `3:11: no anchor of this name`,
		base + "name: !env NAME":                                 `3:7: this tag means nothing`,
		base + "timeout:":                                        `3:1: expected one value, found nothing`,
		base + "timeout: 2":                                      `3:10: "2" has no unit`,
		base + "timeout: 0s":                                     `3:10: timeout is 0s; use 1ns to 365d`,
		base + "duration: 60000d":                                `3:11: duration is 60000d`,
		base + "gossip: {scope: nearby}":                         `3:17: `,
		base + "policy: {every: 1s}":                             `3:9: name is missing`,
		base + "drain: maybe":                                    `3:8: "maybe" is neither true nor false`,
		base + "expect: {violation: right}":                      `3:21: unknown invariant "right"; did you mean "rights"?`,
		base + "network: {loss: 5}":                              `3:17: network.loss is 500%`,
		base + "network: {latency: 2h}":                          `3:20: latency is 2h`,
		base + "network: {topology: rng}":                        `3:21: unknown value "rng"; did you mean "ring"?`,
		base + "network: {topology: ring, file: x}":              `3:27: file cannot be given together with topology`,
		base + "network: {file: none.csv}":                       `3:17: none.csv: there is no such file; check the path, which is relative`,
		"initial: 1\nnetwork: {file: .}":                         `2:17: .: this is a folder`,

		base + "network: {links: [{between: [a, a]}]}":                                            `3:29: a link joins "a" to itself`,
		base + "network: {links: [{between: [a, b, c]}]}":                                         `3:29: a link is between two replicas`,
		base + "faults: {crashes: {every: 1s}}":                                                   `3:19: lasts is missing`,
		base + "faults: {crashes: {every: 1s, lasts: 5s..1s}}":                                    `3:38: faults.crashes.lasts runs backwards`,
		base + "faults: {clock_drifts: {every: 1s, up_to: 51%}}":                                  `3:43: faults.clock_drifts.up_to is 51%`,
		base + "workload: [{rate: 1/s, spend: 1}]":                                                `3:12: the stream has no time to run…set duration`,
		base + "duration: 1s\nscript: [{at: 2s, heal: true}]":                                     `4:15: 2s is after the duration of 1s; raise duration`,
		base + "duration: x\nworkload: [{rate: 1/s, spend: 1}]":                                   `3:11: "x" is not a duration`,
		onLine + "script: [{at: 0s, cut: a, to: c}]":                                              `4:31: no link joins "a" and "c"`,
		onLine + "script: [{at: 0s, drop: any, from: c, to: a}]":                                  `4:43: no link joins "c" and "a"`,
		base + "network: {file: x}\nscript: [{at: 0s, cut: a, to: c}]":                            `3:17: x: there is no such file`,
		step("{at: 0s, replica: a, grant: 1, to: c}") + "\nnetwork: {links: [{between: [a, b]}]}": `3:45: no path of links leads from "a" to "c"`,

		stream("rate: 50, spend: 1"):                    `3:19: "50" is not a rate`,
		stream("rate: 0/s, spend: 1"):                   `3:19: rate is 0/s`,
		stream("rate: 1/ns, spend: 1"):                  `3:19: rate is 1/ns; use at most 10000000/s`,
		stream("rate: 1/s"):                             `3:12: the stream has no amount`,
		stream("rate: 1/s, spend: 1, deposit: 1"):       `3:34: deposit cannot be given together with spend`,
		stream("rate: 1/s, spend: 1-5"):                 `3:31: "1-5" is neither one value nor a range`,
		stream("rate: 1/s, spend: 1...5"):               `3:31: "1...5" is neither one value nor a range`,
		stream("rate: 1/s, spend: 0..5"):                `3:31: spend is 0`,
		stream("rate: 1e6/s, spend: 9e15"):              `3:33: the units requested add up to more than the limit`,
		stream("rate: 1/s, spend: 1, from: 10s"):        `3:40: the stream starts at 10s and ends at 10s`,
		stream("rate: 1/s, spend: 1, replicas: [a, a]"): `3:44: "a" is named twice`,

		step("{at: 1s, replica: d, spend: 1}"):                  `3:28: unknown replica "d"; use one of a, b, c`,
		step("{at: 1s, replica: A, spend: 1}"):                  `3:28: unknown replica "A"; did you mean "a"?`,
		step("{at: 1s, replica: a, spend: 0}"):                  `3:38: spend is 0`,
		step("{at: 1s, replica: a, spend: -1}"):                 `3:38: spend is -1`,
		step("{at: 1s, replica: a, deposit: all}"):              `3:40: "all" is not a whole number`,
		step("{at: 1s, replica: a, deposit: 9007199254740900}"): `3:40: the initial value and the deposits add up`,
		step("{at: 1s, replica: a, spnd: 1}"):                   `3:31: unknown key "spnd"; did you mean "spend"?`,
		step("{at: 1s, replica: a}"):                            `3:10: the step does nothing`,
		step("{replica: a, spend: 1}"):                          `3:10: at is missing`,
		step("{at: -1s, heal: true}"):                           `3:15: at is -1s`,
		step("{at: 1s, heal: false}"):                           `3:25: heal is "false"`,
		step("{at: 1s, replica: a, grant: 1, to: a}"):           `3:45: "a" grants to itself`,
		step("{at: 1s, partition: [a, b]}"):                     `3:30: a partition is a list of groups`,
		step("{at: 1s, partition: [[a], [a]]}"):                 `3:30: "a" is named twice`,
		step("{at: 1s, partition: [[]]}"):                       `3:30: a group is empty`,
		step("{at: 1s, crash: a, traffic: gossip}"):             `3:38: traffic selects a send`,
		step("{at: 1s, delay: any, from: a, to: b}"):            `3:10: by is missing`,
		step("{at: 1s, replica: a, clock_drift: -60%}"):         `3:44: clock_drift is -60%`,
		step("&s {at: 1s, crash: d}, *s, *s"):                   `3:29: unknown replica "d"`,
	} {
		t.Run(want, func(t *testing.T) {
			_, err := Parse("f", []byte(text))
			refused(t, err, "f:"+want)
		})
	}
}

func TestAllMistakesComeAtOnceWithTheirLines(t *testing.T) {
	_, err := Parse("f.yaml", []byte(base+`script:
  - {at: 2s, replica: b, grant: 3, to: b}
  - {at: 1s, crash: d}
network: {latency: 20}
timout: 1s`))
	equal(t, err.Error(), `f.yaml:4:40: "b" grants to itself; name another replica
    4 |   - {at: 2s, replica: b, grant: 3, to: b}
f.yaml:5:21: unknown replica "d"; use one of a, b, c
    5 |   - {at: 1s, crash: d}
f.yaml:6:20: "20" has no unit; add one of ns, us, ms, s, m, h, d, w
    6 | network: {latency: 20}
f.yaml:7:1: unknown key "timout"; did you mean "timeout"?
    7 | timout: 1s`)
	first, _ := errors.AsType[*Error](err)
	equal(t, first.Position, Position{"f.yaml", 4, 40})
}

func TestMistakesAreCapped(t *testing.T) {
	_, err := Parse("f", []byte(base+"script:\n"+strings.Repeat("- {at: 1s, crash: d}\n", 100)))
	equal(t, len(mistakesOf(err)), maxErrors)
	equal(t, strings.HasSuffix(err.Error(), "\nmore mistakes follow these 20"), true)
}

func TestLimitsOnTheFile(t *testing.T) {
	laughs, keys := "l0: &l0 [a, a, a, a, a, a, a, a, a, a]\n", ""
	for i := range 12 {
		laughs += fmt.Sprintf("l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d, ", i), 10))
	}
	for i := range 5001 {
		keys += fmt.Sprintf("k%d: 1\n", i)
	}
	for _, c := range [][2]string{
		{strings.Repeat("#", maxScenarioBytes+1), "larger than the limit of 2 MiB"},
		{laughs, "aliases expand to more than the limit"},
		{strings.Repeat("[", 10_000), "nest deeper than the limit"},
		{strings.Repeat("- ", 10_000), "nest deeper than the limit"},
		{keys, "more than the limit of 5000 keys"},
		{strings.Repeat("k", 2000) + ": 1", "key is longer than the limit"},
		{strings.Repeat("-\n", 2000), "left empty"},
		{strings.Repeat("- at: # when\n", 2000), "left empty"},
		{strings.Repeat("- {at, b}\n", 2000), "left empty"},
		{strings.Repeat("- {at: }\n", 2000), "left empty"},
		{"initial: 1\nreplicas: [" + strings.Repeat("n", 201) + "]", "longer than the limit of 200 bytes"},
	} {
		_, err := Parse("f", []byte(c[0]))
		refused(t, err, "f:…"+c[1])
	}
}

func TestLongScriptsAreWithinTheLimits(t *testing.T) {
	for _, step := range []string{"- {at: 1s, partition: [[a, b], [c]]}\n", "-\n  at: 1s\n  partition:\n  - - a\n", "- &x\n  at: 1s\n  heal: true\n"} {
		equal(t, len(mustParse(t, base+"script:\n"+strings.Repeat(step, 1100)).Script), 1100)
	}
}

func TestLoadFindsDataBesideTheScenario(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "in/data/rtt.csv", ",a,b\na,,2\nb,4,\n")
	write(t, "in/s.yaml", `{initial: 1, network: {file: 'data\rtt.csv'}}`)
	s, err := Load("in/s.yaml")
	equal(t, err, nil)
	equal(t, s.Network.Links, []Link{{0, 1, ms, 2 * ms}})
	_, err = Load("s.yaml")
	refused(t, err, "s.yaml: there is no such file; check the path")
}

func TestLargestRing(t *testing.T) {
	const ring = `version: 1
name: ring
initial: 7
replicas: 100000
duration: 1s
gossip: {scope: neighbours}
network: {topology: ring}
workload:
  - {rate: 1/s, spend: 1}
script:
  - {at: 0s, cut: r0, to: r99999}
  - {at: 0s, replica: r0, grant: 1, to: r50000}
`
	s := mustParse(t, strings.Replace(ring, "neighbours", "neighbors", 1))
	equal(t, []int{len(s.Replicas), len(s.Network.Links), int(s.GossipScope)}, []int{maxReplicas, maxReplicas, int(NeighbourScope)})
	written, err := s.MarshalYAML()
	equal(t, err, nil)
	equal(t, string(written), ring)

	_, err = Parse("f", []byte(strings.Replace(ring, "workload:\n", "workload:\n"+strings.Repeat("  - {rate: 1/s, spend: 1}\n", 20), 1)))
	refused(t, err, "f:29:5: the replicas of all streams and files add up to more than the limit")
}
