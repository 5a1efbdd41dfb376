package leader

import (
	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// front forwards each request to one generation of the primary. The next knows nothing of
// what that decided, so a request that was put to both could take effect twice.
type front struct {
	pool.Front
	desk pool.Desk
	memory
	stored memory
}

// memory is what a front keeps on disk.
type memory struct {
	generation int // the latest that it has heard of
	// lastSent is kept only if clients retry. Ops up to lastToEarlier may have gone to an earlier generation.
	lastSent, lastToEarlier node.Op
}

func (m *memory) Code(c *varint.Coder) {
	varint.Number(c, &m.generation)
	varint.Numbers(c, &m.lastSent, &m.lastToEarlier)
}

func newFront(desk pool.Desk) pool.Front {
	f := &front{desk: desk}
	if desk.Replica(desk.Self) == desk.Keepers[0] {
		f.generation = generationOf(desk.Self, desk.Group)
		f.stored = f.memory
	}
	desk.Submit = f.submit
	f.Front = pool.NewForwarder(desk)
	return f
}

func (f *front) submit(m pool.Command, _ bool) {
	if m.Op <= f.lastToEarlier {
		f.GaveUp(m, true, "")
		return
	}
	repeated := m.Op <= f.lastSent
	if f.desk.Retries {
		f.lastSent = max(f.lastSent, m.Op)
	}
	m.Generation = f.generation
	f.desk.Submit(m, repeated)
}

func (f *front) Decided(v pool.Verdict) {
	if v.Generation > f.generation {
		f.generation = v.Generation
		f.lastToEarlier = f.lastSent
	}
	f.Front.Decided(v)
}

func (f *front) Changes(c *varint.Coder) {
	if f.memory != f.stored {
		f.stored = f.memory
		f.Code(c)
	}
}

func (f *front) Snapshot(c *varint.Coder) { f.Code(c) }

func (f *front) Load(data []byte) {
	f.memory = *pool.Decode[memory](data)
	f.stored = f.memory
}
