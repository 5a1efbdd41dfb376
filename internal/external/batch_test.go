package external

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/designs"
	"github.com/escrowsim/escrowsim/internal/external/lockstep"
	"github.com/escrowsim/escrowsim/internal/testutil/simtest"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// refuser refuses every request, after it has shown it to a function, which may do more.
type refuser func(*node.Input, *node.Effects)

func (r refuser) Balance() int64 { return 0 }

func (r refuser) Step(in *node.Input, out *node.Effects) {
	if in.Kind == node.Requested {
		out.Answers = append(out.Answers, node.Answer{Op: in.Request.Op, Outcome: node.Refused})
		r(in, out)
	}
}

var latestConfig *node.Config // of any run

// flaw does a deed at a spend of 2, which only some seeds have. mixed says that a later run has begun in the process.
func flaw(deed func(mixed bool, out *node.Effects)) node.Design {
	return func(config *node.Config) (func() node.Node, error) {
		latestConfig = config
		return func() node.Node {
			return refuser(func(in *node.Input, out *node.Effects) {
				if in.Request.Amount == 2 {
					deed(latestConfig != config, out)
				}
			})
		}, nil
	}
}

func ifMixed(deed func(*node.Effects)) node.Design {
	return flaw(func(mixed bool, out *node.Effects) {
		if mixed {
			deed(out)
		}
	})
}

func exit(*node.Effects) {
	fmt.Fprintln(os.Stderr, "a clue")
	os.Exit(7)
}

func oversell(out *node.Effects) { out.Answers[0].Outcome = node.Served }

var flaws = map[string]node.Design{
	"exits":    flaw(func(_ bool, out *node.Effects) { exit(out) }),
	"babbles":  flaw(func(bool, *node.Effects) { fmt.Println("spending") }),
	"twice":    flaw(func(_ bool, out *node.Effects) { out.Answers = append(out.Answers, out.Answers...) }),
	"oversell": flaw(func(_ bool, out *node.Effects) { oversell(out) }),
	"hangs":    flaw(func(bool, *node.Effects) { time.Sleep(time.Hour) }),
	"large": flaw(func(_ bool, out *node.Effects) {
		out.Writes = append(out.Writes, node.Write{Data: make([]byte, maxLaneRecordBytes)})
		oversell(out)
	}),
	"mixed-exits":    ifMixed(exit),
	"mixed-oversell": ifMixed(oversell),
	"mixed-hangs":    ifMixed(func(*node.Effects) { time.Sleep(time.Hour) }),
}

// flawedSeeds are those that have a spend of 2. Neither is the first, which runs alone.
var flawedSeeds = map[uint64]bool{20: true, 23: true}

