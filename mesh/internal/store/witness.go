package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/escrowsim/escrowsim/internal/member"
)

// witness is a file that counts the commits. Pebble takes damage in the last 32 kB of its
// log for a torn write, and drops commits that were synced and answered; the count shows that.
//
// It is written after each sync and before anything is revealed, but is synced only at a
// close. So it is never ahead of a sound log, and is behind only after a power cut.
//
// The file is "escm", the layout's version, the count in 8 bytes, and a CRC-32 in 4, low first.
type witness struct {
	fs   vfs.FS
	dir  string
	file vfs.File
}

const (
	witnessName          = "commits"
	magic, layoutVersion = "escm", 1
	witnessBytes         = len(magic) + 1 + 8 + 4
)

func (w *witness) path() string { return w.fs.PathJoin(w.dir, witnessName) }

func (w *witness) read() (commits uint64, exists bool, err error) {
	file, err := w.fs.Open(w.path())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, false, nil
	} else if err != nil {
		return 0, false, err
	}
	data, err := io.ReadAll(io.LimitReader(file, 4096))
	if err := errors.Join(err, file.Close()); err != nil {
		return 0, true, err
	}
	body := len(data) - 4
	switch {
	case len(data) < witnessBytes || crc32.ChecksumIEEE(data[:body]) != binary.LittleEndian.Uint32(data[body:]):
		return 0, true, fmt.Errorf("%w: its file %q fails its checksum", member.ErrDamaged, witnessName)
	case data[len(magic)] != layoutVersion:
		return 0, true, fmt.Errorf("%w: it has layout %d, and this build reads up to %d", member.ErrLaterRelease, data[len(magic)], layoutVersion)
	}
	return binary.LittleEndian.Uint64(data[len(magic)+1:]), true, nil
}

// open makes the file first, whole or not at all, if there is none.
func (w *witness) open() (err error) {
	if _, err := w.fs.Stat(w.path()); errors.Is(err, fs.ErrNotExist) {
		draft := w.path() + ".new"
		if w.file, err = w.fs.Create(draft, vfs.WriteCategoryUnspecified); err != nil {
			return err
		}
		if err := errors.Join(w.write(0), w.close()); err != nil {
			return err
		}
		if err := errors.Join(w.fs.Rename(draft, w.path()), syncDir(w.fs, w.dir)); err != nil {
			return err
		}
	}
	w.file, err = w.fs.OpenReadWrite(w.path(), vfs.WriteCategoryUnspecified)
	return err
}

func (w *witness) write(commits uint64) error {
	data := binary.LittleEndian.AppendUint64(append([]byte(magic), layoutVersion), commits)
	_, err := w.file.WriteAt(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0)
	return err
}

func (w *witness) close() (err error) {
	if w.file != nil {
		err = errors.Join(w.file.Sync(), w.file.Close())
		w.file = nil
	}
	return err
}
