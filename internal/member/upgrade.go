package member

import (
	"strconv"
	"strings"
)

// Version 1 of a folder has no notes, and lists only its last 32 runs. Its server took an
// idempotency key in quotes for another than the same key without them.

func (f *meta) inferWhatVersion1Lacks() {
	f.Declared = f.joining() && (f.Claim > 1 || f.Roster[f.Slot&(Slots-1)].Lives > 0)
	if !f.joining() {
		f.Served = *f.Runs.last()
	}
}

// upgrade makes a note of each deposit that version 1 has a receipt for, so that the peers
// learn of its key. The first write stores all of that, or none.
func (m *Member) upgrade() error {
	f := &m.folder
	if f.Version == folderVersion {
		return nil
	}
	f.Version = folderVersion
	f.Keys.QuotedBefore = f.Keys.Generation + 1
	f.Uncopied = m.cluster.named
	for slot := range m.cluster.gone.all {
		f.Terms[slot].Until = 1
	}
	return m.keys.receipts.scan(nil, func(_ []byte, key string, value []byte) error {
		r, err := readReceipt(key, value)
		if err != nil || r.Kind != Deposit {
			return err
		}
		credited := &note{Credited: true, order: r.order}
		m.deposits.putNote(key, credited)
		if bare, err := strconv.Unquote(key); err == nil && strings.HasPrefix(key, `"`) {
			m.deposits.putNote(bare, credited)
		}
		return nil
	})
}
