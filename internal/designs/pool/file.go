package pool

import (
	"encoding/binary"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// Stored is a part of a process that keeps something in its file.
type Stored interface {
	// Changes returns, from [Encode], what has changed since the last call, or nil.
	Changes() []byte
	// Snapshot returns all that it keeps, in the same form.
	Snapshot() []byte
	// Load takes a snapshot, and then each of the changes that followed it.
	Load(data []byte)
}

// Encode returns the bytes of a value.
func Encode[T any, M varint.Message[T]](value M) []byte {
	data, err := varint.Codec[T, M]{}.AppendMessage(make([]byte, 0, 32), value)
	Must(err)
	return data
}

// Decode returns the value whose bytes [Encode] returned.
func Decode[T any, M varint.Message[T]](data []byte) M {
	value, err := varint.Codec[T, M]{}.DecodeMessage(data)
	Must(err)
	return value.(M)
}

// Must panics on an error that only a bug can cause.
func Must(err error) {
	if err != nil {
		panic(fmt.Errorf("broken invariant: %w", err))
	}
}

// file makes each step one record, so that a crash keeps the changes of all parts or of none.
// A record is the identity, and then for each part its length in bytes and its varints.
type file struct {
	self    node.Identity
	parts   []Stored
	journal journal.Writer
}

// load takes the file of an earlier identity for empty.
func (f *file) load(disk []byte) {
	records, _ := journal.Read(disk)
	if len(records) == 0 || node.Identity(records[0][0]) != f.self {
		return
	}
	for _, record := range records {
		record = record[1:]
		for _, part := range f.parts {
			var data []byte
			length := record[0]
			for record = record[1:]; uint64(len(data)) < length; record = record[1:] {
				data = binary.AppendUvarint(data, record[0])
			}
			if length > 0 {
				part.Load(data)
			}
		}
	}
}

func (f *file) store(out *node.Effects) {
	switch changed := f.put(Stored.Changes); {
	case !changed:
	case f.journal.NeedsSnapshot():
		f.put(Stored.Snapshot)
		f.journal.Replace(out)
	default:
		f.journal.Append(out)
	}
}

// put starts a record anew, and reports whether any part had something for it.
func (f *file) put(contents func(Stored) []byte) (filled bool) {
	f.journal.Discard()
	f.journal.Put(uint64(f.self))
	for _, part := range f.parts {
		data := contents(part)
		f.journal.Put(uint64(len(data)))
		for len(data) > 0 {
			value, size := binary.Uvarint(data)
			f.journal.Put(value)
			data = data[size:]
			filled = true
		}
	}
	return filled
}
