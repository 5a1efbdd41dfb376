// Package store is a member's folder, on Pebble:
//
//	lock      held while the folder is open
//	commits   the version of this layout, and a count of commits: see [witness]
//	db/       Pebble's files
//
// A folder is only read until its first change, so one that is refused stays as it was found.
package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/escrowsim/escrowsim/internal/member"
)

// ErrLocked reports a folder that is open already.
var ErrLocked = errors.New("the folder is in use")

// Store implements [member.Disk], for one goroutine.
type Store struct {
	Options
	lock    io.Closer
	witness witness
	commits uint64
	// made lists what this store has added to the file system, if it began with nothing, the outermost first.
	made    []string
	unmakes bool

	db     *pebble.DB       // nil while there is none
	finder *pebble.Iterator // serves Get until the next commit
	batch  *pebble.Batch    // nil until the first change
	err    error            // of the changes since the last commit
	broken atomic.Bool
}

// Options says where a store is.
type Options struct {
	FS     vfs.FS
	Dir    string
	Logger *slog.Logger
	// Failed is told, on any goroutine, of an error after which nothing more can be stored.
	// A call of the store that is under way may then never return.
	Failed func(error)
}

// Lock takes a folder, which it makes if there is none. Call Load next.
func Lock(options Options) (*Store, error) {
	s := &Store{Options: options, witness: witness{fs: options.FS, dir: options.Dir}}
	s.made = s.missing()
	if err := makeDir(s.FS, s.Dir); err != nil {
		return nil, err
	}
	var err error
	if s.lock, err = lockFile(s.FS, s.path("lock")); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Store) path(name string) string { return s.FS.PathJoin(s.Dir, name) }

// Load opens the folder for reading, and checks that it has every commit that it is known to have had.
func (s *Store) Load() error {
	witnessed, hasWitness, err := s.witness.read()
	if err != nil {
		return err
	}
	if _, err := s.FS.Stat(s.path("db")); err == nil {
		if !hasWitness {
			return fmt.Errorf("%w: its file %q is missing", member.ErrDamaged, witnessName)
		}
		if err := s.checkFormat(); err != nil {
			return err
		}
		if err := s.open(true); err != nil && !errors.Is(err, pebble.ErrDBDoesNotExist) {
			return asDamage(err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.checkCommits(witnessed)
}

// Get implements [member.Disk]. It uses an iterator as Pebble's own Get skips the Bloom filters
// of the largest level, and nearly every key that is looked for is new.
func (s *Store) Get(key []byte) (value []byte, err error) {
	if s.db == nil {
		return nil, s.err
	}
	if s.finder == nil {
		if s.finder, err = s.db.NewIter(&pebble.IterOptions{UseL6Filters: true}); err != nil {
			return nil, err
		}
	}
	if !s.finder.SeekPrefixGE(key) {
		return nil, asDamage(s.finder.Error())
	}
	value, err = s.finder.ValueAndErr()
	return value, asDamage(err)
}

// Scan implements [member.Disk].
func (s *Store) Scan(from, to []byte, visit func(key, value []byte) error) error {
	if s.db == nil {
		return s.err
	}
	iter, err := s.db.NewIter(&pebble.IterOptions{LowerBound: from, UpperBound: to})
	if err != nil {
		return err
	}
	for iter.First(); iter.Valid() && err == nil; iter.Next() {
		err = visit(iter.Key(), iter.Value())
	}
	return errors.Join(asDamage(iter.Close()), err)
}

// Put implements [member.Disk].
func (s *Store) Put(key, value []byte) {
	if s.writable() {
		s.err = s.batch.Set(key, value, nil)
	}
}

// Delete implements [member.Disk].
func (s *Store) Delete(key []byte) {
	if s.writable() {
		s.err = s.batch.Delete(key, nil)
	}
}

// Drop implements [member.Disk].
func (s *Store) Drop(from, to []byte) {
	if s.writable() {
		s.err = s.batch.DeleteRange(from, to, nil)
	}
}

func (s *Store) writable() bool {
	if s.batch == nil && s.err == nil {
		s.err = s.reopenForWriting()
	}
	return s.err == nil
}

func (s *Store) reopenForWriting() error {
	if err := errors.Join(s.closeDB(), s.witness.open()); err != nil {
		return err
	}
	if err := s.open(false); err != nil {
		return err
	}
	s.batch = s.db.NewBatch()
	return nil
}

// Commit implements [member.Disk]. Once it has failed it always does: a second sync could succeed although the data is gone.
func (s *Store) Commit() error {
	s.countCommit()
	if s.err == nil {
		s.err = s.commit()
	}
	return s.err
}

func (s *Store) commit() (err error) {
	defer func() {
		if cause := recover(); cause != nil { // as Pebble does when it cannot begin a new log
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = fmt.Errorf("a write to the folder failed: %w", err)
			s.broken.Store(true)
		}
	}()
	s.closeFinder()
	if err := s.db.ApplyNoSyncWait(s.batch, pebble.Sync); err != nil {
		return err
	}
	if err := s.batch.SyncWait(); err != nil {
		return err
	}
	s.batch.Reset()
	return s.witness.write(s.commits)
}

func (s *Store) closeFinder() {
	if s.finder != nil {
		_ = s.finder.Close() // Get has returned its error
		s.finder = nil
	}
}

func (s *Store) closeDB() (err error) {
	s.closeFinder()
	if s.db != nil {
		err = s.db.Close()
		s.db = nil
	}
	return err
}

// Close frees the folder, unless the store has failed while it could write. Pebble cannot be
// stopped then, so the folder stays locked until the process ends.
func (s *Store) Close() error {
	if s.broken.Load() {
		return nil
	}
	return errors.Join(s.closeDB(), s.witness.close(), s.lock.Close(), s.unmake())
}
