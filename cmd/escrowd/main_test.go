package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/escrowsim/escrowsim/mesh"
)

// TestMain puts the test binary on PATH as escrowd, so under -race the servers are checked too.
func TestMain(m *testing.M) {
	_ = os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0") // a server that is killed would else never tell
	testscript.Main(m, map[string]func(){"escrowd": main})
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("it never came to pass that %s", what)
		}
	}
}

// freePorts returns the first of a run of ports, from below those that clients are given, and above those that the guide uses.
func freePorts(count int) int {
	for {
		first, free := 8100+rand.IntN(8000-count), 0
		for port := first; port < first+count; port++ {
			address := fmt.Sprint("127.0.0.1:", port)
			if tcp, err := net.Listen("tcp", address); err == nil {
				if udp, err := net.ListenPacket("udp", address); err == nil {
					free, _ = free+1, udp.Close()
				}
				_ = tcp.Close()
			}
		}
		if free == count {
			return first
		}
	}
}

// site is a folder in which escrowd init has run.
type site struct {
	t        testing.TB
	program  string // which later starts run
	dir      string
	httpPort int
	token    string // which requests carry
}

// namesOf returns those that escrowd init gives to so many members, in order of slot.
func namesOf(members int) []string {
	names := []string{"us", "eu", "asia"}
	for len(names) < members {
		names = append(names, fmt.Sprint("member-", len(names)+1))
	}
	return names[:members]
}

func (s *site) address(name string) string {
	return fmt.Sprint("127.0.0.1:", s.httpPort+slices.Index(namesOf(mesh.Slots), name))
}

const today = "escrowd"

func newSite(t *testing.T, members int) *site {
	t.Parallel()
	return newSiteOf(t, today, members)
}

func newSiteOf(t testing.TB, program string, members int) *site {
	first := freePorts(2 * members)
	s := &site{t: t, program: program, dir: t.TempDir(), httpPort: first + members}
	s.exits(0, "Start every member", "init", fmt.Sprint("--members=", members), fmt.Sprint("--mesh-port=", first), fmt.Sprint("--http-port=", s.httpPort))
	s.token = s.read("api.token")
	return s
}

func (s *site) read(name string) string {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	check(s.t, err)
	return strings.TrimSpace(string(data))
}

func (s *site) edit(old, replacement string) {
	s.write("cluster.yaml", strings.Replace(s.read("cluster.yaml"), old, replacement, 1))
}

func (s *site) write(name, text string) {
	check(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

// output is what a process has written so far.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is one escrowd.
type process struct {
	*exec.Cmd
	t      testing.TB
	output output
	ended  chan struct{}
}

func (s *site) start(args ...string) *process {
	if args[0] != "init" && args[0] != "load" && s.program == today {
		args = append(args, "--runtime-dir=run")
	}
	p := &process{Cmd: exec.Command(s.program, args...), t: s.t, ended: make(chan struct{})}
	p.Dir, p.Stdout, p.Stderr = s.dir, &p.output, &p.output
	check(s.t, p.Start())
	go func() { _ = p.Wait(); close(p.ended) }()
	s.t.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill()
	<-p.ended
}

func (p *process) exits(code int, saying string) {
	p.t.Helper()
	timer := time.AfterFunc(time.Minute, p.kill)
	defer timer.Stop()
	if <-p.ended; p.ProcessState.ExitCode() != code || !strings.Contains(p.output.String(), saying) {
		p.t.Fatalf("%v ended with %s, and should have exited %d saying %q:\n%s", p.Args, p.ProcessState, code, saying, &p.output)
	}
}

func (p *process) awaitLog(text string) {
	p.t.Helper()
	eventually(p.t, "the log says "+text, func() bool { return strings.Contains(p.output.String(), text) })
}

func (s *site) exits(code int, saying string, args ...string) {
	s.t.Helper()
	s.start(args...).exits(code, saying)
}

func (s *site) serve(name string, flags ...string) *process {
	return s.start(append([]string{"serve", "cluster.yaml", "--as", name, "--data", "data/" + name, "--log-level", "debug"}, flags...)...)
}

// serveAll returns once all serve.
func (s *site) serveAll(names ...string) map[string]*process {
	all := map[string]*process{}
	for _, name := range names {
		all[name] = s.serve(name)
	}
	for _, name := range names {
		s.await(name, "GET /healthz", "", "200")
	}
	return all
}

// ask returns the code and the body, as in `200 {"ok":true}`, or else the error.
func (s *site) ask(name, route, body string) string { return s.askUnder("", name, route, body) }

// askUnder sends an idempotency key, unless it is "".
func (s *site) askUnder(key, name, route, body string) string {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, "http://"+s.address(name)+path, strings.NewReader(body))
	check(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

func (s *site) expect(name, route, body, want string) {
	s.t.Helper()
	if got := s.ask(name, route, body); !strings.HasPrefix(got, want) {
		s.t.Fatalf("%s answered %s with %s, want %s", name, route, got, want)
	}
}

func (s *site) await(name, route, body, want string) {
	s.t.Helper()
	eventually(s.t, fmt.Sprintf("%s answered %s with %s", name, route, want), func() bool { return strings.Contains(s.ask(name, route, body), want) })
}
