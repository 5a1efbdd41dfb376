//go:build unix

package sim_test

import (
	"encoding/json"
	"math"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// timeReferences returns the CPU nanoseconds per request of the yardstick's two simulators.
func timeReferences(b *testing.B, folder string) (plain, bare float64) {
	output, err := exec.Command("go", "run", "-C", folder, ".").Output()
	if err != nil {
		b.Fatal(err)
	}
	var times struct {
		Plain float64 `json:"plain_ns"`
		Bare  float64 `json:"bare_ns"`
	}
	if err := json.Unmarshal(output, &times); err != nil {
		b.Fatal(err)
	}
	return times.Plain, times.Bare
}

// BenchmarkYardstick compares CPU time per client request with that of two
// reference simulators, measured as they measure themselves: the fastest of five
// runs on one core. It takes turns with them, and keeps the fastest of each.
func BenchmarkYardstick(b *testing.B) {
	path := sharedtest.Path(b, "yardstick/scenario.yaml")
	sc, err := scenario.Load(path)
	if err != nil {
		b.Fatal(err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var own cost
	plain, bare := math.Inf(1), math.Inf(1)
	for b.Loop() {
		plainNow, bareNow := timeReferences(b, filepath.Dir(path))
		plain, bare = min(plain, plainNow), min(bare, bareNow)
		for range 5 {
			own.time(b, sc, nil)
		}
	}
	perRequest := own.cpu / own.requests
	b.ReportMetric(perRequest, "cpu-ns/request")
	b.ReportMetric(plain, "plain-ns/request")
	b.ReportMetric(bare, "bare-ns/request")
	b.ReportMetric(perRequest/plain, "×plain")
	b.ReportMetric(perRequest/bare, "×bare")
}
