package journal_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/model/node"
)

var records = [][]uint64{{1, 2}, {math.MaxUint64}, {0, 300, 0}, {0}}

// write returns a file of records, and where each ends.
func write(t testing.TB, records [][]uint64) (file []byte, ends []int) {
	var w journal.Writer
	for i, record := range records {
		var out node.Effects
		w.Put(record...)
		if i == 0 {
			w.Replace(&out)
		} else {
			w.Append(&out)
		}
		if len(out.Writes) != 1 || out.Writes[0].Replace != (i == 0) {
			t.Fatalf("record %d gave %+v", i, out.Writes)
		}
		file = append(file, out.Writes[0].Data...)
		ends = append(ends, len(file))
	}
	return file, ends
}

func TestAFileThatEndsEarlyOrInZerosGivesItsWholeRecords(t *testing.T) {
	file, ends := write(t, records)
	for length, whole := ends[0], 0; length <= len(file); length++ {
		if length == ends[whole] {
			whole++
		}
		for _, zeros := range []int{0, 1, 7, len(file) - length, 4096} {
			if got, err := journal.Read(append(file[:length:length], make([]byte, zeros)...)); err != nil || !reflect.DeepEqual(got, records[:whole]) {
				t.Errorf("the first %d bytes and %d zeros give %v, %v", length, zeros, got, err)
			}
		}
	}
}

func TestNoOneOrTwoFlippedBitsPassForATornWrite(t *testing.T) {
	file, _ := write(t, records)
	for first := range 8 * len(file) {
		for second := first; second < 8*len(file); second++ {
			damaged := slices.Clone(file)
			damaged[first/8] ^= 1 << (first % 8)
			if second != first {
				damaged[second/8] ^= 1 << (second % 8)
			}
			if got, err := journal.Read(damaged); !errors.Is(err, journal.ErrDamaged) {
				t.Fatalf("with bits %d and %d flipped, it gives %v, %v", first, second, got, err)
			}
		}
	}
}

func TestOtherDamage(t *testing.T) {
	file, ends := write(t, records)
	for name, damaged := range map[string][]byte{
		"a torn snapshot":           file[:ends[0]-1],
		"nothing but zeros":         make([]byte, 100),
		"a byte of garbage":         append(slices.Clip(file), 7),
		"garbage after zeros":       append(slices.Clip(file), 0, 0, 0, 7),
		"a record that is left out": slices.Concat(file[:ends[0]], file[ends[1]:]),
		"a record that comes again": slices.Concat(file, file[ends[2]:]),
		"a record of zeros":         slices.Concat(file[:ends[0]], make([]byte, ends[1]-ends[0]), file[ends[1]:]),
	} {
		if got, err := journal.Read(damaged); !errors.Is(err, journal.ErrDamaged) {
			t.Errorf("%s gives %v, %v", name, got, err)
		}
	}
}

// Whatever follows a file, its own records are all that can be read first.
func FuzzRead(f *testing.F) {
	file, ends := write(f, records)
	f.Add(file)
	f.Add(file[ends[0]:])
	f.Add([]byte("\x03\x00\x00\x00\a\xb2N7\x01\x00\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := journal.Read(data); err == nil && len(got) == 0 && len(data) > 0 {
			t.Errorf("%x passes for an empty file", data)
		}
		if got, _ := journal.Read(slices.Concat(file, data)); len(got) < len(records) || !reflect.DeepEqual(got[:len(records)], records) {
			t.Errorf("after the file, %x leaves %v", data, got)
		}
	})
}
