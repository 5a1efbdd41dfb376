// Package stamp keeps how far each folder on this machine has come, outside the folder.
//
// A stamp is a file that is named for the folder's random number. It holds a byte for its version,
// the three numbers of a mark in 8 bytes each, the id of the machine's boot, and a CRC-32, low first.
// One that cannot be read counts as none. It is never synced: the machine's next start makes it stale, and a lost stamp only means asking the peers.
package stamp

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/escrowsim/escrowsim/internal/member"
)

const (
	version   = 1
	headBytes = 1 + 3*8
)

// Book implements [member.Stamps] for one folder at a time, whose stamp it keeps locked.
type Book struct {
	dir, boot string
	// Earlier is where the folder's last run kept its stamp, if that is known.
	Earlier string
	logger  *slog.Logger

	lock     *flock.Flock
	file     *os.File // nil until it is first needed, and if there can be none
	gaveUp   bool
	lookedAt time.Time
	// folder and buffer are those of the last stamp that was written.
	folder uint64
	buffer []byte
}

// NewBook takes "" for the default place. It touches nothing yet.
func NewBook(dir string, logger *slog.Logger) (*Book, error) {
	usual := filepath.Join(usualParent(), fmt.Sprint("escrowsim-", os.Getuid()))
	dir, err := filepath.Abs(cmp.Or(dir, usual))
	return &Book{dir: dir, boot: bootID(), logger: logger}, err
}

// Dir returns where it keeps stamps.
func (b *Book) Dir() string { return b.dir }

// IsWithin reports whether a backup of a folder, which must exist, would include the stamps.
func (b *Book) IsWithin(folder string) bool {
	outer, _ := os.Stat(folder)
	for path := b.dir; path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

// open leaves the file nil, with no error, if the place is unfit for stamps. It then holds none that a later run would trust.
func (b *Book) open(folder uint64) error {
	if b.file != nil || b.gaveUp {
		return nil
	}
	if err := cmp.Or(os.MkdirAll(b.dir, 0o700), checkPrivate(b.dir)); err != nil {
		b.giveUp(err)
		return nil
	}
	path := filepath.Join(b.dir, nameOf(folder))
	b.lock = flock.New(path + ".lock")
	if isOurs, err := b.lock.TryLock(); err != nil {
		return b.discard(path, err)
	} else if !isOurs {
		return fmt.Errorf("%w: a copy of it runs on this machine", member.ErrRolledBack)
	}
	var err error
	if b.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return b.discard(path, err)
	}
	return nil
}

// discard goes on without a stamp, if none is left behind that would vouch for a backup from now.
func (b *Book) discard(path string, why error) error {
	_ = b.Close() // why says more
	if err := os.Remove(path); err != nil {
		if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("the folder's stamp can be neither kept nor removed: %w", why)
		}
	}
	b.giveUp(why)
	return nil
}

func (b *Book) giveUp(why error) {
	b.gaveUp = true
	b.logger.Warn("the member cannot stamp its folder, so a restart will wait for a majority of the members; "+
		"give it a private --runtime-dir (Config.RuntimeDir)", "error", why)
}

// ReadStamp implements [member.Stamps].
func (b *Book) ReadStamp(folder uint64) (mark member.Mark, isFresh bool, err error) {
	if err := b.open(folder); err != nil || b.file == nil {
		return mark, false, err
	}
	data, err := io.ReadAll(b.file)
	end := len(data) - crc32.Size
	if err != nil || end < headBytes || data[0] != version || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return mark, false, err
	}
	number := binary.LittleEndian.Uint64
	mark = member.Mark{Boot: number(data[1:]), Run: number(data[9:]), Writes: number(data[17:])}
	return mark, b.boot != "" && string(data[headBytes:end]) == b.boot, nil
}

// WriteStamp implements [member.Stamps].
func (b *Book) WriteStamp(folder uint64, mark member.Mark) error {
	b.removeEarlier(folder)
	b.buffer = append(b.buffer[:0], version)
	for _, number := range [...]uint64{mark.Boot, mark.Run, mark.Writes} {
		b.buffer = binary.LittleEndian.AppendUint64(b.buffer, number)
	}
	b.buffer = append(b.buffer, b.boot...)
	b.buffer = binary.LittleEndian.AppendUint32(b.buffer, crc32.ChecksumIEEE(b.buffer))
	b.folder = folder
	return b.write()
}

func (b *Book) write() error {
	if err := b.open(b.folder); err != nil || b.file == nil {
		return err
	}
	if _, err := b.file.WriteAt(b.buffer, 0); err != nil {
		return b.discard(b.file.Name(), err)
	}
	return nil
}

// removeEarlier sees to it that a stamp which is no longer kept up does not vouch for a backup from before.
func (b *Book) removeEarlier(folder uint64) {
	if b.Earlier == "" {
		return
	}
	earlier, _ := os.Stat(b.Earlier)
	current, _ := os.Stat(b.dir)
	if !os.SameFile(earlier, current) {
		if err := os.Remove(filepath.Join(b.Earlier, nameOf(folder))); err != nil && !errors.Is(err, os.ErrNotExist) {
			b.logger.Warn("the folder's stamp in its earlier runtime folder is now out of date; delete it", "error", err)
		}
	}
	b.Earlier = ""
}

// Renew writes the stamp again if something has deleted it, as logind may when a user logs out. It looks once a second.
func (b *Book) Renew(now time.Time) error {
	if b.file == nil || b.folder == 0 || now.Sub(b.lookedAt) < time.Second {
		return nil
	}
	b.lookedAt = now
	if _, err := os.Lstat(b.file.Name()); !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return errors.Join(b.Close(), b.write())
}

func nameOf(folder uint64) string { return fmt.Sprintf("%016x", folder) }

// Close leaves the stamp for the next run.
func (b *Book) Close() (err error) {
	if b.file != nil {
		err = b.file.Close()
		b.file = nil
	}
	if b.lock != nil {
		err = errors.Join(err, b.lock.Close())
	}
	return err
}
