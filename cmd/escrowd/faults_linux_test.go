package main

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func (s *site) meshAddress(name string) string {
	_, entry, _ := strings.Cut(s.read("cluster.yaml"), "name: "+name+",")
	return strings.Split(entry, `"`)[1]
}

func TestIdleConnectionsLeaveFilesForTheStoreAndRoomForOthers(t *testing.T) {
	const files, idle = 1024, 1100
	s := newSite(t, 2)
	us := s.serveAll("us", "eu")["us"]
	check(t, unix.Prlimit(us.Process.Pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: files, Max: files}, nil))
	for _, address := range []string{s.meshAddress("us"), fmt.Sprint("127.0.0.1:", s.httpPort)} {
		for range idle {
			conn, err := net.Dial("tcp", address)
			check(t, err)
			t.Cleanup(func() { _ = conn.Close() })
		}
	}
	s.expect("us", "GET /healthz", "", "200")
	s.expect("us", deposit, `{"amount": 5}`, "200")
	s.await("eu", spend, `{"amount": 5}`, "200 ")
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", us.Process.Pid))
	check(t, err)
	if len(open) > files-400 || strings.Contains(us.output.String(), "too many open files") {
		t.Errorf("%d files are open, and the log is:\n%s", len(open), &us.output)
	}
}

// The docs tell a supervisor not to restart after the codes 2 and 3.
func TestWhatMayPassDoesNotExitLikeAMistake(t *testing.T) {
	s := newSite(t, 1)
	us := s.serveAll("us")["us"]
	check(t, us.Process.Signal(syscall.SIGSEGV)) // Go ends as after a panic
	us.exits(-1, "goroutine ")
	if ended := us.ProcessState.Sys().(syscall.WaitStatus); ended.Signal() != syscall.SIGABRT {
		t.Errorf("a crash ended with %s", us.ProcessState)
	}

	const unknown = "no..such:7001" // which fails with no question to a name server
	for _, flag := range []string{"--listen-http", "--listen-mesh"} {
		s.exits(1, "no such host", "serve", "cluster.yaml", "--as", "us", "--data", "data/us", flag, unknown)
	}
	s.edit(s.meshAddress("us"), unknown)
	s.serve("us").exits(1, "no such host")
}

func TestAMemberThatMovesIsReachedByAPeerThatRunsOn(t *testing.T) {
	s := newSite(t, 2)
	all := s.serveAll("us", "eu")
	s.expect("us", deposit, `{"amount": 5}`, "200")
	all["eu"].kill()
	s.edit(s.meshAddress("eu"), fmt.Sprint("127.0.0.1:", freePorts(1)))
	s.serve("eu")
	s.await("eu", spend, `{"amount": 5}`, "200 ")
	all["us"].awaitLog("not at its listed address")
}
