package member

import (
	"maps"
	"slices"
)

// disk is a folder behind a cache. What a process wrote and did not sync is there for the next
// process, unless the power is cut.
type disk struct {
	synced, cached map[string]string
	changes        []func(map[string]string)
	touched        []string // keys changed since the last sync
	decoded        *meta    // from synced, or nil
}

func newDisk() *disk { return &disk{synced: map[string]string{}, cached: map[string]string{}} }

// afterPowerCut is also what a backup holds.
func (f *disk) afterPowerCut() *disk {
	return &disk{synced: maps.Clone(f.synced), cached: maps.Clone(f.synced)}
}

func (f *disk) Get(key []byte) ([]byte, error) {
	if value, found := f.cached[string(key)]; found {
		return []byte(value), nil
	}
	return nil, nil
}

func (f *disk) Scan(from, to []byte, visit func(key, value []byte) error) (err error) {
	for _, key := range slices.Sorted(maps.Keys(f.cached)) {
		if string(from) <= key && key < string(to) && err == nil {
			err = visit([]byte(key), []byte(f.cached[key]))
		}
	}
	return err
}

func (f *disk) Put(key, value []byte) {
	k, v := string(key), string(value)
	f.changes = append(f.changes, func(data map[string]string) { data[k], f.touched = v, append(f.touched, k) })
}

func (f *disk) Drop(from, to []byte) {
	low, high := string(from), string(to)
	f.changes = append(f.changes, func(data map[string]string) {
		for key := range data {
			if low <= key && key < high {
				delete(data, key)
				f.touched = append(f.touched, key)
			}
		}
	})
}

func (f *disk) write() {
	for _, change := range f.changes {
		change(f.cached)
	}
	f.changes = nil
}

// sync returns the keys that it made durable.
func (f *disk) sync() (keys []string) {
	keys, f.touched, f.decoded = f.touched, nil, nil
	slices.Sort(keys)
	for _, key := range keys {
		if value, found := f.cached[key]; found {
			f.synced[key] = value
		} else {
			delete(f.synced, key)
		}
	}
	return keys
}

func (f *disk) Commit() error { f.write(); f.sync(); return nil }

// meta returns the one that is durable, or an empty one.
func (f *disk) meta() *meta {
	data := f.synced[string(metaPrefix)]
	if data == "" {
		return &meta{Claim: 1}
	}
	if f.decoded == nil {
		f.decoded = decode[meta]([]byte(data[1:]))
	}
	return f.decoded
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
