// Package journal frames records of numbers, so that a torn last write can be told from damage.
//
// A file is "escj", the version (2), and records. The first is a snapshot, which
// replaced the file before it all at once. A record is
//
//	0xE5 | length | its hash | body of unsigned varints | CRC-32C | 0xFF
//
// with 4 bytes, low first, for each number. The CRC runs on from the record before, so
// a record counts only in its own place. A file that ends early, or in zeros, is torn.
// One flipped bit can pass for neither, as the length has a check of its own and the last byte
// has many bits set.
package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
)

const (
	name, version        = "escj", 2
	startMark, endMark   = 0xe5, 0xff
	headBytes, tailBytes = 9, 5
	// slackBytes is how much longer than twice its snapshot a file may grow.
	slackBytes = 1536
)

var checksums = crc32.MakeTable(crc32.Castagnoli)

// ErrDamaged reports a file that no torn write can explain.
var ErrDamaged = errors.New("the file is damaged")

// Writer builds one record at a time. The zero Writer needs a snapshot first,
// which also removes any torn tail that an earlier process left.
type Writer struct {
	record     []byte // with room for the file's name and the head, or empty
	spareBytes int
	checksum   uint32 // of the last record
}

const recordStart = len(name) + 1

// Put adds numbers to the record.
func (w *Writer) Put(values ...uint64) {
	if len(w.record) == 0 {
		w.reserve()
	}
	for _, value := range values {
		w.record = binary.AppendUvarint(w.record, value)
	}
}

// PutBytes adds bytes as they are, which [Bodies] gives back.
func (w *Writer) PutBytes(data []byte) {
	if len(w.record) == 0 {
		w.reserve()
	}
	w.record = append(w.record, data...)
}

func (w *Writer) reserve() {
	if w.record == nil {
		w.record = append(append(make([]byte, 0, 64), name...), version, startMark)
	}
	w.record = w.record[:recordStart+headBytes]
}

// NeedsSnapshot reports that the file has no room for the record.
func (w *Writer) NeedsSnapshot() bool { return len(w.record) >= w.spareBytes }

// Discard empties the record.
func (w *Writer) Discard() { w.record = w.record[:0] }

// Append has the record, unless it is empty, written at the end of the file.
func (w *Writer) Append(out *node.Effects) {
	if len(w.record) > 0 {
		record := w.seal()[recordStart:]
		w.spareBytes -= len(record)
		out.Writes = append(out.Writes, node.Write{Data: record})
	}
}

// Replace has the record written as the snapshot of a new file.
func (w *Writer) Replace(out *node.Effects) {
	w.spareBytes = len(w.record) + slackBytes
	w.checksum = 0
	out.Writes = append(out.Writes, node.Write{Data: w.seal(), Replace: true})
}

// seal frames the record, and returns it until the next Put.
func (w *Writer) seal() []byte {
	head, body := w.record[recordStart:], w.record[recordStart+headBytes:]
	binary.LittleEndian.PutUint32(head[1:], uint32(len(body)))
	binary.LittleEndian.PutUint32(head[5:], hashOf(uint32(len(body))))
	w.checksum = crc32.Update(w.checksum, checksums, body)
	sealed := append(binary.LittleEndian.AppendUint32(w.record, w.checksum), endMark)
	w.record = sealed[:0]
	return sealed
}

// Read returns the records of a file of either version, less a last one that is torn.
// With an error, it returns those before the damage.
func Read(file []byte) (records [][]uint64, err error) {
	bodies, err := Bodies(file)
	size := 0
	for _, body := range bodies {
		size += len(body)
	}
	room := make([]uint64, 0, size)
	records = slices.Grow(records, len(bodies))
	for _, body := range bodies {
		values, whole := appendNumbers(room, body)
		if !whole {
			return records, fmt.Errorf("%w: a record ends within a number", ErrDamaged)
		}
		records = append(records, slices.Clip(values))
		room = values[len(values):]
	}
	return records, err
}

// Bodies is [Read] for records of bytes, which are parts of the file.
func Bodies(file []byte) (records [][]byte, err error) {
	rest, named := bytes.CutPrefix(file, []byte(name))
	switch {
	case !named:
		records = readVersion1(file)
	case len(rest) > 0 && rest[0] != version:
		return nil, fmt.Errorf("%w, or of a later release: it has version %d, and this build reads up to %d", ErrDamaged, rest[0], version)
	default:
		records, err = readRecords(bytes.TrimRight(file, "\x00"))
	}
	if err == nil && len(records) == 0 && len(file) > 0 {
		err = fmt.Errorf("%w: it does not start with a whole snapshot", ErrDamaged) // which is never torn
	}
	return records, err
}

func readRecords(file []byte) (records [][]byte, err error) {
	var checksum uint32
	for offset := recordStart; offset < len(file); {
		rest := file[offset:]
		if !startsRecord(rest) {
			return records, fmt.Errorf("%w: no record starts at byte %d", ErrDamaged, offset)
		}
		if len(rest) < headBytes || int64(binary.LittleEndian.Uint32(rest[1:])) > int64(len(rest)-headBytes-tailBytes) {
			break
		}
		end := headBytes + int(binary.LittleEndian.Uint32(rest[1:]))
		checksum = crc32.Update(checksum, checksums, rest[headBytes:end])
		if binary.LittleEndian.Uint32(rest[end:]) != checksum || rest[end+tailBytes-1] != endMark {
			return records, fmt.Errorf("%w: the record at byte %d fails its checksum", ErrDamaged, offset)
		}
		records = append(records, rest[headBytes:end])
		offset += end + tailBytes
	}
	return records, nil
}

// startsRecord checks as much of a head as there is.
func startsRecord(rest []byte) bool {
	if len(rest) < 5 {
		return rest[0] == startMark
	}
	var hash [4]byte
	binary.LittleEndian.PutUint32(hash[:], hashOf(binary.LittleEndian.Uint32(rest[1:])))
	return rest[0] == startMark && bytes.HasPrefix(hash[:], rest[5:min(len(rest), headBytes)])
}

// hashOf is one to one, and spreads each bit over the others.
func hashOf(length uint32) uint32 {
	length = ^length * 0x9e3779b1
	return (length ^ length>>15) * 0x85ebca6b
}

func appendNumbers(values []uint64, body []byte) (longer []uint64, whole bool) {
	for len(body) > 0 {
		value, n := binary.Uvarint(body)
		if n <= 0 {
			return nil, false
		}
		values = append(values, value)
		body = body[n:]
	}
	return values, true
}

// readVersion1 reads records that are a length, a CRC-32C and a body. It must take
// any bad one for torn.
func readVersion1(file []byte) (records [][]byte) {
	for len(file) >= 8 {
		size, rest := binary.LittleEndian.Uint32(file), file[8:]
		if size == 0 || uint64(size) > uint64(len(rest)) || crc32.Checksum(rest[:size], checksums) != binary.LittleEndian.Uint32(file[4:]) {
			break
		}
		records = append(records, rest[:size])
		file = rest[size:]
	}
	return records
}
