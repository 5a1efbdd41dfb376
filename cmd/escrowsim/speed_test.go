package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/testutil/releasetest"
	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
)

// errand is a command that users wait for. In its line, a scenario is named by its folder: shared/ is
// the reference data, docs/ needs that too, scenarios/ is shipped, and made/ is made up here.
type errand struct {
	name, line string
	// turns is how many each build takes in a round, of which the quickest counts.
	turns int
}

// Only the first input of each command is one to profile with. The others show whether a gain is general.
var errands = []errand{
	{"run/yardstick", "run shared/yardstick/scenario.yaml", 5},
	{"run/hot-region", "run shared/cases/hot-region.yaml --policy diffuse", 5},
	{"run/raft", "run shared/cases/sell-out.yaml --design raft", 5},
	{"run/retail-year", "run docs/retail-year.yaml", 5},
	{"trace/yardstick", "run shared/yardstick/scenario.yaml --trace trace.jsonl", 1},
	{"trace/region-lost", "run shared/cases/region-lost.yaml --design lease --trace trace.jsonl", 3},
	{"report/hot-region", "report shared/cases/hot-region.yaml", 1},
	{"report/flash-sale", "report scenarios/flash-sale.yaml", 1},
	{"report/near-and-far", "report shared/cases/near-and-far.yaml", 1},
	{"catalogue/retail-day", "report docs/retail-day.yaml", 1},
	{"catalogue/skewed", "report made/skewed.yaml", 1},
	{"catalogue/shipped", "report scenarios/catalogue.yaml", 1},
	{"tune/flash-sale", "tune scenarios/flash-sale.yaml", 1},
	{"tune/sell-out", "tune shared/cases/sell-out.yaml", 1},
	{"sweep/swarm", "sweep --seeds 5000", 3},
	{"sweep/flash-sale", "sweep scenarios/flash-sale.yaml --seeds 100", 3},
	{"sweep/lease", "sweep --design lease --seeds 2000", 3},
}

// BenchmarkCommands has this build and the last release take turns, and compares their CPU time.
// Sweeps are compared by the event, since the builds draw different worlds.
func BenchmarkCommands(b *testing.B) {
	release, current := releasetest.Build(b, "escrowsim"), build(b, ".")
	for _, e := range errands {
		b.Run(e.name, func(b *testing.B) {
			folder := b.TempDir()
			args := strings.Fields(e.line + " --json")
			args[1] = locate(b, args[1], folder)
			var ours, theirs quickest
			for b.Loop() {
				for range e.turns {
					ours.take(b, folder, current, args)
					theirs.take(b, folder, release, args)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.seconds, "cpu-s")
			b.ReportMetric(theirs.seconds, "release-cpu-s")
			speedup := theirs.seconds / ours.seconds
			if args[0] == "sweep" {
				b.ReportMetric(ours.Events/ours.seconds, "events/cpu-s")
				speedup *= ours.Events / theirs.Events
			}
			b.ReportMetric(speedup, "speedup")
			if e.name == "run/yardstick" {
				compareWithReferences(b, filepath.Dir(args[1]), ours.seconds*1e9/ours.Spends.Requested.Count)
			}
		})
	}
}

// quickest is the least CPU time of some turns, with what they printed of the work done.
type quickest struct {
	seconds float64
	Events  float64
	Spends  struct{ Requested struct{ Count float64 } }
}

func (q *quickest) take(b *testing.B, folder, program string, args []string) {
	command := exec.CommandContext(b.Context(), program, args...)
	command.Dir = folder
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil && command.ProcessState.ExitCode() != exitFailed { // a command that fails a check has still done its work
		b.Fatalf("%v: %v\n%s", command, err, &complaints)
	}
	if err := json.Unmarshal(output, q); err != nil {
		b.Fatalf("%v: %v", command, err)
	}
	seconds := (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
	if q.seconds == 0 || seconds < q.seconds {
		q.seconds = seconds
	}
}

// compareWithReferences runs the yardstick's own two simulators, each of which keeps its quickest of five turns.
func compareWithReferences(b *testing.B, folder string, nanosPerRequest float64) {
	references := build(b, folder)
	plain, bare := math.Inf(1), math.Inf(1)
	for range b.N {
		var nanos struct {
			Plain float64 `json:"plain_ns"`
			Bare  float64 `json:"bare_ns"`
		}
		output, err := exec.CommandContext(b.Context(), references).Output()
		if err == nil {
			err = json.Unmarshal(output, &nanos)
		}
		if err != nil {
			b.Fatal(err)
		}
		plain = min(plain, nanos.Plain)
		bare = min(bare, nanos.Bare)
	}
	b.ReportMetric(nanosPerRequest, "cpu-ns/request")
	b.ReportMetric(plain/nanosPerRequest, "speedup-over-plain")
	b.ReportMetric(bare/nanosPerRequest, "speedup-over-bare")
}

func build(b *testing.B, folder string) (program string) {
	program = filepath.Join(b.TempDir(), "program")
	if output, err := exec.Command("go", "build", "-C", folder, "-o", program).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return program
}

// locate returns the path of a scenario, and any other word as it is. It may write files in the folder.
func locate(b *testing.B, word, folder string) string {
	repo, err := filepath.Abs(filepath.Join("..", ".."))
	if err != nil {
		b.Fatal(err)
	}
	switch place, name, _ := strings.Cut(word, "/"); place {
	case "shared":
		return sharedtest.Path(b, name)
	case "scenarios":
		return filepath.Join(repo, word)
	case "docs": // it must lie beside its data
		text, err := os.ReadFile(filepath.Join(repo, word))
		if err == nil {
			err = os.CopyFS(folder, os.DirFS(sharedtest.Path(b, "data")))
		}
		if err != nil {
			b.Fatal(err)
		}
		return save(b, folder, name, string(text))
	case "made":
		save(b, folder, "orders.csv", skewedOrders())
		return save(b, folder, name, skewedCatalogue)
	}
	return word
}

func save(b *testing.B, folder, name, text string) (path string) {
	path = filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

const skewedCatalogue = `
initial: 60
replicas: [r0, r1, r2]
network: {latency: 30ms, jitter: 5ms, loss: 0.1%}
clients: {retries: 2, failover: nearest}
workload: [{file: orders.csv, times: seconds, columns: {time: time, amount: units, replica: region, counter: product}}]
faults: {partitions: {every: 2h, lasts: 1m..5m}, crashes: {every: 90m, lasts: 5s..3m}}
`

// skewedOrders spreads 4,000 orders over eleven hours, and over 500 products by Zipf's law.
func skewedOrders() string {
	draws := rand.New(rand.NewPCG(1, 1))
	products := rand.NewZipf(draws, 1.1, 1, 499)
	var rows strings.Builder
	rows.WriteString("time,units,region,product\n")
	for i := range 4000 {
		fmt.Fprintf(&rows, "%d,%d,r%d,p%d\n", 10*i, 1+draws.IntN(3), draws.IntN(3), products.Uint64())
	}
	return rows.String()
}
