// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write has fill write a temporary file, and renames that to path if it succeeds.
// A file that is replaced keeps its permissions, and is refused if they forbid writing.
// What a rename would destroy, such as a pipe, a device or a link, is written in place.
// Errors name path, and never the temporary file.
func Write(path string, fill func(io.Writer) error) error {
	old, _ := os.Lstat(path) // if this fails but for a new file, so will what follows
	if old != nil && !old.Mode().IsRegular() {
		return with(path, path, os.O_CREATE|os.O_TRUNC, func(file *os.File) error { return fill(shownFile{file, path}) })
	}
	if old != nil {
		if err := with(path, path, 0, func(*os.File) error { return nil }); err != nil {
			return err
		}
	}
	return writeAnew(path, old, fill)
}

// writeAnew gives the file the permissions of like, unless that is nil.
func writeAnew(path string, like fs.FileInfo, fill func(io.Writer) error) error {
	temporary := filepath.Join(filepath.Dir(path), ".escrowsim-"+rand.Text())
	err := with(temporary, path, os.O_CREATE|os.O_EXCL, func(file *os.File) error {
		if like != nil {
			_ = file.Chmod(like.Mode().Perm()) // some file systems have none to keep
		}
		if err := fill(shownFile{file, path}); err != nil {
			return err
		}
		return cannotWrite(path, file.Sync(), findRoom)
	})
	if err == nil {
		err = cannotWrite(path, os.Rename(temporary, path), nameAnother)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

// WriteBytes is Write for data that is at hand.
func WriteBytes(path string, data []byte) error { return Write(path, writing(data)) }

func writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Probe returns the error that Write would give before it called fill, and changes
// nothing. What is written in place passes, since opening it would disturb it.
func Probe(path string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	}
	discard := errors.New("only probing")
	if err := Write(path, func(io.Writer) error { return discard }); !errors.Is(err, discard) {
		return err
	}
	return nil
}

// with opens a file for writing, for as long as use takes.
func with(path, shownAs string, flag int, use func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flag, 0o666)
	if err != nil {
		return cannotWrite(shownAs, err, nameAnother)
	}
	return cmp.Or(use(file), cannotWrite(shownAs, file.Close(), findRoom))
}

// shownFile is a file whose errors name the path that the user gave.
type shownFile struct {
	file *os.File
	path string
}

func (f shownFile) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	return n, cannotWrite(f.path, err, findRoom)
}

const (
	nameAnother = "name a file that may be written, in a folder that exists"
	findRoom    = "make room, or write elsewhere"
)

// cannotWrite puts path in place of those in an error of package os. It passes nil on.
func cannotWrite(path string, err error, remedy string) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: cannot be written: %w; %s", path, cmp.Or(errors.Unwrap(err), err), remedy)
}
