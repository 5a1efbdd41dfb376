// Package releasetest builds the commands of the last release, for tests and benchmarks that run them beside today's.
package releasetest

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Commit is the last release.
const Commit = "efecc33"

// Build returns the path of a command, such as escrowd. It skips the test in a clone that lacks the commit.
func Build(t testing.TB, command string) string {
	t.Helper()
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("git", "-C", string(root[:len(root)-1]), "archive", "-o", archive, Commit).CombinedOutput(); err != nil {
		t.Skipf("needs the commit %s, which a shallow clone lacks: %v %s", Commit, err, out)
	}
	path := filepath.Join(t.TempDir(), command)
	for _, words := range [][]string{{"tar", "-xf", archive}, {"go", "build", "-o", path, "./cmd/" + command}} {
		step := exec.Command(words[0], words[1:]...)
		step.Dir = source
		if out, err := step.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", words, err, out)
		}
	}
	return path
}
