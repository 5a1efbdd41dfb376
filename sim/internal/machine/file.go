package machine

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/random"
)

// File is the durable bytes of a disk, with what has been done to them behind the node's back.
// The zero File is empty and sound.
type File struct {
	data []byte
	// tainted says that the file is not what its identity last made durable.
	tainted bool
	// unreadable says that this goes for its start too, by which a new identity tells that the file is an old one's.
	unreadable bool
	startBytes int // the length of the write that the file starts with
}

// Bytes returns the content, until the file next changes.
func (f *File) Bytes() []byte { return f.data }

// Empty reports that there is no content.
func (f *File) Empty() bool { return len(f.data) == 0 }

// Tainted reports that a node has cause to halt on the file.
func (f *File) Tainted() bool { return f.tainted }

// Copy returns a backup.
func (f *File) Copy() File {
	backup := *f
	backup.data = slices.Clone(f.data)
	return backup
}

// Restore puts a backup in the file's place. If that is announced, a new identity will read
// it, and needs no more than its start.
func (f *File) Restore(backup *File, announced bool) {
	*f = backup.Copy()
	f.tainted = f.unreadable || !announced
}

// FlipBit flips a bit, counted from 1 at the end and round again. If which is 0, it is drawn.
// FlipBit returns which it was.
func (f *File) FlipBit(which int64, draws *random.Stream) int64 {
	f.tainted = true
	size := 8 * int64(len(f.data))
	if size == 0 {
		return which
	}
	if which == 0 {
		which = random.Between(draws, 1, size)
	}
	bit := size - 1 - (which-1)%size
	f.data[bit/8] ^= 1 << (bit % 8)
	f.unreadable = f.unreadable || bit/8 < int64(f.startBytes)
	return which
}

// AddZeros adds a tail of zeros. An ordinary crash can leave one, so it does not taint the file.
func (f *File) AddZeros(count int64) { f.data = append(f.data, make([]byte, count)...) }

// AddGarbage adds a tail of noise, which is the same under any seed.
func (f *File) AddGarbage(count int64) {
	noise := random.New(uint64(count), 0)
	f.data = slices.Grow(f.data, int(count))
	for range count {
		f.data = append(f.data, byte(noise.Uint64()))
	}
	f.tainted = true
}

// MixUp puts another replica's content in the file.
func (f *File) MixUp(other *File) {
	f.data = slices.Clone(other.data)
	f.tainted, f.unreadable = true, true
}
