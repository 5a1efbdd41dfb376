//go:build unix

package main

import (
	"os"
	"runtime/debug"
	"syscall"
)

// abortOnCrash makes a panic end the process by SIGABRT. Go would exit 2, which tells a supervisor
// that a restart cannot help. A core file would hold the secrets, so there is none unless it is asked for.
func abortOnCrash() {
	if os.Getenv("GOTRACEBACK") != "crash" {
		_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // lowering it never fails
	}
	debug.SetTraceback("crash")
}
