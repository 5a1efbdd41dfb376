package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/escrowsim/escrowsim/internal/output/atomicfile"
)

// mustHold checks a file, and that its folder has so many entries.
func mustHold(t *testing.T, path, want string, entries int) {
	t.Helper()
	if data, err := os.ReadFile(path); err != nil || string(data) != want {
		t.Errorf("the file holds %q, not %q: %v", data, want, err)
	}
	if found, _ := os.ReadDir(filepath.Dir(path)); len(found) != entries {
		t.Errorf("the folder holds %v", found)
	}
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out")
	if err := atomicfile.WriteBytes(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheOldFileStandsUntilTheNewIsWhole(t *testing.T) {
	path := fileWith(t, "old and long")
	err := atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "new")
		mustHold(t, path, "old and long", 2)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	mustHold(t, path, "new", 1)
}

func TestAFailureLeavesNothingBehind(t *testing.T) {
	path, failure := fileWith(t, "old"), errors.New("interrupted")
	for _, target := range []string{path, path + "2"} {
		err := atomicfile.Write(target, func(w io.Writer) error {
			_, err := io.WriteString(w, "half")
			return errors.Join(err, failure)
		})
		if !errors.Is(err, failure) {
			t.Errorf("got %v", err)
		}
		mustHold(t, path, "old", 1)
	}
}

func TestALinkStaysALink(t *testing.T) {
	path := fileWith(t, "old and long")
	if err := os.Symlink(path, path+".link"); err != nil {
		t.Skip(err)
	}
	if err := atomicfile.WriteBytes(path+".link", []byte("new")); err != nil {
		t.Fatal(err)
	}
	mustHold(t, path, "new", 2)
}

func TestErrorsNameTheUsersPathAndARemedy(t *testing.T) {
	for _, path := range []string{filepath.Join(t.TempDir(), "missing", "out"), t.TempDir()} {
		err := atomicfile.WriteBytes(path, nil)
		if err == nil || !strings.HasPrefix(err.Error(), path+": cannot be written: ") || !strings.Contains(err.Error(), "; name a file") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAFileKeepsItsPermissions(t *testing.T) {
	for _, mode := range []os.FileMode{0o600, 0o666, 0o755} {
		path := fileWith(t, "old")
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
		before, _ := os.Stat(path)
		if err := atomicfile.WriteBytes(path, []byte("new")); err != nil {
			t.Fatal(err)
		}
		if after, _ := os.Stat(path); after.Mode() != before.Mode() {
			t.Errorf("%v became %v", before.Mode(), after.Mode())
		}
	}
}

func TestAReadOnlyFileIsNotReplaced(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write any file")
	}
	path := fileWith(t, "old")
	if err := os.Chmod(path, 0o444); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{atomicfile.Probe(path), atomicfile.WriteBytes(path, []byte("new"))} {
		if !errors.Is(err, os.ErrPermission) {
			t.Errorf("got %v", err)
		}
	}
	mustHold(t, path, "old", 1)
}

func TestAProbeChangesNothing(t *testing.T) {
	path := fileWith(t, "old")
	for target, writable := range map[string]bool{path: true, path + "2": true, filepath.Dir(path): false, filepath.Join(path, "below"): false} {
		if err := atomicfile.Probe(target); (err == nil) != writable {
			t.Errorf("%s: %v", target, err)
		}
	}
	mustHold(t, path, "old", 1)
}
