//go:build !unix

package main

// abortOnCrash does nothing where there is no SIGABRT.
func abortOnCrash() {}
