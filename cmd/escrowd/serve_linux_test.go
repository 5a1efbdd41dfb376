package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	deposit = "POST /v1/counters/tickets/deposit"
	spend   = "POST /v1/counters/tickets/spend"
	status  = "GET /v1/counters/tickets"
)

func TestThreeMembersFromInitToRemoval(t *testing.T) {
	s := newSite(t, 3)
	for _, secret := range []string{"mesh.key", "api.token"} {
		if info, err := os.Stat(filepath.Join(s.dir, secret)); err != nil || info.Mode() != 0o600 {
			t.Errorf("%s: %v, %v; want mode 0600", secret, info, err)
		}
	}
	all := s.serveAll("us", "eu", "asia")
	s.expect("us", deposit, `{"amount": 100}`, "200")
	s.await("eu", status, "", `"value":100`)
	s.expect("eu", spend, `{"amount": 3}`, "200")
	s.expect("asia", spend, `{"amount": 98}`, `409 {"reason":"sold_out"`)

	s.expect("eu", "DELETE /v1/members/us", "", `409 {"reason":"not_draining"`)
	s.expect("us", "POST /v1/drain", "", "200")
	s.expect("us", deposit, `{"amount": 1}`, "503")
	s.expect("us", "GET /healthz", "", "503")
	s.expect("us", "GET /v1/members", "", `200 {"name":"us","state":"drained","peers":[{"name":"eu","slot":1,`)
	s.expect("eu", "GET /v1/members", "", `200 {"name":"eu","state":"serving","peers":[{"name":"us","slot":0,"draining":true,"drained":true`)
	s.expect("eu", "DELETE /v1/members/us", "", "200")
	all["us"].exits(3, "removed")
	s.await("asia", spend, `{"amount": 97}`, "200 ")
	s.expect("eu", spend, `{"amount": 1}`, "409")

	for _, name := range []string{"eu", "asia"} {
		check(t, all[name].Process.Signal(syscall.SIGTERM))
		all[name].exits(0, "msg=stopped")
	}
	for name, p := range all {
		if log := p.output.String(); strings.Contains(log, s.read("mesh.key")) || strings.Contains(log, s.read("api.token")) {
			t.Errorf("%s has logged a secret", name)
		}
	}
}

func TestADrainedMemberSendsAwayOnlyKeysThatItHasNotServed(t *testing.T) {
	s := newSite(t, 2)
	s.edit("timeout: 2s", "timeout: 200ms\npeer_wait: forever")
	const elsewhere = `503 {"reason":"unavailable","detail":"this member takes no more; go to another","draining":true}`
	expect := func(key, want string) {
		t.Helper()
		if got := s.askUnder(key, "us", deposit, `{"amount": 5}`); !strings.HasPrefix(got, want) {
			t.Fatalf("the key %s got %s, want %s", key, got, want)
		}
	}
	all := s.serveAll("us", "eu")
	expect("served", "200")
	s.expect("us", "POST /v1/drain", "", "200")
	expect("served", "200")
	expect("new", elsewhere)

	all["us"].kill()
	all["eu"].kill()
	s.serve("us")
	s.await("us", "GET /healthz", "", "checking")
	expect("served", "200")
	expect("new", `503 {"reason":"unavailable","detail":"the member waits for eu`)
	s.serve("eu")
	s.await("us", "GET /healthz", "", "drain")
	expect("served", "200")
	expect("new", elsewhere)
}

func TestSIGTERMAnswersASpendThatWaits(t *testing.T) {
	s := newSite(t, 2)
	s.edit("timeout: 2s", "timeout: 1h\ndisk: {sync: 10m} # so a peer may be silent for long")
	all := s.serveAll("us", "eu")
	s.expect("eu", deposit, `{"amount": 5}`, "200")
	s.await("us", status, "", `"value":5`)
	all["eu"].kill()
	answer := make(chan string)
	go func() { answer <- s.ask("us", spend, `{"amount": 5}`) }()
	s.await("us", "GET /metrics", "", "escrowd_requests_waiting 1")
	check(t, all["us"].Process.Signal(syscall.SIGTERM))
	s.await("us", "GET /healthz", "", "refused")
	check(t, all["us"].Process.Signal(syscall.SIGTERM)) // which must not cut the stop short
	if got := <-answer; !strings.HasPrefix(got, `503 {"reason":"unavailable","detail":"the member has stopped"`) {
		t.Errorf("the spend got %s", got)
	}
	all["us"].exits(0, "msg=stopped")
}

func TestAFailedWriteEndsTheProcessAndLosesNoAnswer(t *testing.T) {
	s := newSite(t, 1)
	us := s.serveAll("us")["us"]
	s.expect("us", deposit, `{"amount": 100}`, "200")
	s.expect("us", spend, `{"amount": 1}`, "200")
	check(t, unix.Prlimit(us.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil))
	s.expect("us", spend, `{"amount": 10}`, `504 {"reason":"unknown"`)
	us.exits(1, "file too large")
	s.serveAll("us")
	s.expect("us", status, "", `200 {"value":99,"local":99}`)
}

func TestARestoredFolderHaltsUntilThatIsDeclared(t *testing.T) {
	s := newSite(t, 2)
	s.edit("policy: diffuse", "peer_wait: forever")
	all := s.serveAll("us", "eu")
	s.expect("us", deposit, `{"amount": 10}`, "200")
	all["us"].kill()
	folder, backup := filepath.Join(s.dir, "data", "us"), filepath.Join(s.dir, "backup")
	check(t, os.CopyFS(backup, os.DirFS(folder)))
	us := s.serveAll("us")["us"]
	s.expect("us", spend, `{"amount": 10}`, "200")
	s.await("eu", status, "", `"value":0`)
	s.exits(2, "data/us", "declare-restored", "data/us") // it is in use
	us.kill()
	check(t, os.RemoveAll(folder))
	check(t, os.Rename(backup, folder))

	s.serve("us").exits(3, "declare-restored")
	s.exits(0, "join anew", "declare-restored", "data/us")
	s.serveAll("us")
	s.expect("us", spend, `{"amount": 1}`, "409")
}

func TestServeRefuses(t *testing.T) {
	s := newSite(t, 2)
	token := s.read("api.token")
	s.exits(2, "cluster.yaml exists", "init")
	if s.read("api.token") != token {
		t.Error("init has replaced a secret")
	}
	s.exits(2, "needs --as NAME and --data DIR", "serve", "cluster.yaml")
	s.exits(2, `did you mean "us"?`, "serve", "cluster.yaml", "--as", "uss", "--data", "d")
	s.exits(2, "escrowd init writes", "serve", "none.yaml", "--as", "us", "--data", "d")
	for _, flag := range []string{"--listen-mesh", "--listen-http"} {
		s.exits(2, flag+`" flag: "7301" is not a host and a port`, "serve", "cluster.yaml", "--as", "us", "--data", "d", flag, "7301")
	}

	us := s.serve("us")
	s.await("us", "GET /healthz", "", `503 {"reason":"unavailable","detail":"the member is joining"}`)
	s.serve("us").exits(1, "address already in use")
	s.exits(1, "stop the other process", "serve", "cluster.yaml", "--as", "eu", "--data", "data/us")
	check(t, us.Process.Signal(syscall.SIGINT))
	us.exits(0, "msg=stopped")
	s.exits(3, "check --as", "serve", "cluster.yaml", "--as", "eu", "--data", "data/us")

	s.edit("token_file", "# token_file")
	s.exits(2, "token_file is missing", "serve", "cluster.yaml", "--as", "us", "--data", "d", "--listen-http", fmt.Sprint(":", s.httpPort))
}
