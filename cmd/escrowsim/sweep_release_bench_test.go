//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
	"time"
)

const releaseCommit = "5aaf3e8"

// smallScenario uses only keys that the release knows, and has borrowing, loss and crashes.
const smallScenario = `
initial: 300
replicas: 3
duration: 10s
network: {latency: 20ms, loss: 2%}
workload: [{rate: 4/s, spend: 1..3}]
faults: {crashes: {every: 5s, lasts: 100ms..1s}}
`

// build is an escrowsim, with what its sweeps have done and taken.
type build struct {
	folder        string
	seeds, events float64
	cpu           time.Duration
}

func buildFrom(b *testing.B, source string) string {
	folder := b.TempDir()
	compile := exec.CommandContext(b.Context(), "go", "build", "-trimpath", "-buildvcs=false", "-o", folder, "./cmd/escrowsim")
	compile.Dir = source
	if output, err := compile.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	if err := os.WriteFile(filepath.Join(folder, "small.yaml"), []byte(smallScenario), 0o600); err != nil {
		b.Fatal(err)
	}
	return folder
}

func releaseSource(b *testing.B, repo string) string {
	folder := b.TempDir()
	archive := filepath.Join(folder, "release.tar")
	if output, err := exec.CommandContext(b.Context(), "git", "-C", repo, "archive", "-o", archive, releaseCommit).CombinedOutput(); err != nil {
		b.Skipf("the commit %s is not at hand: %v: %s", releaseCommit, err, output)
	}
	if output, err := exec.CommandContext(b.Context(), "tar", "-xf", archive, "-C", folder).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return folder
}

// sweep returns the result of a sweep with one worker, which must pass.
func (e *build) sweep(b *testing.B, seeds int, args ...string) map[string]any {
	process := exec.CommandContext(b.Context(), "./escrowsim", append([]string{"sweep", "--json", "--jobs", "1", "--seeds", fmt.Sprint(seeds)}, args...)...)
	process.Dir = e.folder
	var result map[string]any
	output, err := process.Output()
	if err != nil || json.Unmarshal(output, &result) != nil {
		b.Fatalf("%v: %v: %s", process, err, output)
	}
	// These count the children that it waited for, which are all.
	e.cpu += process.ProcessState.UserTime() + process.ProcessState.SystemTime()
	e.seeds, e.events = e.seeds+float64(seeds), e.events+result["events"].(float64)
	return result
}

// BenchmarkSweepAgainstRelease compares this tree with the first release, for each second of CPU
// time. The two swarms draw different worlds, so there only the ratio of events means much.
func BenchmarkSweepAgainstRelease(b *testing.B) {
	repo := filepath.Join("..", "..")
	releaseFolder, todayFolder := buildFrom(b, releaseSource(b, repo)), buildFrom(b, repo)
	for _, c := range []struct {
		name     string
		seeds    int
		scenario []string
		exec     bool
	}{
		{"in-process", 5000, []string{"small.yaml"}, false},
		{"exec", 500, []string{"small.yaml"}, true},
		{"exec-swarm", 500, nil, true},
	} {
		b.Run(c.name, func(b *testing.B) {
			release, today := build{folder: releaseFolder}, build{folder: todayFolder}
			args := c.scenario
			if c.exec {
				args = append(args, "--exec", "./escrowsim node", "--exec-timeout", "1m")
			}
			var result map[string]any
			for b.Loop() {
				release.sweep(b, c.seeds, args...)
				result = today.sweep(b, c.seeds, args...)
			}
			if c.exec && !reflect.DeepEqual(result, (&build{folder: todayFolder}).sweep(b, c.seeds, c.scenario...)) {
				b.Error("--exec changed the result")
			}
			speedup := release.cpu.Seconds() / today.cpu.Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(speedup, "seeds/release's")
			b.ReportMetric(speedup*today.events/release.events, "events/release's")
			b.ReportMetric(today.seeds/today.cpu.Seconds(), "seeds/cpu-s")
			b.ReportMetric(today.events/today.cpu.Seconds(), "events/cpu-s")
			b.ReportMetric(release.events/release.cpu.Seconds(), "release's-events/cpu-s")
		})
	}
}
