// Package stamp keeps how far each folder on this machine has come, outside the folder.
//
// A stamp is a file that is named for the folder's random number. It holds a byte for its version,
// the three numbers of a mark in 8 bytes each, low first, and the id of the machine's boot. It is
// never synced: the machine's next start makes it stale, and a lost stamp only means asking the peers.
package stamp

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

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
	logger    *slog.Logger

	lock   *flock.Flock
	file   *os.File // nil until it is first needed, and if there can be none
	gaveUp bool
	buffer []byte
}

// NewBook takes "" for the default place. It touches nothing yet.
func NewBook(dir string, logger *slog.Logger) *Book {
	usual := filepath.Join(usualParent(), fmt.Sprint("escrowsim-", os.Getuid()))
	return &Book{dir: cmp.Or(dir, usual), boot: bootID(), logger: logger}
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
	path := filepath.Join(b.dir, fmt.Sprintf("%016x", folder))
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
	if err != nil || len(data) < headBytes || data[0] != version {
		return mark, false, err
	}
	number := binary.LittleEndian.Uint64
	mark = member.Mark{Boot: number(data[1:]), Run: number(data[9:]), Writes: number(data[17:])}
	return mark, b.boot != "" && string(data[headBytes:]) == b.boot, nil
}

// WriteStamp implements [member.Stamps].
func (b *Book) WriteStamp(folder uint64, mark member.Mark) error {
	if err := b.open(folder); err != nil || b.file == nil {
		return err
	}
	b.buffer = append(b.buffer[:0], version)
	for _, number := range [...]uint64{mark.Boot, mark.Run, mark.Writes} {
		b.buffer = binary.LittleEndian.AppendUint64(b.buffer, number)
	}
	b.buffer = append(b.buffer, b.boot...)
	if _, err := b.file.WriteAt(b.buffer, 0); err != nil {
		return b.discard(b.file.Name(), err)
	}
	return nil
}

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
