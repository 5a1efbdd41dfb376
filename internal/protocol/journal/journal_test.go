package journal_test

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"github.com/escrowsim/escrowsim/internal/protocol/journal"
	"github.com/escrowsim/escrowsim/model/node"
)

func TestATornFileGivesItsWholeRecords(t *testing.T) {
	records := [][]uint64{{1, 2}, {math.MaxUint64}, {0, 300, 0}}
	var w journal.Writer
	var file []byte
	var ends []int
	for _, record := range records {
		var out node.Effects
		if w.Put(record...); w.NeedsSnapshot() {
			w.Replace(&out)
		} else {
			w.Append(&out)
		}
		if out.Writes[0].Replace != (len(file) == 0) {
			t.Errorf("record %v: Replace is %v", record, out.Writes[0].Replace)
		}
		file = append(file, out.Writes[0].Data...)
		ends = append(ends, len(file))
	}
	for length, whole := ends[0], 0; length <= len(file); length++ {
		if length == ends[whole] {
			whole++
		}
		if got, err := journal.Read(file[:length]); err != nil || !reflect.DeepEqual(got, records[:whole]) {
			t.Errorf("the first %d bytes give %v, %v", length, got, err)
		}
	}
	file[len(file)-1]++
	if got, _ := journal.Read(file); len(got) != 2 {
		t.Errorf("a damaged last record gives %v", got)
	}
	if _, err := journal.Read(file[:ends[0]-1]); !errors.Is(err, journal.ErrUnreadable) {
		t.Errorf("a damaged snapshot gives %v", err)
	}
}
