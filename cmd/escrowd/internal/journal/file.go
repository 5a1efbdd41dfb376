package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ErrUnfit means that the path leads to a file which this member must not write.
var ErrUnfit = errors.New("cannot be this member's journal")

// file holds only whole rows, if it is a regular one. It may also be a pipe or a device.
type file struct {
	handle *os.File
	info   fs.FileInfo
	// isTorn says that the last write may have ended within a row.
	isTorn bool
	// written counts the bytes since it was opened or emptied.
	written int
}

func openFile(path string) (*file, error) {
	mode := os.O_RDWR
	if info, err := os.Stat(path); err != nil {
		_ = os.MkdirAll(filepath.Dir(path), 0o750) // the next step says what is wrong
	} else if info.IsDir() {
		return nil, fmt.Errorf("%s %w: it is a folder", path, ErrUnfit)
	} else if !info.Mode().IsRegular() {
		mode = os.O_WRONLY // or a pipe would never show that its reader has gone
	}
	handle, err := os.OpenFile(path, mode|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return nil, err
	}
	f := &file{handle: handle}
	f.info, err = handle.Stat()
	if err == nil && f.isRegular() {
		err = f.adopt()
	}
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return f, nil
}

func (f *file) isRegular() bool { return f.info.Mode().IsRegular() }

// adopt makes sure that the file is a journal and no other process's, and mends what a crash has left.
func (f *file) adopt() error {
	if isTaken(f.handle) {
		return fmt.Errorf("%s %w: another process writes it", f.handle.Name(), ErrUnfit)
	}
	start := make([]byte, len(rowStart))
	count, err := f.handle.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !strings.HasPrefix(rowStart, strings.TrimRight(string(start[:count]), "\x00")) { // a power cut may leave zeros
		return fmt.Errorf("%s %w: it holds something else", f.handle.Name(), ErrUnfit)
	}
	return f.cutTornRow()
}

// cutTornRow takes away what follows the last line break. No client was told what that says.
func (f *file) cutTornRow() error {
	size, err := f.handle.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	block := make([]byte, 8<<10)
	end := size
	for isFound := false; !isFound && end > 0; {
		start := max(end-int64(len(block)), 0)
		text := block[:end-start]
		if _, err := f.handle.ReadAt(text, start); err != nil {
			return err
		}
		end = start + int64(bytes.LastIndexByte(text, '\n')) + 1
		isFound = end > start
	}
	if end == size {
		return nil
	}
	return f.handle.Truncate(end)
}

// write returns how many bytes of the rows need not be written again.
func (f *file) write(rows []byte) (int, error) {
	if f.isTorn {
		if err := f.cutTornRow(); err != nil {
			return 0, err
		}
	}
	count, err := f.handle.Write(rows)
	f.written += count
	whole := bytes.LastIndexByte(rows[:count], '\n') + 1
	f.isTorn = whole < count && f.isRegular() && f.cutTornRow() != nil
	return whole, err
}

func (f *file) empty() error {
	f.written = 0
	return f.handle.Truncate(0)
}

// sync has nothing to do for a file that was closed, which synced it.
func (f *file) sync() error {
	if !f.isRegular() {
		return nil
	}
	if err := f.handle.Sync(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

func (f *file) close() error { return errors.Join(f.sync(), f.handle.Close()) }
