package member

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// The first byte of a key on disk says what it holds. The meta starts with the version of all.
const (
	metaPrefix    = 'm' // the [meta]
	counterPrefix = 'c' // a [record], by counter
	quotaPrefix   = 'q' // a [quotaRecord], by [quotaKey]
	holdPrefix    = 'o' // a [holdRecord]
	receiptPrefix = 'r' // a [receipt], by generation and idempotency key
	notePrefix    = 'd' // a [note], likewise
	runPrefix     = 'h' // the last [Mark] of a run that the meta no longer lists, by boot

	folderVersion = 2
)

// meta is all that a folder holds of the member itself. Every write includes it.
type meta struct {
	Version       uint8
	Cluster, Name string
	Slot          int
	Folder        uint64 // random
	// Claim is the life that it asks its peers for, or 0 once it has joined.
	Claim      int
	RolledBack bool
	// Declared says that it was declared restored, and has not joined since.
	Declared bool
	Runs     history
	// Served is the last mark at which a run took counters' messages or requests.
	Served Mark
	// Wakes is no less than the number of any start of a counter's replica, and Tries numbers the tries of keyed deposits.
	Wakes, Tries uint64
	Keys         keyAges

	Roster   roster
	Epoch    uint64 // counts the roster's changes
	Heard    [Slots]heard
	Promises [Slots]promise
	// Addresses holds the return address of each peer's current run.
	Addresses [Slots]string
	// Drained are the members whose drain has ended, and Uncopied those whose notes it has yet to copy.
	Drained, Uncopied slots

	// Clock is the wall clock, but never goes back. Periods of quotas follow it.
	Clock time.Duration
	Terms [Slots]term
}

// Code lists the fields after the version.
func (f *meta) Code(c *varint.Coder) {
	codeText(c, &f.Cluster)
	codeText(c, &f.Name)
	varint.Numbers(c, &f.Slot, &f.Claim)
	varint.Numbers(c, &f.Folder, &f.Wakes, &f.Epoch, &f.Keys.Generation)
	varint.Numbers(c, &f.Keys.Age)
	varint.Flag(c, &f.RolledBack)
	f.Runs.code(c)
	named := f.Roster.code(c)
	var known slots
	for slot := range Slots {
		if f.Heard[slot].Folder|f.Promises[slot].Folder != 0 {
			known |= only(slot)
		}
	}
	varint.Numbers(c, &known)
	for slot := range known.all {
		f.Heard[slot].code(c)
		f.Promises[slot].code(c)
		codeText(c, &f.Addresses[slot])
	}
	if f.Version != 1 {
		varint.Numbers(c, &f.Tries, &f.Keys.QuotedBefore)
		varint.Numbers(c, &f.Drained, &f.Uncopied)
		varint.Flag(c, &f.Declared)
		f.Served.Code(c)
		varint.Numbers(c, &f.Clock)
		for slot := range named.all {
			f.Terms[slot].code(c)
		}
	}
}

func (f *meta) joining() bool  { return f.Claim > 0 }
func (f *meta) draining() bool { return !f.joining() && f.Roster[f.Slot].Standing == draining }

// folder is the meta, and the write that ends a round. Other parts put their changes on
// the disk only in that write, and tell the folder that one is needed.
type folder struct {
	meta
	disk   Disk
	stamps Stamps

	needsWrite, raisesMark bool
	isServing              bool
	stamped                Mark
	buffer                 []byte
	coder                  varint.Coder
}

// change asks for a write that a restored folder must not lose unnoticed.
func (f *folder) change() {
	f.needsWrite = true
	f.raisesMark = true
}

// rewrite asks for a write that leaves the mark as it is. If storing a peer's mark raised one's
// own, two idle members would keep each other writing.
func (f *folder) rewrite() { f.needsWrite = true }

