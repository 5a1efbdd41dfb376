// Package journal frames records of numbers for a file whose last write may be torn.
//
// A record is a 4-byte length, a 4-byte CRC-32C, and a body of unsigned varints.
// A file starts with a snapshot, which replaced the file before it all at once.
package journal

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
)

const (
	frameBytes = 8
	// slackBytes is how much longer than twice its snapshot a file may grow.
	slackBytes = 1024
)

var checksums = crc32.MakeTable(crc32.Castagnoli)

// ErrUnreadable reports a file that no torn write can explain.
var ErrUnreadable = errors.New("the disk holds no journal that this version can read")

// Writer builds one record at a time. The zero Writer needs a snapshot first,
// which also removes any torn tail that an earlier process left.
type Writer struct {
	record     []byte // with room for its frame, or empty
	spareBytes int
}

// Put adds numbers to the record.
func (w *Writer) Put(values ...uint64) {
	if len(w.record) == 0 {
		w.record = append(slices.Grow(w.record, 48), make([]byte, frameBytes)...)
	}
	for _, value := range values {
		w.record = binary.AppendUvarint(w.record, value)
	}
}

// NeedsSnapshot reports that the file has no room for the record.
func (w *Writer) NeedsSnapshot() bool { return len(w.record) >= w.spareBytes }

// Discard empties the record.
func (w *Writer) Discard() { w.record = w.record[:0] }

// Append has the record, unless it is empty, written at the end of the file.
func (w *Writer) Append(out *node.Effects) {
	if len(w.record) > 0 {
		w.spareBytes -= len(w.record)
		out.Writes = append(out.Writes, node.Write{Data: w.seal()})
	}
}

// Replace has the record written as the snapshot of a new file.
func (w *Writer) Replace(out *node.Effects) {
	w.spareBytes = len(w.record) + slackBytes
	out.Writes = append(out.Writes, node.Write{Data: w.seal(), Replace: true})
}

// seal frames the record, and returns it until the next Put.
func (w *Writer) seal() []byte {
	record, body := w.record, w.record[frameBytes:]
	binary.LittleEndian.PutUint32(record, uint32(len(body)))
	binary.LittleEndian.PutUint32(record[4:], crc32.Checksum(body, checksums))
	w.Discard()
	return record
}

// Read returns the records of a file, up to the first that is torn.
func Read(file []byte) (records [][]uint64, err error) {
	for len(file) >= frameBytes {
		size, rest := binary.LittleEndian.Uint32(file), file[frameBytes:]
		if size == 0 || uint64(size) > uint64(len(rest)) ||
			crc32.Checksum(rest[:size], checksums) != binary.LittleEndian.Uint32(file[4:]) {
			break
		}
		values := make([]uint64, 0, size)
		for body := rest[:size]; len(body) > 0; {
			value, n := binary.Uvarint(body)
			if n <= 0 {
				return nil, ErrUnreadable
			}
			values, body = append(values, value), body[n:]
		}
		records, file = append(records, values), rest[size:]
	}
	if len(records) == 0 && len(file) > 0 {
		return nil, ErrUnreadable // a snapshot is never torn
	}
	return records, nil
}
