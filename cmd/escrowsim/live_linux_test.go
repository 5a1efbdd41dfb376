package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/live"
)

// liveRun is one escrowsim live, with a temporary folder of its own.
type liveRun struct {
	*exec.Cmd
	t              *testing.T
	temp           string
	stdout, stderr strings.Builder
}

func startLive(t *testing.T, text string, flags ...string) *liveRun {
	t.Helper()
	r := &liveRun{Cmd: exec.Command("escrowsim", append([]string{"live", "s.yaml"}, flags...)...), t: t, temp: t.TempDir()}
	r.Dir, r.Env, r.Stdout, r.Stderr = t.TempDir(), append(os.Environ(), "TMPDIR="+r.temp), &r.stdout, &r.stderr
	if err := os.WriteFile(filepath.Join(r.Dir, "s.yaml"), []byte(strings.ReplaceAll(text, "\t", "")), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.Process.Kill(), r.Wait() })
	return r
}

func (r *liveRun) exits(code int, saying string) {
	r.t.Helper()
	if _ = r.Wait(); r.ProcessState.ExitCode() != code || !strings.Contains(r.stdout.String()+r.stderr.String(), saying) {
		r.t.Errorf("it ended with %s, and should have exited %d saying %q:\n%s%s", r.ProcessState, code, saying, &r.stderr, &r.stdout)
	}
}

// result allows for a busy machine, so a test must leave wide gaps between the steps that it relies on.
func (r *liveRun) result() (result live.Result) {
	r.t.Helper()
	_ = r.Wait()
	if err := json.Unmarshal([]byte(r.stdout.String()), &result); err != nil || result.Live.Stopped != "" || result.Live.Oversold > 0 {
		r.t.Fatalf("%v\n%s%s", err, &r.stderr, &r.stdout)
	}
	r.exits(map[bool]int{true: exitInconclusive}[result.Live.Busy], "")
	if r.leftOver() {
		r.t.Error("a process or a file is left")
	}
	return result
}

// servers returns the state, such as "S", of each process that was given a path in the run's folder.
func (r *liveRun) servers() map[int]string {
	states := map[int]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		words, _ := os.ReadFile(path + "/cmdline")
		stat, _ := os.ReadFile(path + "/stat")
		if _, state, ok := strings.Cut(string(stat), ") "); ok && strings.Contains(string(words), "--data\x00"+r.temp) {
			pid, _ := strconv.Atoi(filepath.Base(path))
			states[pid] = state[:1]
		}
	}
	return states
}

func (r *liveRun) leftOver() bool {
	files, _ := os.ReadDir(r.temp)
	return len(files)+len(r.servers()) > 0
}

func (r *liveRun) await(what string, holds func() bool) {
	r.t.Helper()
	for start := time.Now(); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			r.t.Fatalf("it never came to pass that %s", what)
		}
	}
}

// awaitPause returns the process that the scenario has paused, which shows that time 0 has passed.
func (r *liveRun) awaitPause() (paused int) {
	r.await("a server was paused", func() bool {
		for pid, state := range r.servers() {
			if state == "T" {
				paused = pid
			}
		}
		return paused != 0
	})
	return paused
}

const pausing = "initial: 2\nreplicas: [a, b]\nscript: [{at: 0s, pause: a}, {at: %s, replica: b, spend: 1}]"

