package store

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/cockroachdb/pebble/v2"

	"github.com/escrowsim/escrowsim/internal/member"
)

// Pebble takes damage at the end of its manifest for a torn write too. It then forgets a table,
// which loses commits from the middle, and brings back what they had overwritten. So each commit
// stores its number, and adds one to a tally. The two differ if any commit before the last is lost.
//
// Both keys are below all of the core's.
var numberKey, tallyKey = []byte{0, 0}, []byte{0, 1}

// countCommit adds the number and the tally to the changes.
func (s *Store) countCommit() {
	s.commits++
	s.Put(numberKey, binary.AppendUvarint(nil, s.commits))
	if s.err == nil {
		s.err = s.batch.Merge(tallyKey, []byte{1}, nil)
	}
}

// checkCommits reads their number, which must be at least so high.
func (s *Store) checkCommits(witnessed uint64) error {
	var counts [2]uint64
	for i, key := range [][]byte{numberKey, tallyKey} {
		value, err := s.Get(key)
		if err != nil {
			return err
		}
		counts[i], _ = binary.Uvarint(value)
	}
	s.commits = counts[0]
	if made, found := max(s.commits, witnessed), counts[1]; found != made {
		return fmt.Errorf("%w: %d of its %d commits can be read", member.ErrDamaged, found, made)
	}
	return nil
}

var adder = &pebble.Merger{Name: "escrowsim.sum", Merge: func(_, value []byte) (pebble.ValueMerger, error) {
	s := new(sum)
	return s, s.MergeNewer(value)
}}

// sum adds up varints.
type sum uint64

func (s *sum) MergeNewer(value []byte) error {
	term, _ := binary.Uvarint(value)
	*s += sum(term)
	return nil
}

func (s *sum) MergeOlder(value []byte) error { return s.MergeNewer(value) }

func (s *sum) Finish(bool) ([]byte, io.Closer, error) {
	return binary.AppendUvarint(nil, uint64(*s)), nil, nil
}
