package member

import (
	"slices"
	"time"
)

// network is the state of the links. It does no harm once the world is calm, but for drops.
type network struct {
	loss, repeats int // in percent
	latency       time.Duration
	cut           [Slots]slots
	// censor, if set, returns what is left of a packet, or nil.
	censor func(*envelope) []byte
	// drops, if set, loses the packets that it is true of.
	drops func(from, to *machine, packet []byte) bool
	// recorded is a sample of all that was sent, lost or not.
	recorded []*envelope
}

// envelope is a packet on its way, with the truth about its sender when it left.
type envelope struct {
	packet   []byte
	from, to *machine
	sentAt   time.Duration
	wasTaken bool // as a hello of its slot's current run
	testimony
	assent
}

func (e *envelope) isHello() bool { return e.packet[1] == helloKind }

func (w *world) machineAt(address string) *machine {
	for _, c := range w.machines {
		if c.address == address {
			return c
		}
	}
	if w.twin != nil && w.twin.address == address {
		return w.twin
	}
	return nil
}

// carry loses, repeats and delays a packet, now and then for long enough to outlast its sender's folder.
func (w *world) carry(from *machine, address string, packet []byte) {
	to := w.machineAt(address)
	if to == nil || w.drops != nil && w.drops(from, to, packet) {
		return
	}
	e := &envelope{packet: packet, from: from, to: to, sentAt: w.now, testimony: from.testify(to.slot), assent: from.assentTo(to.slot)}
	if w.calm {
		w.after(w.latency+w.upTo(w.config.Jitter), e.arrive)
		return
	}
	if w.chance(10) {
		w.recorded = append(w.recorded, e)
	}
	if w.cut[from.slot].has(to.slot) || w.chance(w.loss) {
		return
	}
	if w.censor != nil {
		left := w.censor(e)
		if left == nil {
			return
		}
		e.packet = left
	}
	for again := true; again; again = w.chance(w.repeats) {
		delay := w.latency + w.upTo(w.config.Jitter)
		if w.chance(3) {
			delay += w.upTo(2 * time.Second)
		}
		w.after(delay, e.arrive)
	}
}

func (e *envelope) arrive() { e.to.take(input{envelope: e}) }

// cutLinks cuts some from the machine, and often those to it as well.
func (c *machine) cutLinks() {
	isBothWays := c.chance(70)
	for _, other := range c.machines {
		if c.chance(30) {
			continue
		}
		c.cut[c.slot] |= only(other.slot)
		if isBothWays {
			c.cut[other.slot] |= only(c.slot)
		}
	}
	c.after(c.upTo(2*time.Second), c.heal)
}

// isolateFor cuts all links of the machine, both ways.
func (c *machine) isolateFor(span time.Duration) {
	c.cut[c.slot] = ^slots(0)
	for _, other := range c.machines {
		c.cut[other.slot] |= only(c.slot)
	}
	c.after(span, c.heal)
}

func (w *world) heal() { w.cut = [Slots]slots{} }

// loseOneKind loses hellos, batches or one kind of item for a while: to the machine, from it, or both.
func (c *machine) loseOneKind() {
	c.tally["losses of one kind"]++
	const hellos, batches = -1, -2
	kind := pick(c.world, hellos, batches, counterItem, askingItem, transferItem, noteItem, pageAskItem, pageItem, spentItem, storedItem)
	spared := pick(c.world, "from", "to", "neither")
	c.censor = func(e *envelope) []byte {
		isHit := e.from == c && spared != "from" || e.to == c && spared != "to"
		switch {
		case !isHit:
			return e.packet
		case kind == hellos && e.isHello(), kind == batches && !e.isHello():
			return nil
		case kind < 0 || e.isHello():
			return e.packet
		}
		return withoutItems(e.packet, byte(kind))
	}
	c.after(c.upTo(4*time.Second), func() { c.censor = nil })
}

func withoutItems(packet []byte, kind byte) []byte {
	items := itemsOf(packet)
	left := slices.Clone(packet[:len(packet)-len(items)])
	for len(items) > 0 {
		it, rest := cutItem(items)
		if it.kind != kind {
			left = append(left, items[:len(items)-len(rest)]...)
		}
		items = rest
	}
	return left
}

// replayOldPackets brings the machine some that were sent to it at any time, to any of its folders.
func (c *machine) replayOldPackets() {
	for range min(len(c.recorded), 30) {
		if e := pick(c.world, c.recorded...); e.to == c {
			c.tally["packets replayed"]++
			c.after(c.upTo(20*ms), e.arrive)
		}
	}
}
