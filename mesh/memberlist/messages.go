package memberlist

import (
	"encoding/binary"
	"net"
	"net/netip"
	"strings"
)

// A message is a byte for its kind, its sender's return address after that one's length, and a body.
type kind byte

const (
	packetKind kind = iota // the body is a packet of package mesh
	// probes.go has the bodies of the others.
	probeKind
	echoKind
	queryKind
	hintKind
)

// A message of more than maxDatagrams pieces would too seldom arrive whole, and goes over TCP, which costs a dial.
const maxDatagrams = 32

// returnMark stands between the name and the advertised address in a return address. Folders store those.
const returnMark = "\x00"

func returnAddress(name string, advertised netip.AddrPort) string {
	return string(advertised.AppendTo([]byte(name + returnMark)))
}

// splitAddress takes a name too. The address is the zero value if there is none that can be sent to.
func splitAddress(text string) (name string, advertised netip.AddrPort) {
	name, rest, found := strings.Cut(text, returnMark)
	if !found {
		return name, netip.AddrPort{}
	}
	advertised, err := netip.ParseAddrPort(rest)
	if err != nil || advertised.Addr().IsUnspecified() {
		return name, netip.AddrPort{}
	}
	return name, advertised
}

// Send implements mesh.Transport. For a return address, it sends both to where that member is
// reached and to where the sender advertised, which differ for a copy of the member.
func (t *Transport) Send(to string, packet []byte) { t.send(to, packetKind, packet) }

func (t *Transport) send(to string, what kind, body []byte) {
	name, advertised := splitAddress(to)
	var route netip.AddrPort
	var id keyID
	if name != t.name {
		route, id = t.book.find(name, advertised)
	}
	k := t.keys.Load().find(id)
	t.sendTo(name, route, k, what, body)
	if advertised != route {
		t.sendTo(name, advertised, k, what, body)
	}
}

func (t *Transport) sendTo(name string, address netip.AddrPort, k key, what kind, body []byte) {
	s := t.sockets.Load()
	if s == nil || !address.IsValid() {
		return
	}
	from := returnAddress(t.name, *t.advertised.Load())
	message := make([]byte, 0, 1+binary.MaxVarintLen16+len(from)+len(body))
	message = append(message, byte(what))
	message = binary.AppendUvarint(message, uint64(len(from)))
	message = append(message, from...)
	message = append(message, body...)
	if len(message) > maxMessage {
		t.log.warn("a packet is too large to send", name, "member", name, "bytes", len(body))
		return
	}
	pieces := cut(message, t.lastNumber.Add(1), k)
	if len(pieces) > maxDatagrams {
		t.stream(name, address, pieces)
		return
	}
	for _, piece := range pieces {
		if err := s.write(piece, address); err != nil {
			t.cannotSend(name, address, err)
		}
	}
}

func (t *Transport) cannotSend(name string, address netip.AddrPort, err error) {
	if t.ctx.Err() == nil {
		t.log.warn("cannot send to a member", name, "member", name, "address", address, "error", err)
	}
}

// take handles a sealed piece from anyone, and reports whether it was a member's. It does not keep the bytes.
func (t *Transport) take(sealed []byte, source net.Addr) bool {
	piece, k, err := t.keys.Load().open(sealed)
	if err != nil {
		t.dropped(source, err)
		return false
	}
	message := t.pieces.add(piece)
	if message != nil {
		t.handle(message, k)
	}
	return true
}

func (t *Transport) dropped(source net.Addr, why error) {
	t.log.warn("dropped a packet", why.Error(), "from", source, "why", why)
}

func (t *Transport) handle(message []byte, k key) {
	what, rest := kind(message[0]), message[1:]
	size, n := binary.Uvarint(rest)
	if n <= 0 || size > uint64(len(rest)-n) {
		return
	}
	rest = rest[n:]
	from, body := string(rest[:size]), rest[size:]
	if name, advertised := splitAddress(from); name != t.name {
		t.book.heard(name, advertised, k.id)
	}
	switch what {
	case packetKind:
		t.receive(from, body)
	case probeKind:
		t.send(from, echoKind, body)
	case echoKind:
		t.takeEcho(from, body)
	case queryKind:
		t.answerQuery(from, string(body))
	case hintKind:
		t.takeHint(body)
	}
}
