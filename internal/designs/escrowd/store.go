package escrowd

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/RaduBerinde/btreemap"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/model/node"
)

// store is a [member.Disk] in a node's one file, whose checksums stand in for those of the real store.
// The file is a journal: a snapshot that starts with the node's identity, and a record for each commit.
// After that, both are changes: a byte that says which, a key, and the value that is put or the key at which a drop ends.
type store struct {
	values  *btreemap.BTreeMap[[]byte, *value]
	changes []byte // since the last commit
	// committed says that there has been a commit since the last write.
	committed bool
	journal   journal.Writer
}

// value is written over in place, as most writes are to a few keys.
type value struct{ data []byte }

const put, remove, drop = 0, 1, 2

func appendChange(changes []byte, kind byte, key, data []byte) []byte {
	changes = append(binary.AppendUvarint(append(changes, kind), uint64(len(key))), key...)
	return append(binary.AppendUvarint(changes, uint64(len(data))), data...)
}

func cutBytes(data []byte) (part, rest []byte) {
	size, n := binary.Uvarint(data)
	return data[n:][:size], data[n:][size:]
}

// load returns the identity that wrote a file. With an error, that is -1 unless the snapshot is sound.
func (s *store) load(file []byte) (owner node.Identity, err error) {
	s.values = btreemap.New[[]byte, *value](16, bytes.Compare)
	records, err := journal.Bodies(file)
	if len(records) == 0 || len(records[0]) == 0 {
		return -1, err
	}
	number, size := binary.Uvarint(records[0])
	records[0] = records[0][size:]
	for _, changes := range records {
		s.apply(changes)
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", member.ErrDamaged, err)
	}
	return node.Identity(number), err
}

func (s *store) Get(key []byte) ([]byte, error) {
	if _, v, isThere := s.values.Get(key); isThere {
		return v.data, nil
	}
	return nil, nil
}

func (s *store) Scan(from, to []byte, visit func(key, value []byte) error) (err error) {
	s.values.AscendFunc(btreemap.GE(from), btreemap.LT(to), func(key []byte, v *value) bool {
		err = visit(key, v.data)
		return err == nil
	})
	return err
}

func (s *store) Put(key, data []byte) { s.changes = appendChange(s.changes, put, key, data) }
func (s *store) Delete(key []byte)    { s.changes = appendChange(s.changes, remove, key, nil) }
func (s *store) Drop(from, to []byte) { s.changes = appendChange(s.changes, drop, from, to) }

func (s *store) Commit() error {
	s.apply(s.changes)
	s.journal.PutBytes(s.changes)
	s.changes = s.changes[:0]
	s.committed = true
	return nil
}

func (s *store) apply(changes []byte) {
	for len(changes) > 0 {
		kind := changes[0]
		key, rest := cutBytes(changes[1:])
		var data []byte
		data, changes = cutBytes(rest)
		switch kind {
		case put:
			s.set(key, data)
		case remove:
			s.values.Delete(key)
		default:
			s.drop(key, data)
		}
	}
}

func (s *store) set(key, data []byte) {
	if _, v, isThere := s.values.Get(key); isThere {
		v.data = append(v.data[:0], data...)
		return
	}
	both := slices.Concat(key, data)
	s.values.ReplaceOrInsert(both[:len(key)], &value{both[len(key):]})
}

func (s *store) drop(from, to []byte) {
	var keys [][]byte
	for key := range s.values.Ascend(btreemap.GE(from), btreemap.LT(to)) {
		keys = append(keys, key)
	}
	for _, key := range keys {
		s.values.Delete(key)
	}
}

// write makes one write of all that was committed since the last, and reports whether there was any.
func (s *store) write(owner node.Identity, out *node.Effects) bool {
	if !s.committed {
		return false
	}
	s.committed = false
	if !s.journal.NeedsSnapshot() {
		s.journal.Append(out)
		return true
	}
	s.journal.Discard()
	s.journal.Put(uint64(owner))
	for key, v := range s.values.Ascend(btreemap.Min[[]byte](), btreemap.Max[[]byte]()) {
		s.record(key, v.data)
	}
	s.journal.Replace(out)
	return true
}

// record puts a value in the next write, whatever is yet to be committed.
func (s *store) record(key, data []byte) {
	uncommitted := len(s.changes)
	s.changes = appendChange(s.changes, put, key, data)
	s.journal.PutBytes(s.changes[uncommitted:])
	s.changes = s.changes[:uncommitted]
}

// stampKey is below all of the member's. The stamp is in the file, which a node has no place outside of.
// So a rollback brings back the stamp too, as a resumed snapshot of a whole machine does.
var stampKey = []byte("\x00stamp")

func (s *store) ReadStamp(folder uint64) (mark member.Mark, isFresh bool, err error) {
	var stamp [4]uint64
	data, _ := s.Get(stampKey)
	if _, err := binary.Decode(data, binary.LittleEndian, stamp[:]); err != nil || stamp[0] != folder {
		return mark, false, nil //nolint:nilerr // there is no stamp
	}
	return member.Mark{Boot: stamp[1], Run: stamp[2], Writes: stamp[3]}, true, nil
}

func (s *store) WriteStamp(folder uint64, mark member.Mark) error {
	data := make([]byte, 0, 32)
	for _, number := range [...]uint64{folder, mark.Boot, mark.Run, mark.Writes} {
		data = binary.LittleEndian.AppendUint64(data, number)
	}
	s.set(stampKey, data)
	s.record(stampKey, data) // for the next write, if this round makes none
	return nil
}
