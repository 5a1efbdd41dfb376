package sim

import "sync"

// scrapped holds worlds whose run has ended. Most runs are short, and would
// otherwise spend much of their time on getting the same memory again.
var scrapped = sync.Pool{New: func() any { return new(world) }}

// blankWorld returns a zero world with hosts, whose empty lists may have room from an earlier one.
func blankWorld(replicas int) *world {
	w := scrapped.Get().(*world)
	hosts, slots, elsewhere, effects := w.hosts[:cap(w.hosts)], w.queue.slots, w.queue.elsewhere, w.effects
	*w = world{hosts: append(hosts, make([]host, max(replicas-len(hosts), 0))...)[:replicas], effects: effects}
	w.queue.slots, w.queue.elsewhere = slots[:0], elsewhere[:0]
	for i := range w.hosts {
		h := &w.hosts[i]
		h.pending.Empty()
		h.disk.unsynced.Empty()
		*h = host{pending: h.pending, disk: disk{durable: h.disk.durable[:0], cache: h.disk.cache[:0], unsynced: h.disk.unsynced}}
	}
	return w
}

// scrap gives a small world's memory to a later run. No result refers to the parts that are used again.
func (w *world) scrap() {
	const mostSteps, mostReplicas = 1 << 14, 64
	if w.step <= mostSteps && len(w.hosts) <= mostReplicas {
		scrapped.Put(w)
	}
}
