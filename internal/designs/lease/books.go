package lease

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/designs/pool"
	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/model/node"
)

// books is what a replica keeps on disk.
type books struct {
	totals
	// served holds, in order, the ops that may come again. It is kept only if clients retry.
	served []node.Op

	stored   totals
	unstored []node.Op
}

type totals struct {
	balance         int64
	drawn, returned int64 // from the pool and to it, in all
	oldest          node.Op
}

// record is the totals, with the ops that were served since the record before.
type record struct {
	totals
	served []node.Op
}

func (r *record) Code(c *varint.Coder) {
	varint.Numbers(c, &r.balance, &r.drawn, &r.returned)
	varint.Number(c, &r.oldest)
	varint.List(c, &r.served, func(op *node.Op) { varint.Number(c, op) })
}

func (b *books) Balance() int64 { return b.balance }

func (b *books) hasServed(op node.Op) bool {
	_, found := slices.BinarySearch(b.served, op)
	return found
}

func (b *books) noteServed(r node.Request) {
	b.oldest = max(b.oldest, r.Oldest)
	b.unstored = append(b.unstored, r.Op)
	b.remember(r.Op)
}

func (b *books) remember(op node.Op) {
	place, _ := slices.BinarySearch(b.served, op)
	b.served = slices.Insert(b.served, place, op)
	forgotten, _ := slices.BinarySearch(b.served, b.oldest)
	b.served = b.served[forgotten:]
}

func (b *books) Changes(c *varint.Coder) {
	if b.totals != b.stored || len(b.unstored) > 0 {
		(&record{b.totals, b.unstored}).Code(c)
		b.stored = b.totals
		b.unstored = b.unstored[:0]
	}
}

func (b *books) Snapshot(c *varint.Coder) { (&record{b.totals, b.served}).Code(c) }

func (b *books) Load(data []byte) {
	r := pool.Decode[record](data)
	b.totals, b.stored = r.totals, r.totals
	for _, op := range r.served {
		b.remember(op)
	}
}
