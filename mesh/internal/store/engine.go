package store

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs/atomicfs"

	"github.com/escrowsim/escrowsim/internal/member"
)

func (s *Store) open(readOnly bool) (err error) {
	events := engineEvents{s, readOnly}
	options := &pebble.Options{
		FS: engineFS{s.FS}, ReadOnly: readOnly, Logger: events, Merger: adder,
		// It is named, so that a newer Pebble does not change the format by itself. It is
		// late enough for the log to say how much of it was synced.
		FormatMajorVersion: pebble.FormatTableFormatV6,
		MemTableSize:       16 << 20,
		MaxOpenFiles:       256,      // which leaves a host with the usual limit of 1,024 room for its connections
		CacheSize:          96 << 20, // which the memtables count against
		EventListener: &pebble.EventListener{
			BackgroundError: events.failForGood,
			DataCorruption:  func(info pebble.DataCorruptionInfo) { events.fail(asDamage(info.Details)) },
		},
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // the other levels follow
	options.Levels[0].Compression = func() *sstable.CompressionProfile { return sstable.SnappyCompression }
	s.db, err = pebble.Open(s.path("db"), options)
	return err
}

// checkFormat tells a later format from damage, as Pebble's errors do not. The name of a marker file has the format.
func (s *Store) checkFormat() error {
	format, err := atomicfs.ReadMarker(s.FS, s.path("db"), "format-version")
	if err != nil {
		return asDamage(err)
	}
	if number, _ := strconv.ParseUint(format, 10, 64); number > uint64(pebble.FormatNewest) {
		return fmt.Errorf("%w: its store has format %d, and this build reads up to %d", member.ErrLaterRelease, number, uint64(pebble.FormatNewest))
	}
	return nil
}

// asDamage is for an error in reading. Any that does not come from the system is about the files' content.
func asDamage(err error) error {
	_, isOfPath := errors.AsType[*fs.PathError](err)
	_, isOfCall := errors.AsType[syscall.Errno](err)
	if err == nil || errors.Is(err, ErrLocked) || (isOfPath || isOfCall) && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fmt.Errorf("%w: %w", member.ErrDamaged, err)
}

// engineEvents is Pebble's logger, and hears of its failures.
type engineEvents struct {
	store    *Store
	readOnly bool
}

// fail leaves errors in a store that only reads to the call that meets them.
func (e engineEvents) fail(err error) {
	if !e.readOnly {
		e.store.broken.Store(true)
		e.store.Failed(fmt.Errorf("the store has failed: %w", err))
	}
}

// failForGood keeps the goroutine that has failed, which would else try again at once, without end.
func (e engineEvents) failForGood(err error) {
	e.fail(err)
	if !e.readOnly {
		select {}
	}
}

func (e engineEvents) Infof(format string, args ...any) {
	e.store.Logger.Debug("pebble: " + fmt.Sprintf(format, args...))
}

func (e engineEvents) Errorf(format string, args ...any) {
	e.store.Logger.Error("pebble: " + fmt.Sprintf(format, args...))
}

// Fatalf must not return, and it is for the host to end the process.
func (e engineEvents) Fatalf(format string, args ...any) {
	engineEvents{store: e.store}.failForGood(fmt.Errorf(format, args...))
}
