package external

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// runBoth demands the same result, digest included, of a design and of a program.
func runBoth(t *testing.T, world *scenario.Scenario, inside node.Design, outside *Program, seed uint64) *sim.Result {
	t.Helper()
	want, got := simtest.Record(t, world, inside, seed).Result, simtest.Record(t, world, outside.Design, seed).Result
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("seed %d gave %s %v %+v\nand in this process %s %v %+v", seed, got.Digest, got.Violations, got.Spends, want.Digest, want.Violations, want.Spends)
	}
	return got
}

func TestEveryDesignGivesTheSameResultInAnotherProcess(t *testing.T) {
	for _, entry := range designs.All() {
		t.Run(entry.Name, func(t *testing.T) {
			p, seeds := start(t, "BINARY serve", entry.Name), uint64(2)
			if entry.Name == "escrow" {
				seeds = 12
			}
			// Past the least number of seeds, go on until one has sent a message.
			for seed, messages := uint64(1), int64(0); seed <= seeds || messages == 0; seed++ {
				world := entry.Enter(sim.SwarmFor(entry.Design)(seed), seed)
				needsMesh := entry.Name == designs.Server // which a program has no way to say
				if !needsMesh && !reflect.DeepEqual(world, entry.Enter(sim.SwarmFor(p.Design)(seed), seed)) {
					t.Fatalf("seed %d draws another world for the program", seed)
				}
				messages += runBoth(t, world, entry.Design, p, seed).Messages
			}
			if len(p.all) != 2 {
				t.Errorf("it took %d processes, and not one for the runs and one for their repeats", len(p.all))
			}
		})
	}
}

func TestTimesBeyondADoubleArriveExactly(t *testing.T) {
	escrow, _ := designs.Find("escrow")
	world := simtest.Parse(t, `
		initial: 10
		replicas: {a: 0, b: 10}
		network: {latency: 1000001ns}
		script: [{at: 400d, replica: a, spend: 3, expect: served}]`)
	if result := runBoth(t, world, escrow.Design, start(t, "BINARY serve", "escrow"), 1); result.Verdict != sim.Pass {
		t.Error(result.Violations, result.Unmet)
	}
}

func TestTheRepeatNoticesWhatANodeCannotKnow(t *testing.T) {
	world := simtest.Parse(t, "initial: 0\nreplicas: 2\nscript: [{at: 1s, crash: r1, lasts: 1s}]")
	for name := range leaks {
		_, err := sim.Run(t.Context(), world, start(t, "BINARY serve", name).Design, sim.Options{Seed: 7})
		var fault *Fault
		if differed := errors.As(err, &fault) && fault.Kind == Differed && fault.Seed == 7; differed != (name != "nothing") {
			t.Errorf("a leak from %s gave %v", name, err)
		}
	}
}

func TestTheRepeatOverlooksTheOrderOfKeysAlone(t *testing.T) {
	const reply = `{"seq":9007199254740993,"sends":[{"a":1,"b":2},3]}`
	for other, same := range map[string]bool{
		`{"sends":[{"b":2, "a":1},3],"seq":9007199254740993}`: true,
		`{"seq":9007199254740993,"sends":[3,{"a":1,"b":2}]}`:  false,
		`{"seq":9007199254740992,"sends":[{"a":1,"b":2},3]}`:  false,
	} {
		if sameJSON([]byte(reply), []byte(other)) != same {
			t.Errorf("%s: same should be %v", other, same)
		}
	}
}

