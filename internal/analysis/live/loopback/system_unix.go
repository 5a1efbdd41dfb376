//go:build unix

package loopback

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// CanPause says that the system can freeze a process.
const CanPause = true

const errRefused, errReset = syscall.ECONNREFUSED, syscall.ECONNRESET

func pause(process *os.Process, paused bool) {
	signal := syscall.SIGCONT
	if paused {
		signal = syscall.SIGSTOP
	}
	_ = process.Signal(signal) // one that has ended is reported as failed
}

// tempDir makes a folder that a guard removes if this process dies first, which closes the
// guard's pipe. It waits a moment then, for the members to be killed.
func tempDir() (dir string, remove func() error, err error) {
	if dir, err = os.MkdirTemp("", "escrowsim-live-"); err != nil {
		return "", nil, err
	}
	guard := exec.Command("/bin/sh", "-c", `read _; sleep 1; rm -rf -- "$0"`, dir)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err = guard.StdinPipe(); err == nil {
		err = guard.Start()
	}
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	return dir, func() error {
		err := os.RemoveAll(dir)
		_, _ = guard.Process.Kill(), guard.Wait()
		return err
	}, nil
}
