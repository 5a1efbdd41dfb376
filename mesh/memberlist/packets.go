package memberlist

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/memberlist"
)

// A packet travels after its return address and that one's length, in one or more pieces.
// A piece starts with a byte each for the version, its place and the number of pieces, and
// 8 for the number of the packet.
const (
	pieceVersion = 1
	pieceHead    = 11
	// pieceBytes leaves room for the head and memberlist's 30 bytes within its 1,400, which it does not enforce.
	pieceBytes = 1350
	// A packet of more than maxPieces would too seldom arrive whole, and goes over TCP, which costs a dial.
	maxPieces  = 32
	maxStreams = 8
	// maxPartial is how many packets may be in part received.
	maxPartial = 256

	// returnMark stands between the name and the advertised address in a return address.
	returnMark = "\x00"
)

// Send implements mesh.Transport. For a return address, it sends both to where that member is
// reached and to where the sender advertised, which differ for a copy of the member.
func (t *Transport) Send(to string, packet []byte) {
	name, advertised, _ := strings.Cut(to, returnMark)
	whole := append(binary.AppendUvarint(nil, uint64(len(t.returnAddress))), t.returnAddress...)
	whole = append(whole, packet...)
	usual := t.book.find(name)
	if usual != "" {
		t.sendTo(usual, whole)
	}
	if _, err := netip.ParseAddrPort(advertised); err == nil && advertised != usual {
		t.sendTo(advertised, whole)
	}
}

func (t *Transport) sendTo(address string, whole []byte) {
	number, count := t.lastPacket.Add(1), (len(whole)+pieceBytes-1)/pieceBytes
	piece := func(place, count int, data []byte) []byte {
		head := append(make([]byte, 0, pieceHead+len(data)), pieceVersion, byte(place), byte(count))
		return append(binary.LittleEndian.AppendUint64(head, number), data...)
	}
	if count > maxPieces {
		t.stream(address, piece(0, 1, whole))
		return
	}
	for place := range count {
		data := whole[place*pieceBytes : min((place+1)*pieceBytes, len(whole))]
		_ = t.list.SendToAddress(memberlist.Address{Addr: address}, piece(place, count, data)) // it is lost, as any may be
	}
}

func (t *Transport) stream(address string, piece []byte) {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return
	}
	select {
	case t.streams <- struct{}{}:
		go func() {
			_ = t.list.SendReliable(&memberlist.Node{Addr: to.Addr().AsSlice(), Port: to.Port()}, piece) // as above
			<-t.streams
		}()
	default:
	}
}

// delegate is a [memberlist.Delegate] that only receives.
type delegate struct{ *Transport }

func (d delegate) NotifyMsg(piece []byte) {
	whole := d.pieces.add(piece)
	if size, n := binary.Uvarint(whole); n > 0 && size <= uint64(len(whole)-n) {
		from := string(whole[n : n+int(size)])
		if name, advertised, found := strings.Cut(from, returnMark); found {
			d.book.learn(name, advertised)
		}
		d.receive(from, whole[n+int(size):])
	}
}

func (delegate) NodeMeta(int) []byte             { return nil }
func (delegate) GetBroadcasts(int, int) [][]byte { return nil }
func (delegate) LocalState(bool) []byte          { return nil }
func (delegate) MergeRemoteState([]byte, bool)   {}

// assembler puts packets together. When it is full it forgets the one that began first.
type assembler struct {
	mu      sync.Mutex
	partial []partial
}

type partial struct {
	number uint64
	pieces [][]byte
}

// add returns the packet that a piece completes, if any. It does not keep the piece.
func (a *assembler) add(piece []byte) []byte {
	if len(piece) <= pieceHead || piece[0] != pieceVersion || piece[1] >= piece[2] {
		return nil
	}
	place, count, number, data := piece[1], int(piece[2]), binary.LittleEndian.Uint64(piece[3:]), bytes.Clone(piece[pieceHead:])
	if count == 1 {
		return data
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.partial, func(p partial) bool { return p.number == number && len(p.pieces) == count })
	if i < 0 {
		a.partial = append(slices.Delete(a.partial, 0, len(a.partial)/maxPartial), partial{number, make([][]byte, count)})
		i = len(a.partial) - 1
	}
	pieces := a.partial[i].pieces
	if pieces[place] = data; slices.ContainsFunc(pieces, func(p []byte) bool { return p == nil }) {
		return nil
	}
	a.partial = slices.Delete(a.partial, i, i+1)
	return slices.Concat(pieces...)
}