// read leaves the meta of an empty folder as a new one's.
func (f *folder) read(newFolder uint64) error {
	data, err := f.disk.Get([]byte{metaPrefix})
	switch {
	case err != nil:
		return err
	case len(data) == 0:
		f.meta = meta{Version: folderVersion, Folder: newFolder, Claim: 1, Runs: history{{}}}
		return nil
	case data[0] > folderVersion:
		return fmt.Errorf("%w: it has version %d, and this build reads up to %d", ErrLaterRelease, data[0], folderVersion)
	}
	f.meta = meta{Version: data[0]}
	if !f.coder.Read(data[1:], f.Code) {
		return fmt.Errorf("%w: its record of the member cannot be read", ErrDamaged)
	}
	if f.Version == 1 {
		f.inferWhatVersion1Lacks()
	}
	return nil
}

func (f *folder) load(config *Config, newFolder uint64) error {
	if err := f.read(newFolder); err != nil {
		return err
	}
	name := config.Listed[config.Slot]
	switch {
	case f.Cluster == "": // it has never run
		f.Cluster = config.Cluster
		f.Name = name
		f.Slot = config.Slot
	case f.Cluster != config.Cluster || f.Name != name || f.Slot != config.Slot:
		return fmt.Errorf("%w: it is that of %q in slot %d of cluster %q, and this is %q in slot %d of cluster %q",
			ErrForeign, f.Name, f.Slot, f.Cluster, name, config.Slot, config.Cluster)
	case f.RolledBack:
		return fmt.Errorf("%w, as an earlier run found", ErrRolledBack)
	}
	if f.joining() {
		f.Claim = max(f.Claim, config.LeastLife)
	}
	return nil
}

func (f *folder) beginRun(run uint64) {
	last := f.Runs.last()
	f.Runs = append(f.Runs, Mark{Boot: last.Boot + 1, Run: run, Writes: last.Writes})
	f.change()
}

// commit writes the meta and all that was put, if any part has asked for that.
func (f *folder) commit() error {
	if !f.needsWrite {
		return nil
	}
	if f.raisesMark {
		f.Runs.last().Writes++
	}
	if f.isServing {
		f.Served = *f.Runs.last()
	}
	for len(f.Runs) > recentRuns {
		f.disk.Put(runKey(f.Runs[0].Boot), encode(nil, &f.Runs[0]))
		f.Runs = f.Runs[1:]
	}
	f.buffer = f.coder.Write(append(f.buffer[:0], metaPrefix, f.Version), f.Code)
	f.disk.Put(f.buffer[:1], f.buffer[1:])
	f.needsWrite = false
	f.raisesMark = false
	return f.disk.Commit()
}

func runKey(boot uint64) []byte { return binary.BigEndian.AppendUint64([]byte{runPrefix}, boot) }

// covers reports whether the folder has been at a mark. It keeps every run, since a peer
// may have heard of any, and a mark that cannot be checked must count as a rollback.
func (f *folder) covers(mark Mark) (bool, error) {
	if mark == (Mark{}) || mark.Boot >= f.Runs[0].Boot {
		return f.Runs.covers(mark), nil
	}
	data, err := f.disk.Get(runKey(mark.Boot))
	if err != nil {
		return false, err
	}
	run := decode[Mark](data)
	return run != nil && run.covers(mark), nil
}

var errBehindStamp = fmt.Errorf("%w: this machine has seen writes to it that it lacks, so it was restored or copied", ErrRolledBack)

// checkStamp reports whether this machine knows the folder to be what the member last wrote.
func (f *folder) checkStamp() (isVouched bool, err error) {
	if f.Runs.last().Boot == 0 {
		return false, nil
	}
	stamp, isFresh, err := f.stamps.ReadStamp(f.Folder)
	if err != nil {
		return false, err
	}
	isCovered, err := f.covers(stamp)
	switch {
	case err != nil:
		return false, err
	case !isCovered:
		return false, errBehindStamp
	}
	// A crash can come between a write and its stamp. A folder that is further ahead has run elsewhere.
	return isFresh && stamp != (Mark{}) && f.Runs.last().Writes <= stamp.Writes+1, nil
}

// stamp follows a commit, and comes before anything leaves.
func (f *folder) stamp() error {
	if f.stamped == *f.Runs.last() {
		return nil
	}
	f.stamped = *f.Runs.last()
	return f.stamps.WriteStamp(f.Folder, f.stamped)
}
