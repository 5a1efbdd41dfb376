package store

import (
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
)

func (s *Store) open(readOnly bool) (err error) {
	events := engineEvents{s, readOnly}
	options := &pebble.Options{
		FS: orderedFS{s.FS}, ReadOnly: readOnly, Logger: events, Merger: adder,
		// It is named, so that a newer Pebble does not change the format by itself. It is
		// late enough for the log to say how much of it was synced.
		FormatMajorVersion: pebble.FormatTableFormatV6,
		MemTableSize:       16 << 20,
		CacheSize:          96 << 20, // which the memtables count against
		EventListener: &pebble.EventListener{
			BackgroundError: events.fail,
			DataCorruption:  func(info pebble.DataCorruptionInfo) { events.fail(asDamage(info.Details)) },
		},
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // the other levels follow
	options.Levels[0].Compression = func() *sstable.CompressionProfile { return sstable.SnappyCompression }
	s.db, err = pebble.Open(s.path("db"), options)
	return err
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

func (e engineEvents) Infof(format string, args ...any) {
	e.store.Logger.Debug("pebble: " + fmt.Sprintf(format, args...))
}

func (e engineEvents) Errorf(format string, args ...any) {
	e.store.Logger.Error("pebble: " + fmt.Sprintf(format, args...))
}

// Fatalf must not return, and it is for the host to end the process.
func (e engineEvents) Fatalf(format string, args ...any) {
	engineEvents{store: e.store}.fail(fmt.Errorf(format, args...))
	select {}
}
