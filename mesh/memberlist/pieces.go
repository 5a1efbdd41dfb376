package memberlist

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
)

// A message travels in pieces, each of which is sealed by itself. A piece starts with
// 8 bytes for the number of its message, and 2 each for its place and the count of pieces.
const (
	// maxSealed is the size of a sealed piece at most, which passes most networks whole.
	maxSealed  = 1400
	pieceHead  = 12
	pieceBytes = maxSealed - sealOverhead - pieceHead
	maxMessage = math.MaxUint16 * pieceBytes
	// maxPartial is how many messages may be in part received.
	maxPartial = 256
)

// cut returns the sealed pieces of a message of at most maxMessage bytes.
func cut(message []byte, number uint64, k key) (sealed [][]byte) {
	count := (len(message) + pieceBytes - 1) / pieceBytes
	piece := make([]byte, 0, pieceHead+min(len(message), pieceBytes))
	for data := range slices.Chunk(message, pieceBytes) {
		piece = binary.LittleEndian.AppendUint64(piece[:0], number)
		piece = binary.LittleEndian.AppendUint16(piece, uint16(len(sealed)))
		piece = binary.LittleEndian.AppendUint16(piece, uint16(count))
		sealed = append(sealed, k.seal(append(piece, data...)))
	}
	return sealed
}

// assembler puts messages together. When it is full it forgets the one that began first.
type assembler struct {
	mu      sync.Mutex
	partial []*partial
}

type partial struct {
	number uint64
	count  int
	pieces map[int][]byte // by place
}

// add keeps a piece, and returns the message that it completes, if any.
func (a *assembler) add(piece []byte) []byte {
	if len(piece) <= pieceHead {
		return nil
	}
	number := binary.LittleEndian.Uint64(piece)
	place := int(binary.LittleEndian.Uint16(piece[8:]))
	count := int(binary.LittleEndian.Uint16(piece[10:]))
	switch {
	case place >= count:
		return nil
	case count == 1:
		return piece[pieceHead:]
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	i := a.findOrBegin(number, count)
	pieces := a.partial[i].pieces
	pieces[place] = piece[pieceHead:]
	if len(pieces) < count {
		return nil
	}
	a.partial = slices.Delete(a.partial, i, i+1)
	message := make([]byte, 0, count*len(pieces[0]))
	for place := range count {
		message = append(message, pieces[place]...)
	}
	return message
}

func (a *assembler) findOrBegin(number uint64, count int) int {
	if i := slices.IndexFunc(a.partial, func(p *partial) bool { return p.number == number && p.count == count }); i >= 0 {
		return i
	}
	if len(a.partial) == maxPartial {
		a.partial = slices.Delete(a.partial, 0, 1)
	}
	a.partial = append(a.partial, &partial{number, count, map[int][]byte{}})
	return len(a.partial) - 1
}
