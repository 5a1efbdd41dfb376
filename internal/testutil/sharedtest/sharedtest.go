// Package sharedtest gives tests the reference data that is kept outside the repository.
package sharedtest

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// Path returns the absolute path of name under $ESCROWSIM_SHARED, and skips the
// test if that is not set.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("ESCROWSIM_SHARED")
	if dir == "" {
		t.Skipf("needs %s from the reference data: set ESCROWSIM_SHARED to its folder", name)
	}
	if !filepath.IsAbs(dir) {
		t.Fatalf("ESCROWSIM_SHARED is %q: tests run in many folders, so make it absolute", dir)
	}
	return filepath.Join(dir, name)
}

// Cases decodes a file of JSON lines, and fails the test if there is none.
func Cases[T any](t testing.TB, name string) []T {
	t.Helper()
	file, err := os.Open(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	var cases []T
	for decoder := json.NewDecoder(bufio.NewReader(file)); decoder.More(); {
		var next T
		if err := decoder.Decode(&next); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, next)
	}
	if len(cases) == 0 {
		t.Fatalf("%s holds no case", name)
	}
	return cases
}
