package sim

import (
	"github.com/escrowsim/escrowsim/internal/base/fifo"
	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// disk is one file, and the writes to it that a crash could still lose.
type disk struct {
	durable []byte
	// cache holds the bytes of the unsynced writes, from cacheStart on.
	cache      []byte
	cacheStart int
	unsynced   fifo.Queue[cachedWrite]
	// These count the current process's writes: made, durable, and reported to it as durable.
	written, synced, reported int64
	// tainted says that the file is not what its identity last made durable, so that a node may halt on it.
	tainted bool
	// unreadable says that this goes for its start too, by which a new identity tells that the file is an old one's.
	unreadable bool
	startBytes int // the length of the write that the file starts with
	// compacted says that the process has replaced the file with a shorter one.
	compacted bool
}

type cachedWrite struct {
	size    int
	replace bool
}

func (d *disk) write(write node.Write) {
	d.cache = append(d.cache, write.Data...)
	d.unsynced.Push(cachedWrite{len(write.Data), write.Replace})
	d.written++
}

// sync makes the process's first count writes durable.
func (d *disk) sync(count int64) {
	for ; d.synced < count; d.synced++ {
		write := d.unsynced.Pop()
		if write.replace {
			d.compacted = d.compacted || d.synced > 0 && write.size < len(d.durable)
			d.durable, d.unreadable = d.durable[:0], false
		}
		if len(d.durable) == 0 {
			d.startBytes = write.size
		}
		d.durable = append(d.durable, d.cache[d.cacheStart:][:write.size]...)
		d.cacheStart += write.size
	}
	if d.cacheStart > len(d.cache)/2 {
		d.cache, d.cacheStart = d.cache[:copy(d.cache, d.cache[d.cacheStart:])], 0
	}
}

// crash keeps some first part of the unsynced writes, and says roughly which,
// and how many of them were not kept whole.
func (d *disk) crash(fate scenario.Unsynced, last int64, draws *random.Stream) (result scenario.Unsynced, lost int64) {
	count := d.unsynced.Len()
	whole, tears := 0, false
	switch fate {
	case scenario.UnsyncedKept:
		whole = count
	case scenario.UnsyncedTorn:
		whole, tears = max(count-1, 0), true
	case scenario.UnsyncedRandom:
		place := draws.Below(2*count + 1) // between two writes, or inside one
		whole, tears = place/2, place%2 == 1
	}
	if last > 0 {
		whole = int(max(int64(count)-last, 0))
	}
	d.sync(d.synced + int64(whole))

	result = scenario.UnsyncedLost
	if whole == count {
		result = scenario.UnsyncedKept
	} else if next := d.unsynced.At(0); tears && !next.replace && next.size > 1 {
		kept := next.size / 2
		if fate == scenario.UnsyncedRandom {
			kept = 1 + draws.Below(next.size-1)
		}
		d.durable, result = append(d.durable, d.cache[d.cacheStart:][:kept]...), scenario.UnsyncedTorn
	}
	d.unsynced.Empty()
	d.cache, d.cacheStart, d.written, d.synced, d.reported = d.cache[:0], 0, 0, 0, 0
	return result, int64(count - whole)
}

// write starts a step's writes. Each is durable one sync time after it was made,
// whatever else the disk is doing.
func (w *world) write(h *host, writes []node.Write) {
	for _, write := range writes {
		h.disk.write(write)
		if w.Observe != nil {
			w.emitAt(h, Event{Kind: EventStore, Amount: int64(len(write.Data)), Replaces: write.Replace})
		}
	}
	if w.sc.DiskSync > 0 {
		*w.queue.add(w.now + w.sc.DiskSync) = event{kind: syncDue, to: int32(h.replica), epoch: h.epoch, value: h.disk.written}
	}
}

func (w *world) finishSync(e *event) {
	h := &w.hosts[e.to]
	if e.epoch != h.epoch {
		return
	}
	h.disk.sync(e.value)
	if h.paused() {
		sync := *e
		w.postpone(h, func() { w.finishSync(&sync) })
		return
	}
	w.setSynced(h)
	w.feed(h)
}

func (w *world) setSynced(h *host) {
	if w.Observe != nil {
		w.emitAt(h, Event{Kind: EventSync, Amount: h.disk.written - h.disk.synced})
	}
	w.input.Kind, w.input.Synced, h.disk.reported = node.WritesSynced, h.disk.synced, h.disk.synced
}
