package member

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
)

// A packet is a byte each for the version, the kind, and the slots of its sender and
// receiver; 8 bytes for the cluster's name, hashed; and a [hello] or a [batch].
const (
	packetVersion        = 2
	helloKind, batchKind = 0, 1
	headBytes            = 12
)

// batch comes after its length, and before the items of a packet.
type batch struct {
	Folder uint64
	Mark   Mark
	Roster uint64 // hashed
	Heard  heard
}

// Code lists the fields.
func (b *batch) Code(c *varint.Coder) {
	varint.Numbers(c, &b.Folder, &b.Roster)
	c.Require(b.Folder != 0)
	b.Mark.Code(c)
	b.Heard.code(c)
}

var errUnreadable = errors.New("it cannot be read")

// Receive takes a packet, which must be unchanged and from a holder of the cluster's secret.
// from is where a reply reaches the very process that sent it.
func (m *Member) Receive(from string, packet []byte) {
	switch {
	case m.round.halted != nil:
	case len(packet) < headBytes || packet[0] != packetVersion:
		m.reject(from, "it is of another release")
	case binary.LittleEndian.Uint64(packet[4:]) != m.tag:
		m.reject(from, "it is of another cluster")
	case int(packet[3]) != m.Slot || int(packet[2]) == m.Slot || packet[2] >= Slots:
		m.reject(from, "its sender lists the members in other slots")
	default:
		if err := m.receiveBody(from, packet[1], int(packet[2]), packet[headBytes:]); err != nil {
			m.reject(from, err.Error())
		}
	}
}

func (m *Member) receiveBody(from string, kind byte, slot int, body []byte) error {
	switch kind {
	case batchKind:
		return m.receiveBatch(from, slot, body)
	case helloKind:
		return m.receiveHello(from, slot, body)
	}
	return errUnreadable
}

// reject logs ever more rarely, as a sender that is set up wrongly keeps trying.
func (m *Member) reject(from, why string) {
	m.totals.Rejected++
	if isPowerOfTwo(m.totals.Rejected) {
		m.Logger.Warn("rejected a packet", "from", from, "why", why, "total", m.totals.Rejected)
	}
}

func isPowerOfTwo(n uint64) bool { return n&(n-1) == 0 }

func (m *Member) receiveBatch(from string, slot int, data []byte) error {
	head, items := cutPart(data)
	var b batch
	if !m.round.coder.Read(head, b.Code) {
		return errUnreadable
	}
	m.checkHeard(slot, &b.Heard)
	isCurrent := m.folder.updateHeard(slot, b.Folder, func(known *heard) bool { return known.count(b.Mark) })
	if !isCurrent || b.Roster != m.cluster.digest {
		m.peers.correct(from, slot, true)
		return nil
	}
	m.peers.hear(slot)
	m.agreeWith(slot)
	if !m.admission.serves {
		m.peers.nudge(m.peers.others()) // the peer needs it to
	}
	for len(items) > 0 && m.admission.listens && m.round.halted == nil {
		next, rest := cutItem(items)
		if err := m.receiveItem(slot, next); err != nil {
			return err
		}
		items = rest
	}
	return nil
}

func (m *Member) receiveItem(slot int, it item) error {
	name, body := it.name, it.body
	switch it.kind {
	case counterItem, askingItem, transferItem:
		return m.counters.deliver(slot, counterID{name: string(name)}, 0, body)
	case quotaBit + counterItem, quotaBit + askingItem, quotaBit + transferItem:
		return m.counters.deliverQuota(slot, name, body)
	case spentItem, storedItem:
		return m.counters.hearTotal(slot, it)
	case noteItem:
		return m.deposits.hearNote(slot, string(name), body)
	case pageAskItem:
		m.deposits.hearPageAsk(slot, string(name))
		return nil
	case pageItem:
		return m.deposits.hearPage(slot, string(name), body)
	}
	return errUnreadable
}

func (m *Member) sendPackets() {
	p := &m.peers
	for _, c := range p.corrections {
		m.host.Send(c.address, m.helloTo(c.slot, c.asks))
	}
	for slot := range (p.toTell | p.toAsk).all {
		m.host.Send(p.addressOf(slot), m.helloTo(slot, p.toAsk.has(slot)))
	}
	// A peer that has not met this run may not know its folder, and could not store the mark of a batch.
	for slot := range (m.outbox.filled & p.met).all {
		head := m.batchHead(slot)
		for _, items := range m.outbox.batches[slot] {
			m.host.Send(p.addressOf(slot), slices.Concat(head, items))
		}
	}
	m.outbox.clear()
	p.corrections = p.corrections[:0]
	p.toTell = 0
	p.toAsk = 0
}

// head is good until the next call.
func (m *Member) head(kind byte, to int) []byte {
	return binary.LittleEndian.AppendUint64(append(m.buffer[:0], packetVersion, kind, byte(m.Slot), byte(to)), m.tag)
}

// batchHead is good until the next packet is made.
func (m *Member) batchHead(to int) []byte {
	f := &m.folder
	b := &batch{Folder: f.Folder, Mark: *f.Runs.last(), Roster: m.cluster.digest, Heard: f.Heard[to]}
	m.part = m.round.coder.Write(m.part[:0], b.Code)
	m.buffer = appendPart(m.head(batchKind, to), m.part)
	return m.buffer
}
