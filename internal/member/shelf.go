package member

import "encoding/binary"

// shelf keeps values by idempotency key, on disk, in two generations. When a new one begins,
// the oldest is dropped whole. So a value lasts for one to two lifetimes from when it was last put.
type shelf struct {
	prefix byte
	folder *folder
	// generation is the newest as of the last save.
	generation uint64
	// fresh holds what was put in this round, and order its keys, so that writes do not depend on a map's.
	fresh  map[string][]byte
	order  []string
	buffer []byte
}

func newShelf(prefix byte, f *folder) shelf {
	return shelf{prefix: prefix, folder: f, generation: f.Keys.Generation, fresh: map[string][]byte{}}
}

func (s *shelf) oldest() uint64 { return max(s.folder.Keys.Generation, 1) - 1 }

const shelfHead = 9 // the prefix and the generation

// diskKey is good until the next call.
func (s *shelf) diskKey(generation uint64, key string) []byte {
	s.buffer = append(binary.BigEndian.AppendUint64(append(s.buffer[:0], s.prefix), generation), key...)
	return s.buffer
}

// get returns nil for a key that it lacks. The value is good until the next use of the disk.
func (s *shelf) get(key string) ([]byte, error) {
	if value, found := s.fresh[key]; found {
		return value, nil
	}
	newest := s.folder.Keys.Generation
	value, err := s.folder.disk.Get(s.diskKey(newest, key))
	if value != nil || err != nil || newest == 0 {
		return value, err
	}
	return s.folder.disk.Get(s.diskKey(newest-1, key))
}

// put keeps the value.
func (s *shelf) put(key string, value []byte) {
	if _, found := s.fresh[key]; !found {
		s.order = append(s.order, key)
	}
	s.fresh[key] = value
}

// scan visits what was saved, from a place that an earlier visit was given, or else from the start.
func (s *shelf) scan(from []byte, visit func(place []byte, key string, value []byte) error) error {
	return s.folder.disk.Scan(append([]byte{s.prefix}, from...), []byte{s.prefix + 1}, func(key, value []byte) error {
		return visit(key[1:], string(key[shelfHead:]), value)
	})
}

func (s *shelf) save() {
	f := s.folder
	if s.generation != f.Keys.Generation {
		s.generation = f.Keys.Generation
		f.disk.Drop([]byte{s.prefix}, s.diskKey(s.oldest(), ""))
		f.rewrite()
	}
	if len(s.order) == 0 {
		return
	}
	for _, key := range s.order {
		f.disk.Put(s.diskKey(s.generation, key), s.fresh[key])
	}
	f.change()
	clear(s.fresh)
	clear(s.order)
	s.order = s.order[:0]
}
