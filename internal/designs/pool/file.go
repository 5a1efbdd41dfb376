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
	// Changes writes what has changed since the last call, or nothing.
	Changes(*varint.Coder)
	// Snapshot writes all that it keeps, in the same form.
	Snapshot(*varint.Coder)
	// Load takes a snapshot, and then each of the changes that followed it. It must not keep the bytes.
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
	coder   varint.Coder
	encoded []byte // memory for what a part writes
}

// load takes the file of an earlier identity for empty.
func (f *file) load(disk []byte) {
	records, _ := journal.Bodies(disk)
	for _, record := range records {
		owner, rest := cutNumber(record)
		if node.Identity(owner) != f.self {
			return
		}
		for _, part := range f.parts {
			length, data := cutNumber(rest)
			if length > 0 {
				part.Load(data[:length])
			}
			rest = data[length:]
		}
	}
}

func cutNumber(data []byte) (number uint64, rest []byte) {
	number, size := binary.Uvarint(data)
	return number, data[size:]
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
func (f *file) put(contents func(Stored, *varint.Coder)) (filled bool) {
	f.journal.Discard()
	f.journal.Put(uint64(f.self))
	for _, part := range f.parts {
		f.encoded = f.coder.Write(f.encoded[:0], func(c *varint.Coder) { contents(part, c) })
		f.journal.Put(uint64(len(f.encoded)))
		if len(f.encoded) > 0 {
			f.journal.PutBytes(f.encoded)
			filled = true
		}
	}
	return filled
}
