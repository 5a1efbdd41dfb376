package member

import (
	"encoding/binary"
	"fmt"

	"github.com/escrowsim/escrowsim/internal/protocol/varint"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// A packet is a byte each for the version, the kind, and the slots of its sender and
// receiver; 8 bytes for the cluster's name, hashed; and a [hello] or a [batch].
const (
	packetVersion        = 1
	helloKind, batchKind = 0, 1
	headBytes            = 12

	// batchBytes bounds the messages of one packet, unless there is just one, so that it fits in a datagram.
	batchBytes = 1100
)

// hello is all that a member has to say of itself and the cluster. Each replaces those before it.
type hello struct {
	Folder uint64
	Claim  int
	Runs   history
	Roster roster
	// Heard and Promise are what the sender has stored of the receiver.
	Heard   heard
	Promise promise
	// Granting says that a grant to the receiver is not yet confirmed.
	Granting bool
	// Ready says that the sender takes counters' messages, and Asks that it wants a hello in reply.
	Ready, Asks bool
}

// Code lists the fields.
func (h *hello) Code(c *varint.Coder) {
	varint.Numbers(c, &h.Folder)
	varint.Numbers(c, &h.Claim)
	c.Require(h.Folder != 0 && 0 <= h.Claim && h.Claim <= maxLives)
	h.Runs.code(c)
	h.Roster.Code(c)
	h.Heard.code(c)
	h.Promise.code(c)
	varint.Flag(c, &h.Granting)
	varint.Flag(c, &h.Ready)
	varint.Flag(c, &h.Asks)
}

// batch heads a packet of replicas' messages. It and then each counter's name and message
// come after their lengths.
type batch struct {
	Mark   mark
	Roster uint64 // hashed
	Heard  heard
}

// Code lists the fields.
func (b *batch) Code(c *varint.Coder) {
	b.Mark.code(c)
	varint.Numbers(c, &b.Roster)
	b.Heard.code(c)
}

// Receive takes a packet, which must be unchanged and from a holder of the cluster's secret.
// from is where a reply reaches the very process that sent it.
func (m *Member) Receive(from string, packet []byte) {
	switch {
	case m.halted != nil:
	case len(packet) < headBytes || packet[0] != packetVersion:
		m.reject(from, "it is of another release")
	case binary.LittleEndian.Uint64(packet[4:]) != m.tag:
		m.reject(from, "it is of another cluster")
	case int(packet[3]) != m.Slot || int(packet[2]) == m.Slot || packet[2] >= Slots:
		m.reject(from, "its sender lists the members in other slots")
	case packet[1] == helloKind:
		m.receiveHello(from, int(packet[2]), decode[hello](packet[headBytes:]))
	case packet[1] == batchKind:
		m.receiveBatch(from, int(packet[2]), packet[headBytes:])
	default:
		m.reject(from, "it cannot be read")
	}
}

// reject logs ever more rarely, as a sender that is set up wrongly keeps trying.
func (m *Member) reject(from, why string) {
	if m.totals.Rejected++; m.totals.Rejected&(m.totals.Rejected-1) == 0 {
		m.Logger.Warn("rejected a packet", "from", from, "why", why, "total", m.totals.Rejected)
	}
}

func (m *Member) receiveBatch(from string, slot int, data []byte) {
	head, data := cutPart(data)
	b := decode[batch](head)
	if b == nil {
		m.reject(from, "it cannot be read")
		return
	}
	if m.checkHeard(slot, &b.Heard); m.halted != nil {
		return
	}
	m.changed = true
	if !m.meta.Heard[slot].raise(b.Mark) || b.Roster != m.digest {
		m.correct(from, slot, true)
		return
	}
	m.peers[slot].heardAt, m.peers[slot].agreed = m.wall, true
	for len(data) > 0 && m.serving() {
		var name, encoded []byte
		name, data = cutPart(data)
		encoded, data = cutPart(data)
		message, err := wire.Codec{}.DecodeMessage(encoded)
		if err != nil {
			m.reject(from, fmt.Sprint("a message cannot be read: ", err))
			return
		}
		m.deliver(name, slot, message)
	}
}

// post keeps a replica's message for the end of the round.
func (m *Member) post(slot int, counter string, message any) {
	m.buffer, _ = wire.Codec{}.AppendMessage(m.buffer[:0], message) // which fails only for another type
	p := &m.peers[slot]
	if n := len(p.outbox); n == 0 || len(p.outbox[n-1])+len(counter)+len(m.buffer) > batchBytes {
		p.outbox = append(p.outbox, make([]byte, 0, 256))
	}
	last := &p.outbox[len(p.outbox)-1]
	*last = appendPart(appendPart(*last, counter), m.buffer)
}

func (m *Member) sendPackets() {
	for _, c := range m.corrections {
		m.host.Send(c.address, m.helloTo(c.slot, c.asks))
	}
	m.corrections = m.corrections[:0]
	for slot := range m.peers {
		p := &m.peers[slot]
		if p.tell || p.ask {
			m.host.Send(m.addressOf(slot), m.helloTo(slot, p.ask))
			p.tell, p.ask = false, false
		}
		if len(p.outbox) == 0 {
			continue
		}
		head := appendPart(m.head(batchKind, slot), encode(nil, &batch{*m.meta.Runs.last(), m.digest, m.meta.Heard[slot]}))
		for _, messages := range p.outbox {
			m.host.Send(m.addressOf(slot), append(head[:len(head):len(head)], messages...))
		}
		p.outbox = nil
	}
}

func (m *Member) head(kind byte, to int) []byte {
	return binary.LittleEndian.AppendUint64([]byte{packetVersion, kind, byte(m.Slot), byte(to)}, m.tag)
}

func (m *Member) helloTo(slot int, asks bool) []byte {
	f := &m.meta
	return encode(m.head(helloKind, slot), &hello{
		Folder: f.Folder, Claim: f.Claim, Runs: f.Runs, Roster: f.Roster, Heard: f.Heard[slot], Promise: f.Promises[slot],
		Granting: m.peers[slot].granting > 0, Ready: m.ready, Asks: asks,
	})
}
