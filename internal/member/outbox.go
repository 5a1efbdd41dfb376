package member

import (
	"slices"

	"github.com/escrowsim/escrowsim/model/node"
)

// An item is a byte for its kind, and then a name and a body, each after its length.
const (
	counterItem = iota // a counter, and its replica's message
	noteItem           // an idempotency key, and a [noteMessage]
	pageAskItem        // where the page should start, and nothing
	pageItem           // where it starts, and a [page]
	// These are counterItems too. They say what the message is for, so that a simulator can aim at it.
	askingItem
	transferItem
	spentItem  // a counter, and what the sender has spent of it: see [passing]
	storedItem // the same, sent back
)

// quotaBit marks an item about a quota, whose message comes after a [quotaHead].
const quotaBit = 0x80

var itemOfClass = [...]byte{node.Gossip: counterItem, node.Asking: askingItem, node.Transfer: transferItem}

type item struct {
	kind       byte
	name, body []byte
}

// cutItem returns one with no body, and no rest, if it is cut short.
func cutItem(data []byte) (it item, rest []byte) {
	it.kind = data[0]
	it.name, rest = cutPart(data[1:])
	it.body, rest = cutPart(rest)
	return it, rest
}

// batchBytes bounds the items of one packet, unless there is just one, so that it fits in a datagram.
const batchBytes = 1100

// outbox holds items for the peers until the end of the round.
type outbox struct {
	filled  slots
	batches [Slots][][]byte
}

func (o *outbox) post(slot int, kind byte, name string, body []byte) {
	batches := o.batches[slot]
	if n := len(batches); n == 0 || len(batches[n-1])+len(name)+len(body) > batchBytes {
		batches = slices.Grow(batches, 1)[:n+1]
		batches[n] = batches[n][:0] // which keeps the memory of an earlier round
	}
	last := &batches[len(batches)-1]
	*last = appendPart(appendPart(append(*last, kind), name), body)
	o.batches[slot] = batches
	o.filled |= only(slot)
}

func (o *outbox) clear() {
	for slot := range o.filled.all {
		o.batches[slot] = o.batches[slot][:0]
	}
	o.filled = 0
}
