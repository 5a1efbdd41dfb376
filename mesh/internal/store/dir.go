package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"
)

// makeDir makes a folder and those above it, so that they outlast a power cut.
func makeDir(files vfs.FS, dir string) error {
	if _, err := files.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := files.PathDir(dir)
	if err := makeDir(files, parent); err != nil {
		return err
	}
	if err := files.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncDir(files, parent)
}

// lockFile uses flock(2) on the real file system. Pebble's lock belongs to the process, so it lets
// the same process in again by another path, and ends when that closes the file, as a backup does.
func lockFile(files vfs.FS, path string) (io.Closer, error) {
	if files != vfs.Default {
		return files.Lock(path)
	}
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR)) // NFS locks only a file that can be written
	if taken, err := lock.TryLock(); !taken {
		return nil, cmp.Or(err, ErrLocked)
	}
	return lock, nil
}

func syncDir(files vfs.FS, dir string) error {
	file, err := files.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// engineFS is the file system as Pebble sees it.
type engineFS struct{ vfs.FS }

// Lock tells a lock that another process holds, such as a backup's, from other faults.
func (o engineFS) Lock(name string) (io.Closer, error) {
	lock, err := o.FS.Lock(name)
	if _, isOfOpen := errors.AsType[*fs.PathError](err); err != nil && !isOfOpen {
		return nil, fmt.Errorf("%w: %s cannot be locked: %w", ErrLocked, name, err)
	}
	return lock, err
}

// Create syncs a folder before Pebble makes a marker in it. A marker names the current manifest,
// and where a power cut can keep the later of two new files alone, it would name one that is not there.
func (o engineFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if strings.HasPrefix(o.PathBase(name), "marker.") {
		if err := syncDir(o.FS, o.PathDir(name)); err != nil {
			return nil, err
		}
	}
	return o.FS.Create(name, category)
}

// missing returns the paths that a first commit would make, the outermost first, or nil if there is a store.
func (s *Store) missing() (paths []string) {
	isMissing := func(path string) bool {
		_, err := s.FS.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	}
	if !isMissing(s.path("db")) || !isMissing(s.path(witnessName)) {
		return nil
	}
	for path := s.path("lock"); isMissing(path); path = s.FS.PathDir(path) {
		paths = slices.Insert(paths, 0, path)
	}
	return append(paths, s.path(witnessName), s.path("db"))
}

// IsNew reports that there was no store at Lock.
func (s *Store) IsNew() bool { return s.made != nil }

// UnmakeAtClose has Close remove a store that was not there at Lock, and the folders that were made for it.
func (s *Store) UnmakeAtClose() { s.unmakes = true }

func (s *Store) unmake() error {
	if !s.unmakes || s.made == nil {
		return nil
	}
	err := s.FS.RemoveAll(s.path("db"))
	for _, path := range slices.Backward(s.made) {
		_ = s.FS.Remove(path) // which leaves a folder that has gained other files
	}
	return err
}

// SetAside moves what the folder holds into a new folder "damaged-N" within it, which leaves the store empty.
func (s *Store) SetAside() error {
	_ = s.closeDB() // it is known to be damaged
	s.commits = 0
	var aside string
	for n, err := 1, error(nil); err == nil; n++ {
		aside = s.path(fmt.Sprint("damaged-", n))
		_, err = s.FS.Stat(aside)
	}
	if err := makeDir(s.FS, aside); err != nil {
		return err
	}
	for _, name := range []string{"db", witnessName} {
		if err := s.FS.Rename(s.path(name), s.FS.PathJoin(aside, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errors.Join(syncDir(s.FS, aside), syncDir(s.FS, s.Dir))
}

// Recognize reports whether a folder is a store's, however damaged, and changes nothing. Either
// of two signs will do: the start of the witness, or the name of our merger in Pebble's options.
func Recognize(dir string) (bool, error) {
	folder := os.DirFS(dir)
	if _, err := fs.ReadDir(folder, "."); err != nil {
		return false, err
	}
	holds := func(name, sign string) bool {
		data, _ := fs.ReadFile(folder, name) // one that cannot be read is no sign
		return strings.Contains(string(data), sign)
	}
	options, err := fs.Glob(folder, "db/OPTIONS-*")
	return holds(witnessName, magic) || slices.ContainsFunc(options, func(name string) bool { return holds(name, "merger="+adder.Name+"\n") }), err
}
