package machine

import (
	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Disk is one file, and the writes to it that a crash could still lose. Writes become durable
// in the order in which they were made. The zero Disk is empty.
type Disk struct {
	// These count the current process's writes: made, and durable.
	written, synced int64

	file File
	// cache holds the bytes of the unsynced writes, from cacheStart on.
	cache      []byte
	cacheStart int
	unsynced   fifo.Queue[cachedWrite]
	compacted  bool
}

type cachedWrite struct {
	size    int
	replace bool
}

// Reset makes the disk a new one, and keeps its memory.
func (d *Disk) Reset() {
	d.unsynced.Empty()
	*d = Disk{file: File{data: d.file.data[:0]}, cache: d.cache[:0], unsynced: d.unsynced}
}

// File returns what is durable.
func (d *Disk) File() *File { return &d.file }

// Written counts the writes of the current process.
func (d *Disk) Written() int64 { return d.written }

// Synced counts those of them that are durable.
func (d *Disk) Synced() int64 { return d.synced }

// Dirty reports that some write is not durable yet.
func (d *Disk) Dirty() bool { return d.synced < d.written }

// Compacted reports that a process has replaced a file that it wrote with a shorter one.
func (d *Disk) Compacted() bool { return d.compacted }

// Write begins a write.
func (d *Disk) Write(write node.Write) {
	d.cache = append(d.cache, write.Data...)
	d.unsynced.Push(cachedWrite{len(write.Data), write.Replace})
	d.written++
}

// Sync makes the process's first count writes durable.
func (d *Disk) Sync(count int64) {
	f := &d.file
	for ; d.synced < count; d.synced++ {
		write := d.unsynced.Pop()
		if write.replace {
			d.compacted = d.compacted || d.synced > 0 && write.size < len(f.data)
			f.data = f.data[:0]
			f.unreadable = false
		}
		if len(f.data) == 0 {
			f.startBytes = write.size
		}
		f.data = append(f.data, d.cache[d.cacheStart:][:write.size]...)
		d.cacheStart += write.size
	}
	if d.cacheStart > len(d.cache)/2 {
		d.cache = append(d.cache[:0], d.cache[d.cacheStart:]...)
		d.cacheStart = 0
	}
}

// Crash keeps some first part of the unsynced writes, as fate says; if last is above 0, that
// many are not kept whole. It returns roughly what became of them, and how many were not.
func (d *Disk) Crash(fate scenario.Unsynced, last int64, draws *random.Stream) (result scenario.Unsynced, lost int64) {
	count := d.unsynced.Len()
	var whole int
	var tears bool
	switch fate {
	case scenario.UnsyncedKept:
		whole = count
	case scenario.UnsyncedTorn:
		whole = max(count-1, 0)
		tears = true
	case scenario.UnsyncedRandom:
		place := draws.Below(2*count + 1) // between two writes, or inside one
		whole = place / 2
		tears = place%2 == 1
	}
	if last > 0 {
		whole = int(max(int64(count)-last, 0))
	}
	d.Sync(d.synced + int64(whole))

	result = scenario.UnsyncedLost
	if whole == count {
		result = scenario.UnsyncedKept
	} else if next := d.unsynced.At(0); tears && !next.replace && next.size > 1 {
		kept := next.size / 2
		if fate == scenario.UnsyncedRandom {
			kept = 1 + draws.Below(next.size-1)
		}
		d.file.data = append(d.file.data, d.cache[d.cacheStart:][:kept]...)
		result = scenario.UnsyncedTorn
	}
	d.unsynced.Empty()
	d.cache = d.cache[:0]
	d.cacheStart = 0
	d.written, d.synced = 0, 0
	return result, int64(count - whole)
}
