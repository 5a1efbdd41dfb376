package member

import (
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// A folder holds a meta, a [record] for each counter, and a [receipt] for each idempotency
// key. The first byte of a key on disk says which. The meta starts with the version of all three.
const (
	metaPrefix, counterPrefix, receiptPrefix = 'm', 'c', 'r'

	folderVersion = 1
)

// meta is all that a folder holds of the member itself. Every write includes it.
type meta struct {
	Cluster, Name string
	Slot          int
	Folder        uint64 // random
	// Claim is the life that it asks its peers for, or 0 once it has joined.
	Claim      int
	RolledBack bool
	Runs       history
	Wakes      uint64 // of all counters; it numbers their replicas' boots
	Keys       keyAges

	Roster   roster
	Epoch    uint64 // counts the roster's changes
	Heard    [Slots]heard
	Promises [Slots]promise
	// Addresses holds the return address of each peer's current run.
	Addresses [Slots]string
}

// Code lists the fields.
func (f *meta) Code(c *varint.Coder) {
	codeText(c, &f.Cluster)
	codeText(c, &f.Name)
	varint.Numbers(c, &f.Slot, &f.Claim)
	varint.Numbers(c, &f.Folder, &f.Wakes, &f.Epoch, &f.Keys.Generation)
	varint.Numbers(c, &f.Keys.Age)
	varint.Flag(c, &f.RolledBack)
	f.Runs.code(c)
	f.Roster.Code(c)
	var known slots
	for slot := range Slots {
		if f.Heard[slot].Folder != 0 || f.Promises[slot].Folder != 0 {
			known |= only(slot)
		}
	}
	varint.Numbers(c, &known)
	for slot := range known.all {
		f.Heard[slot].code(c)
		f.Promises[slot].code(c)
		codeText(c, &f.Addresses[slot])
	}
}

// readMeta returns nil for an empty folder.
func readMeta(disk Disk) (*meta, error) {
	data, err := disk.Get([]byte{metaPrefix})
	if err != nil || len(data) == 0 {
		return nil, err
	}
	if data[0] != folderVersion {
		return nil, fmt.Errorf("the folder is of a later release: it has version %d, and this build reads up to %d", data[0], folderVersion)
	}
	if f := decode[meta](data[1:]); f != nil {
		return f, nil
	}
	return nil, fmt.Errorf("%w: its record of the member cannot be read", ErrDamaged)
}

func (m *Member) loadMeta(newFolder uint64) error {
	name := m.Listed[m.Slot]
	f, err := readMeta(m.host)
	switch {
	case err != nil:
		return err
	case f == nil:
		f = &meta{Cluster: m.Cluster, Name: name, Slot: m.Slot, Folder: newFolder, Claim: 1}
	case f.Cluster != m.Cluster || f.Name != name || f.Slot != m.Slot:
		return fmt.Errorf("%w: it is that of %q in slot %d of cluster %q, and this is %q in slot %d of cluster %q",
			ErrForeign, f.Name, f.Slot, f.Cluster, name, m.Slot, m.Cluster)
	case f.RolledBack:
		return fmt.Errorf("%w, as an earlier run found", ErrRolledBack)
	}
	m.meta = *f
	return nil
}

func (m *Member) commitMeta() error {
	m.meta.Runs.last().Writes++
	m.buffer = encode(append(m.buffer[:0], folderVersion), &m.meta)
	m.host.Put([]byte{metaPrefix}, m.buffer)
	m.changed = false
	return m.host.Commit()
}

// DeclareRestored makes a folder a new one, which must join as an empty one does. It keeps
// the idempotency keys and what it knew of its peers. The counters go: they may hold grants
// that were made after a rollback, which no peer must ever hear of.
func DeclareRestored(disk Disk, newFolder uint64) error {
	f, err := readMeta(disk)
	if err != nil || f == nil {
		return err
	}
	f.Folder, f.Claim, f.RolledBack = newFolder, max(f.Claim, 1), false
	f.Runs = history{{}} // or a late packet of an old run would pass for a copy's
	disk.Drop([]byte{counterPrefix}, []byte{counterPrefix + 1})
	disk.Put([]byte{metaPrefix}, encode([]byte{folderVersion}, f))
	return disk.Commit()
}
