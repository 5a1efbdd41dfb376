package escrowd

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/escrowsim/escrowsim/internal/member"
	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/model/node"
)

// store is a [member.Disk] in a node's one file, whose checksums stand in for those of the real store.
// The file is a journal: a snapshot that starts with the node's identity, and a record for each commit.
// After that, both are changes: a number that says which, and two strings.
type store struct {
	values  map[string][]byte
	sorted  []string // the keys, or nil if one has come or gone since
	changes []change // since the last commit
	// committed says that there has been a commit since the last write.
	committed bool
	journal   journal.Writer
}

type change struct {
	kind uint64
	key  string
	// value is what is put, or the key at which a drop ends.
	value []byte
}

const put, remove, drop = 0, 1, 2

// load returns the identity that wrote a file. With an error, that is -1 unless the snapshot is sound.
func (s *store) load(file []byte) (owner node.Identity, err error) {
	s.values = map[string][]byte{}
	records, err := journal.Read(file)
	if len(records) == 0 || len(records[0]) == 0 {
		return -1, err
	}
	owner = node.Identity(records[0][0])
	records[0] = records[0][1:]
	for _, numbers := range records {
		for len(numbers) > 0 {
			c := change{kind: numbers[0]}
			var key []byte
			key, numbers = cutBytes(numbers[1:])
			c.key = string(key)
			c.value, numbers = cutBytes(numbers)
			s.apply(c)
		}
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", member.ErrDamaged, err)
	}
	return owner, err
}

func (s *store) Get(key []byte) ([]byte, error) { return s.values[string(key)], nil }

func (s *store) Scan(from, to []byte, visit func(key, value []byte) error) error {
	keys := s.keys()
	start, _ := slices.BinarySearch(keys, string(from))
	for _, key := range keys[start:] {
		if key >= string(to) {
			break
		}
		if err := visit([]byte(key), s.values[key]); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) keys() []string {
	if s.sorted == nil {
		s.sorted = slices.Sorted(maps.Keys(s.values))
	}
	return s.sorted
}

func (s *store) Put(key, value []byte) {
	s.changes = append(s.changes, change{put, string(key), slices.Clone(value)})
}

func (s *store) Delete(key []byte) {
	s.changes = append(s.changes, change{kind: remove, key: string(key)})
}

func (s *store) Drop(from, to []byte) {
	s.changes = append(s.changes, change{drop, string(from), slices.Clone(to)})
}

func (s *store) Commit() error {
	for _, c := range s.changes {
		s.apply(c)
		s.record(c)
	}
	s.changes = s.changes[:0]
	s.committed = true
	return nil
}

func (s *store) apply(c change) {
	before := len(s.values)
	switch c.kind {
	case put:
		s.values[c.key] = c.value
	case remove:
		delete(s.values, c.key)
	default:
		maps.DeleteFunc(s.values, func(key string, _ []byte) bool { return c.key <= key && key < string(c.value) })
	}
	if len(s.values) != before {
		s.sorted = nil
	}
}

func (s *store) record(c change) {
	s.journal.Put(c.kind)
	putBytes(&s.journal, []byte(c.key))
	putBytes(&s.journal, c.value)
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
	for _, key := range s.keys() {
		s.record(change{put, key, s.values[key]})
	}
	s.journal.Replace(out)
	return true
}

// putBytes adds a length, and then the bytes, eight to a number.
func putBytes(w *journal.Writer, data []byte) {
	w.Put(uint64(len(data)))
	for len(data) > 0 {
		var word [8]byte
		data = data[copy(word[:], data):]
		w.Put(binary.LittleEndian.Uint64(word[:]))
	}
}

func cutBytes(numbers []uint64) (data []byte, rest []uint64) {
	size := int(numbers[0])
	words := (size + 7) / 8
	data = make([]byte, 0, 8*words)
	for _, word := range numbers[1 : 1+words] {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	return data[:size], numbers[1+words:]
}

// stampKey is below all of the member's. The stamp is in the file, which a node has no place outside of.
// So a rollback brings back the stamp too, as a resumed snapshot of a whole machine does.
const stampKey = "\x00stamp"

func (s *store) ReadStamp(folder uint64) (mark member.Mark, isFresh bool, err error) {
	var stamp [4]uint64
	if _, err := binary.Decode(s.values[stampKey], binary.LittleEndian, stamp[:]); err != nil || stamp[0] != folder {
		return mark, false, nil //nolint:nilerr // there is no stamp
	}
	return member.Mark{Boot: stamp[1], Run: stamp[2], Writes: stamp[3]}, true, nil
}

func (s *store) WriteStamp(folder uint64, mark member.Mark) error {
	data, err := binary.Append(nil, binary.LittleEndian, []uint64{folder, mark.Boot, mark.Run, mark.Writes})
	c := change{put, stampKey, data}
	s.apply(c)
	s.record(c) // for the next write, if this round makes none
	return err
}