func TestLive(t *testing.T) {
	t.Parallel()
	server := buildServer(t)
	use := "--server=" + server
	// All are started before any is waited for, as they mostly sleep.
	faults := startLive(t, `
		initial: 150
		replicas: ["us: <east>", eu, asia]
		timeout: 1s
		network: {latency: 100ms, jitter: 50ms}
		script:
		  - {at: 0s, replica: eu, spend: 60}
		  - {at: 0s, pause: asia}
		  - {at: 0s, replica: asia, spend: 1}
		  - {at: 1500ms, partition: [[eu]]}
		  - {at: 1500ms, resume: asia}
		  - {at: 1500ms, replica: eu, spend: 8}
		  - {at: 2500ms, crash: asia}
		  - {at: 2500ms, replica: asia, spend: 4}`, use, "--json")
	clients := startLive(t, `
		initial: 10
		replicas: {a: 0, b: 10}
		clients: {retries: 1, backoff: 10ms, failover: nearest}
		script: [{at: 0s, lose: a}, {at: 0s, replica: a, spend: 3}]
		drain: true`, use, "--json")
	holds := startLive(t, `
		initial: 1
		replicas: 1
		duration: 2s
		period: 1s
		policy: threshold
		workload: [{rate: 50/s, spend: 1, hold: {lasts: 10ms, released: 100%}}]`, use, "--json")
	restart := startLive(t, `
		initial: 2
		replicas: [a, b]
		timeout: 5s
		clients: {retries: 50, backoff: 100ms}
		script: [{at: 0s, partition: [[a]]}, {at: 0s, restart: a}, {at: 0s, replica: a, spend: 1}]`, use, "--json", "--peer-wait", "1s")

	if r := restart.result(); r.Live.Spends.Served.Units != 1 || r.Live.Answer.Max < 1000 || r.Simulated.Answer.Max > 10 {
		t.Errorf("after a restart that waits for a peer, clients saw %+v", r.Live)
	}
	if r := faults.result(); r.Live.Spends.Served.Units != 61 || r.Live.Spends.Refused.Unavailable.Units != 8 || r.Live.Spends.Refused.Down.Units != 4 ||
		r.Simulated.Spends.Served.Units != 61 || r.Live.Answer.P50 < 200 || r.Live.Answer.Max < 1000 {
		t.Errorf("through faults, clients saw %+v", r.Live)
	}
	if r := clients.result(); r.Live.Spends.Served != r.Simulated.Spends.Served || r.Live.Spends.Served.Units != 10 || r.Live.Attempts != 3 {
		t.Errorf("with failover and a drain, clients saw %+v", r.Live)
	}
	if r := holds.result(); r.Live.Spends.Served.Units <= 2 || r.Live.Released != r.Live.Spends.Served.Units {
		t.Errorf("with holds, clients saw %+v", r.Live)
	}

	t.Run("nothing outlives it", func(t *testing.T) {
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP) // or, under nohup, the child would inherit that it is ignored
		defer signal.Stop(hangups)
		for sent, code := range map[syscall.Signal]int{syscall.SIGINT: exitInconclusive, syscall.SIGHUP: exitInconclusive, syscall.SIGKILL: -1} {
			r := startLive(t, fmt.Sprintf(pausing, "1m"), use)
			r.awaitPause()
			_ = r.Process.Signal(sent)
			r.exits(code, "")
			r.await("all was gone after "+sent.String(), func() bool { return !r.leftOver() })
		}
	})
	t.Run("a busy machine", func(t *testing.T) {
		r := startLive(t, fmt.Sprintf(pausing, "1s"), use)
		r.awaitPause()
		_ = r.Process.Signal(syscall.SIGSTOP)
		time.Sleep(400 * time.Millisecond)
		_ = r.Process.Signal(syscall.SIGCONT)
		r.exits(exitInconclusive, "too busy to keep time")
	})
	t.Run("a server that dies", func(t *testing.T) {
		r := startLive(t, fmt.Sprintf(pausing, "1m"), use)
		_ = syscall.Kill(r.awaitPause(), syscall.SIGKILL)
		r.exits(exitInconclusive, "the server of a stopped by itself (signal: killed)")
	})
}

func TestLiveFailsAServerThatOversells(t *testing.T) {
	own, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	server := filepath.Join(t.TempDir(), "escrowd")
	if err := os.WriteFile(server, fmt.Appendf(nil, "#!/bin/sh\nGENEROUS_CLUSTER=$2 exec '%s' -test.run=TestGenerousServer\n", own), 0o700); err != nil {
		t.Fatal(err)
	}
	startLive(t, "initial: 7\nfloor: 2\nreplicas: [a]\nscript: [{at: 0s, replica: a, spend: 8}]", "--server", server).exits(exitFailed, "sold 3 units more than there were")
}

// TestGenerousServer is the server of the test above. It says yes to everything.
func TestGenerousServer(t *testing.T) {
	file, err := os.ReadFile(os.Getenv("GENEROUS_CLUSTER"))
	if err != nil {
		t.Skip("it is only a helper")
	}
	var value atomic.Int64
	t.Fatal(http.ListenAndServe(string(regexp.MustCompile(`"http": "(.*)"`).FindSubmatch(file)[1]), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Amount int64 }
		_ = json.NewDecoder(r.Body).Decode(&body)
		_, _ = fmt.Fprintf(w, `{"value": %d}`, value.Add(body.Amount))
	})))
}

func TestLiveRefuses(t *testing.T) {
	const small = "initial: 3\nreplicas: 3\nduration: 1s\n"
	startLive(t, small+"design: raft").exits(exitBadInput, "s.yaml:4:9: escrowd runs the design escrow, and not raft")
	startLive(t, small+"policy: nope").exits(exitBadInput, `s.yaml:4:9: unknown policy "nope"`)
	startLive(t, small, "--server", "./none").exits(exitBadInput, "--server: ")
	startLive(t, small, "--server", "false").exits(exitBadInput, "stopped by itself (exit status 1)")
	own, _ := exec.LookPath("escrowsim")
	t.Setenv("PATH", filepath.Dir(own))
	startLive(t, small).exits(exitBadInput, "go install ./cmd/...")
}
