package member

import (
	"encoding/binary"
	"maps"
	"slices"
)

// disk is a folder behind a cache. What a process wrote and did not sync is there for the next
// process, unless the power is cut.
type disk struct {
	data    map[string][]byte // whose values never change
	changes []change          // that are yet to be written
	touched []string          // the keys of counters and holds that were written since the last sync
	// synced is what a power cut would leave, while that is not the data.
	synced  map[string][]byte
	durable *meta // or nil, if it is yet to be decoded
	books   *books
}

// change puts a value, or else drops the keys up to an end.
type change struct {
	key, end string
	value    []byte
}

const (
	metaKey                     = string(rune(metaPrefix))
	counterKeys, counterKeysEnd = string(rune(counterPrefix)), string(rune(counterPrefix + 1))
)

func newDisk() *disk { return &disk{data: map[string][]byte{}} }

func (f *disk) durableData() map[string][]byte {
	if f.synced != nil {
		return f.synced
	}
	return f.data
}

// copy is what a backup holds.
func (f *disk) copy() *disk { return &disk{data: maps.Clone(f.durableData())} }

func (f *disk) equals(other *disk) bool { return maps.EqualFunc(f.data, other.data, slices.Equal) }

func (f *disk) loseCache() {
	f.data = f.durableData()
	f.synced = nil
	f.touched = nil
}

func (f *disk) Get(key []byte) ([]byte, error) { return f.data[string(key)], nil }

func (f *disk) keysWithin(from, to string) (keys []string) {
	for key := range f.data {
		if from <= key && key < to {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (f *disk) Scan(from, to []byte, visit func(key, value []byte) error) error {
	for _, key := range f.keysWithin(string(from), string(to)) {
		if err := visit([]byte(key), f.data[key]); err != nil {
			return err
		}
	}
	return nil
}

func (f *disk) Put(key, value []byte) {
	f.changes = append(f.changes, change{key: string(key), value: slices.Clone(value)})
}

func (f *disk) Delete(key []byte) { f.Drop(key, append(slices.Clip(key), 0)) }

func (f *disk) Drop(from, to []byte) {
	f.changes = append(f.changes, change{key: string(from), end: string(to)})
}

func (f *disk) write() {
	for _, c := range f.changes {
		if c.key[0] == holdPrefix {
			f.touched = append(f.touched, c.key)
		}
		if c.end != "" {
			maps.DeleteFunc(f.data, func(key string, _ []byte) bool { return c.key <= key && key < c.end })
			continue
		}
		f.data[c.key] = c.value
		if c.key[0] == counterPrefix || c.key[0] == quotaPrefix {
			f.touched = append(f.touched, c.key)
		}
	}
	f.changes = f.changes[:0]
}

func (f *disk) writeUnsynced() {
	if f.synced == nil {
		f.synced = maps.Clone(f.data)
	}
	f.write()
}

// sync returns the keys of the counters and holds that it made durable, which are good until the next write.
func (f *disk) sync() []string {
	keys := f.touched
	f.touched = keys[:0]
	f.synced = nil
	return keys
}

// Commit is for writers other than a machine's member, of which the ledger knows nothing.
func (f *disk) Commit() error {
	f.write()
	f.sync()
	f.durable = nil
	f.books = nil
	return nil
}

// meta returns the one that is durable.
func (f *disk) meta() *meta {
	if f.durable == nil {
		f.durable = metaIn(f.durableData())
	}
	return f.durable
}

func metaIn(data map[string][]byte) *meta {
	if data[metaKey] == nil {
		return &meta{Claim: 1, Runs: history{{}}}
	}
	return decode[meta](data[metaKey][1:])
}

// onShelf returns nil if the folder has nothing under an idempotency key.
func (f *disk) onShelf(prefix byte, key string) []byte {
	newest := f.meta().Keys.Generation
	for _, generation := range [...]uint64{newest + 1, newest, newest - 1} { // the meta lags within a write
		place := binary.BigEndian.AppendUint64([]byte{prefix}, generation)
		if data := f.data[string(place)+key]; data != nil {
			return data
		}
	}
	return nil
}

// remember spares decoding the meta after each write. Each start checks that it would give the same.
func (f *disk) remember(written *meta) {
	runs := slices.Clone(written.Runs)
	*f.meta() = *written
	f.durable.Runs = runs
}

// stamps is a machine's runtime folder. Those from before its last power cut are stale.
type stamps struct{ fresh, stale map[uint64]Mark }

func newStamps() *stamps { return &stamps{fresh: map[uint64]Mark{}} }

func (s *stamps) ReadStamp(folder uint64) (Mark, bool, error) {
	if mark, isFresh := s.fresh[folder]; isFresh {
		return mark, true, nil
	}
	return s.stale[folder], false, nil
}

func (s *stamps) WriteStamp(folder uint64, mark Mark) error {
	s.fresh[folder] = mark
	return nil
}