func sweepFlaw(t *testing.T, command, name string, timeout time.Duration, options sim.SweepOptions) (*Program, *sim.SweepResult, error) {
	t.Helper()
	p, err := Start(t.Context(), Options{Command: `"` + os.Args[0] + `" ` + command, Design: name, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	p.options.Timeout, p.idle[0].timeout = timeout, timeout
	const world = "initial: 0\nreplicas: [a]\nscript: [{at: 1s, replica: a, spend: 1}, {at: 2s, replica: a, spend: %d}]"
	worlds := map[bool]*scenario.Scenario{false: simtest.Parse(t, fmt.Sprintf(world, 1)), true: simtest.Parse(t, fmt.Sprintf(world, 2))}
	options.First, options.Seeds = 1, 60
	result, err := sim.Sweep(t.Context(), func(seed uint64) *scenario.Scenario { return worlds[flawedSeeds[seed]] }, p.Design, options)
	return p, result, err
}

func TestAFaultAmongManyRunsIsThatOfItsSeedAlone(t *testing.T) {
	for _, name := range []string{"exits", "babbles", "twice", "oversell", "large"} {
		_, want, err := sweepFlaw(t, "alone", name, time.Minute, sim.SweepOptions{Jobs: 1})
		if err != nil || want.Failed != 2 || want.Failures[0].Seed != 20 {
			t.Fatalf("%s gave %+v, %v", name, want, err)
		}
		for _, jobs := range []int{1, 3} {
			if _, got, err := sweepFlaw(t, "serve", name, time.Minute, sim.SweepOptions{Jobs: jobs}); !reflect.DeepEqual(got, want) {
				t.Errorf("%s with %d jobs gave %+v, %v\nand without the offer %+v", name, jobs, got, err, want)
			}
		}
		if _, got, err := sweepFlaw(t, "serve", name, time.Minute, sim.SweepOptions{Jobs: 3, FailFast: true}); err != nil || got.Seeds != 20 || got.Failed != 1 {
			t.Errorf("%s, failing fast, gave %+v, %v", name, got, err)
		}
	}
}

func TestALeakBetweenRunsIsNoResultOfASeed(t *testing.T) {
	for name, parts := range map[string][]string{
		"mixed-exits":    {"works when it is given one input at a time", "exited with status 7", "stderr: a clue"},
		"mixed-oversell": {"seed 20, ", `"amount":2`, `"outcome":"served"`, `"outcome":"refused"`},
	} {
		_, _, err := sweepFlaw(t, "serve", name, time.Minute, sim.SweepOptions{Jobs: 1})
		fault, _ := errors.AsType[*Fault](err)
		for _, part := range parts {
			if fault == nil || fault.Kind != Differed || !fault.Shared || !strings.Contains(fault.Error(), part) {
				t.Errorf("%s: no %q in: %v", name, part, err)
			}
		}
	}
}

func TestAHangAmongManyRuns(t *testing.T) {
	const timeout = 2 * time.Second
	t.Run("is blamed on its seed", func(t *testing.T) {
		t.Parallel()
		_, _, err := sweepFlaw(t, "serve", "hangs", timeout, sim.SweepOptions{Jobs: 1})
		if fault, _ := errors.AsType[*Fault](err); fault == nil || fault.Kind != Hung || fault.Seed != 20 || fault.Step != 2 {
			t.Error(err)
		}
	})
	t.Run("that no seed has alone only ends the sharing", func(t *testing.T) {
		t.Parallel()
		p, result, err := sweepFlaw(t, "serve", "mixed-hangs", timeout, sim.SweepOptions{Jobs: 1})
		if err != nil || result.Verdict != sim.Pass || result.Seeds != 60 || p.Overloaded() == nil {
			t.Error(result, err, p.Overloaded())
		}
	})
}

func TestASweepOfManyRunsAtOnceEqualsOneInProcess(t *testing.T) {
	catalogue := simtest.Parse(t, "initial: 4\nreplicas: 2\nduration: 3s\nperiod: 1s\nworkload: [{rate: 2/s, spend: 1..3}]")
	for _, c := range []struct {
		design string
		worlds sim.Worlds
	}{{"escrow", sim.Swarm}, {"add-deltas", sim.Swarm}, {"escrow", sim.Always(catalogue)}} {
		entry, _ := designs.Find(c.design)
		worlds := func(seed uint64) *scenario.Scenario {
			world := *c.worlds(seed)
			return entry.Enter(&world, seed)
		}
		options := sim.SweepOptions{First: 1, Seeds: 24, Jobs: 2, MaxEvents: 2000}
		want, _ := sim.Sweep(t.Context(), worlds, entry.Design, options)
		if got, err := sim.Sweep(t.Context(), worlds, start(t, "BINARY serve", c.design).Design, options); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v, %v\nand in this process %+v", c.design, got, err, want)
		}
	}
}

func TestAProgramMayReplyWhileItReadsALongLine(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is cat")
	}
	p, err := spawn(t.Context(), "cat", time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	defer p.stop()
	var line arrayLine
	input := []byte(`"` + strings.Repeat("x", 100_000) + `"`)
	for range lockstep.MaxRuns {
		line.add(input)
	}
	if replies, err := line.exchange(p); err != nil || !bytes.Equal(replies[lockstep.MaxRuns-1], input) {
		t.Error(err)
	}
}

// What the quick decoder takes must mean what it does to the standard one.
func FuzzParse(f *testing.F) {
	f.Add(`{"seq":1,"balance":2.0,"writes":[{"data":"Nw==","replace":true},{"data":""}],"accounts":[],"halted":"\u00e9\n"}`)
	f.Add(`{"seq":1,"sends":[{"to":1,"class":"gossip","message": null,"text":"é"}],"timers":[{"id":{"a": [1]},"after_ns":1}]}`)
	f.Add(`{"Seq":1,"answers":[{"op":1,"outcome":"served"}],"view":null,"claims":[],"pool":{"keepers":[0],"quorum":1}}`)
	f.Fuzz(func(t *testing.T, line string) {
		var got, want lockstep.Reply
		if line = strings.TrimPrefix(line, "\ufeff"); parse([]byte(line), 1, &got) != nil {
			return
		}
		if err := json.Unmarshal([]byte(line), &want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, and not %+v, %v", got, want, err)
		}
	})
}