func TestABadReplyBreaksTheContractAndSaysWhy(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is a POSIX shell script")
	}
	world := simtest.Parse(t, "initial: 2\nreplicas: [a, b]\nscript: [{at: 1s, replica: a, spend: 1}]")
	const ok = `{"seq":4,"balance":1,`
	for reply, want := range map[string]string{
		``:                            "an empty line",
		`spending 1`:                  "not a JSON object",
		`[4]`:                         "not a JSON object",
		`{"seq":4,"balance":1}}`:      "not a JSON object",
		`{"seq":4,`:                   "not a JSON object",
		`{"balance":1}`:               `left "seq" out`,
		`{"seq":3,"balance":1}`:       "replied twice",
		`{"seq":9,"balance":1}`:       `"seq":9`,
		`{"seq":4}`:                   `left "balance" out`,
		`{"seq":4,"balance":"1"}`:     `"1" is not a whole number`,
		`{"seq":4,"error":"no disk"}`: "failed: no disk",

		ok + `"send":[]}`:  `unknown field "send"`,
		ok + `"sends":{}}`: `object in "sends", where an array belongs`,
		ok + `"sends":[{"class":"gossip","message":1}]}`:           `without both "to" and "message"`,
		ok + `"sends":[{"to":1,"message":1}]}`:                     `of class ""`,
		ok + `"sends":[{"to":0,"class":"gossip","message":null}]}`: "replica 0, to which it has no link",
		ok + `"sends":[{"to":-9,"class":"gossip","message":0}]}`:   "replica -9, to which it has no link",
		ok + `"writes":[{"data":"a b"}]}`:                          "not base64",
		ok + `"writes":[{"data":7}]}`:                              "where base64 belongs",
		ok + `"writes":[{}]}`:                                      `left "data" out`,
		ok + `"timers":[{"id":1}]}`:                                `"after_ns"`,
		ok + `"answers":[{"op":1,"outcome":"ok"}]}`:                `outcome "ok"`,
		ok + `"answers":[{"outcome":"served"}]}`:                   `left "op" out`,
		ok + `"answers":[{"op":2,"outcome":"served"}]}`:            "answered request 2",
		ok + `"accounts":[{"peer":1},{"peer":0},{"peer":1}]}`:      "two accounts for identity 1",
		ok + `"accounts":[{"sent":1}]}`:                            `left "peer" out`,
	} {
		t.Setenv("REPLY_TO_REQUEST", reply)
		p := start(t, `read _; echo '{"seq":0,"version":1,"design":"x","reports":["accounts"]}'; read _; echo '{"seq":1}'
			read _; echo '{"seq":2,"balance":1}'; read _; echo '{"seq":3,"balance":1.0,"sends":null}'
			read _; printf 'a \033[2Jclue\n' >&2; printf '%s\r\n' "$REPLY_TO_REQUEST"; read _`, "x")
		run := simtest.Record(t, world, p.Design, 1)
		if !run.Broke(sim.Contract) {
			t.Fatalf("%s gave %v", reply, run.Violations)
		}
		for _, part := range []string{"the program, as a, ", want, `input:  {"seq":4,"kind":"request"`, "stderr: a \ufffd[2Jclue"} {
			if detail := run.Violations[0].Detail; !strings.Contains(detail, part) {
				t.Errorf("%s: no %q in: %s", reply, part, detail)
			}
		}
	}
}

func TestAReplyThatIsNoStepLosesNothingInSilence(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is a POSIX shell script")
	}
	const script = `while read -r line; do case $line in
		*'"hello"'*) rest='"version":1,"design":"x","reports":["view"]' ;;
		*'"cluster"'*) rest=$TO_CLUSTER ;;
		*'"view"'*) rest=$TO_VIEW ;;
		*) rest='"balance":0' ;;
		esac; echo "${line%%,*},$rest}"; done`
	const none, timer = `"timers":[]`, `"timers":[{"id":0,"after_ns":1}]`
	world := simtest.Parse(t, "initial: 0\nreplicas: [a]\nduration: 1s")
	for _, c := range []struct{ cluster, view, want string }{
		{none, `"view":[],` + none, ""},
		{timer, `"view":[]`, "cannot have any"},
		{none, `"view":[],` + timer, "cannot have any"},
		{none, `"view":[],"error":"no table"`, "failed: no table"},
		{none, none, `left "view" out`},
		{none, `"view":[{"identity":0}]`, `lacks "identity" or "balance"`},
	} {
		t.Setenv("TO_CLUSTER", c.cluster)
		t.Setenv("TO_VIEW", c.view)
		run := simtest.Record(t, world, start(t, script, "x").Design, 1)
		if run.Broke(sim.Contract) != (c.want != "") || !strings.Contains(fmt.Sprint(run.Violations), c.want) {
			t.Errorf("%+v gave %v", c, run.Violations)
		}
	}
}

func TestTheExchangeInTheManualIsWhatHappens(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is a POSIX shell script")
	}
	page, err := os.ReadFile("../../docs/node-protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	script := `printf '\357\273\277';` // a byte order mark does no harm
	for _, pair := range regexp.MustCompile(`(?m)^> (.*)\n  (.*)$`).FindAllSubmatch(page, -1) {
		script += fmt.Sprintf(`read -r line; [ "$line" = '%s' ] || exit; echo '%s';`, pair[1], pair[2])
	}
	simtest.Pass(t, start(t, script, "escrow").Design, "initial: 10\nreplicas: [a]\nscript: [{at: 1s, replica: a, spend: 3, expect: served}]")
}

// BenchmarkSeed compares a seed of the swarm in another process with one in this.
func BenchmarkSeed(b *testing.B) {
	escrow, _ := designs.Find("escrow")
	outside := escrow
	outside.Design = start(b, "BINARY serve", "escrow").Design
	for name, entry := range map[string]designs.Entry{"inside": escrow, "outside": outside} {
		b.Run(name, func(b *testing.B) {
			var seed uint64
			var events int64
			for ; b.Loop(); seed = (seed + 1) % 100 {
				result, err := sim.Run(b.Context(), entry.Enter(sim.Swarm(seed), seed), entry.Design, sim.Options{Seed: seed})
				if err != nil {
					b.Fatal(err)
				}
				events += result.Events
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(events), "ns/event")
		})
	}
}
