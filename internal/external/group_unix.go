//go:build unix

package external

import (
	"os/exec"
	"sync"
	"syscall"
)

// fitsAPipe is what can be written with nobody reading.
const fitsAPipe = 8 << 10

func shell(command string) *exec.Cmd { return exec.Command("/bin/sh", "-c", command) }

// StartGroup starts cmd in a process group of its own, and returns the function
// that kills the group. A guard in the group does the same when a pipe from this
// process closes, which it does however this process dies.
func StartGroup(cmd *exec.Cmd) (killAll func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	group := cmd.Process.Pid
	guard := shell("read _; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if _, err := guard.StdinPipe(); err == nil {
		_ = guard.Start() // it cannot join a group that has already ended
	}
	return sync.OnceFunc(func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = cmd.Process.Kill() // in case it has left the group
		_ = guard.Wait()
	}), nil
}
