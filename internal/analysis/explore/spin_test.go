//go:build linux

package explore

import (
	"encoding/json"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/testutil/sharedtest"
)

// cost is the least that any run of a program took.
type cost struct{ seconds, cpuSeconds, megabytes float64 }

func (c *cost) measure(b *testing.B, dir, program string, args ...string) []byte {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%s", program, err, output)
	}
	usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	c.seconds = min(c.seconds, time.Since(start).Seconds())
	c.cpuSeconds = min(c.cpuSeconds, time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Seconds())
	c.megabytes = min(c.megabytes, float64(usage.Maxrss)*1024/megabyte)
	return output
}

// BenchmarkBesideSPIN runs both on budgets 2,1,1 with grants up to 2, in turn and
// each as a process of its own. Generating and compiling SPIN's verifier is not timed.
func BenchmarkBesideSPIN(b *testing.B) {
	spec, dir := sharedtest.Path(b, "yardstick/escrow.pml"), b.TempDir()
	for _, program := range []string{"spin", "gcc"} {
		if _, err := exec.LookPath(program); err != nil {
			b.Skipf("needs %s: install Debian's package of that name", program)
		}
	}
	unmeasured := cost{math.Inf(1), math.Inf(1), math.Inf(1)}
	building, ours, spin := unmeasured, unmeasured, unmeasured
	building.measure(b, dir, "spin", "-o1", "-o2", "-o3", "-a", spec)
	building.measure(b, dir, "gcc", "-O2", "-DNOREDUCE", "-DSAFETY", "-DNOFAIR", "-o", "pan", "pan.c")
	building.measure(b, ".", "go", "build", "-o", dir, "../../../cmd/escrowsim")

	for b.Loop() {
		var result Result
		output := ours.measure(b, dir, filepath.Join(dir, "escrowsim"), "explore", "--budgets", "2,1,1", "--max-grant", "2", "--json")
		if err := json.Unmarshal(output, &result); err != nil {
			b.Fatal(err)
		}
		// SPIN counts the entry into the first state as a transition.
		report := spin.measure(b, dir, filepath.Join(dir, "pan"), "-w24")
		if figure(b, report, "states, stored") != result.States || figure(b, report, "transitions") != result.Transitions+1 {
			b.Fatalf("the searches differ:\n%s\n%s", output, report)
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, c := range map[string]cost{"explore": ours, "spin": spin} {
		b.ReportMetric(c.seconds, name+"-s")
		b.ReportMetric(c.cpuSeconds, name+"-cpu-s")
		b.ReportMetric(c.megabytes, name+"-MB")
	}
	b.ReportMetric(ours.seconds/spin.seconds, "×time")
	b.ReportMetric(ours.cpuSeconds/spin.cpuSeconds, "×cpu")
	b.ReportMetric(ours.megabytes/spin.megabytes, "×memory")
}

func figure(b *testing.B, report []byte, label string) int64 {
	match := regexp.MustCompile(`(?m)^ *(\d+) ` + label).FindSubmatch(report)
	if match == nil {
		b.Fatalf("SPIN did not report %s:\n%s", label, report)
	}
	value, err := strconv.ParseInt(string(match[1]), 10, 64)
	if err != nil {
		b.Fatal(err)
	}
	return value
}
