package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/external"
)

func buildServer(t *testing.T) (path string) {
	path = filepath.Join(t.TempDir(), "escrowd")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "../escrowd").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return path
}

// needsForTheGuide skips the test unless its tools are there, and its ports are nobody else's.
func needsForTheGuide(t *testing.T) {
	for _, tool := range []string{"bash", "curl", "jq"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skipf("needs %s on PATH", tool)
		}
	}
	for _, port := range []int{7001, 7002, 7003, 8001, 8002, 8003} {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			t.Skipf("needs the ports that escrowd init chooses: %v", err)
		}
		_ = listener.Close()
	}
}

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```")

// TestTheGuide runs its blocks of sh in one shell. Each line of a block of text must be printed by the commands before it.
func TestTheGuide(t *testing.T) {
	t.Parallel()
	server := buildServer(t)
	needsForTheGuide(t)
	guide, err := os.ReadFile("../../docs/guide.md")
	if err != nil {
		t.Fatal(err)
	}
	const mark = "== the next block\n"
	blocks := fencedBlock.FindAllStringSubmatch(string(guide), -1)
	script := "set -euo pipefail\n"
	for _, block := range blocks {
		if block[1] == "sh" {
			script += "printf '" + mark + "'\n" + block[2]
		}
	}
	var stdout, stderr strings.Builder
	shell := exec.Command("bash", "-c", script+"wait\n")
	shell.Dir, shell.Stdout, shell.Stderr, shell.WaitDelay = t.TempDir(), &stdout, &stderr, time.Second
	shell.Env = append(os.Environ(), "PATH="+filepath.Dir(server)+":"+os.Getenv("PATH"), "no_proxy=127.0.0.1")
	kill, err := external.StartGroup(shell)
	if err != nil {
		t.Fatal(err)
	}
	defer kill()
	defer time.AfterFunc(3*time.Minute, kill).Stop()
	if err := shell.Wait(); err != nil {
		t.Fatalf("%v\n%s\n%s", err, &stdout, &stderr)
	}
	printed := strings.Split(stdout.String(), mark)
	for _, block := range blocks {
		if block[1] == "sh" {
			printed = printed[1:]
			continue
		}
		for line := range strings.Lines(block[2]) {
			if !strings.Contains(printed[0], line) {
				t.Errorf("the guide shows %q, but the commands printed:\n%s", line, printed[0])
			}
		}
	}
	if served := strings.Count(stdout.String(), `{"ok":true}`); served != 3 || !regexp.MustCompile(`\n  served +2 +2\n`).MatchString(stdout.String()) {
		t.Errorf("%d spends were served, or the simulated ones differ:\n%s", served, &stdout)
	}
}
