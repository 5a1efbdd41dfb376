package memberlist

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/connlimit"
)

// A stream is a byte for the version, and the sealed pieces of one message, each after 2 bytes for
// its length. As each piece is checked by itself, a stranger's stream costs one small buffer.
const (
	maxStreamsIn  = 64
	maxStreamsOut = 8
	// streamTime is how long a stream may last.
	streamTime = 10 * time.Second
)

// stream drops the pieces if too many streams are being sent.
func (t *Transport) stream(name string, to netip.AddrPort, pieces [][]byte) {
	select {
	case t.streams <- struct{}{}:
	default:
		return
	}
	go func() {
		defer func() { <-t.streams }()
		if err := t.writeStream(to, pieces); err != nil {
			t.cannotSend(name, to, err)
		}
	}()
}

func (t *Transport) writeStream(to netip.AddrPort, pieces [][]byte) error {
	ctx, cancel := context.WithTimeout(t.ctx, streamTime)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", to.String())
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	_, err = conn.Write(frame(pieces))
	return err
}

func frame(pieces [][]byte) []byte {
	stream := []byte{wireVersion}
	for _, piece := range pieces {
		stream = binary.LittleEndian.AppendUint16(stream, uint16(len(piece)))
		stream = append(stream, piece...)
	}
	return stream
}

func (t *Transport) acceptStreams(s *sockets) {
	listener := &connlimit.Listener{TCPListener: s.tcp, Limit: func() int { return maxStreamsIn }}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		t.workers.Go(func() { t.serveStream(s.ctx, conn.(*connlimit.Conn)) })
	}
}

func (t *Transport) serveStream(ctx context.Context, conn *connlimit.Conn) {
	ctx, cancel := context.WithTimeout(ctx, streamTime)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	// A stream is never busy, since its pieces may be replayed. Each only puts off its turn to make room.
	t.readStream(bufio.NewReader(conn), conn.RemoteAddr(), conn.Idle)
}

// readStream reads up to the first piece that is not a member's, and calls took after each that is.
func (t *Transport) readStream(stream *bufio.Reader, source net.Addr, took func()) {
	version, err := stream.ReadByte()
	if err != nil {
		return
	}
	if version != wireVersion {
		t.dropped(source, wrongVersion(version))
		return
	}
	buffer := make([]byte, maxSealed)
	for {
		var size uint16
		if err := binary.Read(stream, binary.LittleEndian, &size); err != nil || size > maxSealed {
			return
		}
		if _, err := io.ReadFull(stream, buffer[:size]); err != nil {
			return
		}
		opened := t.take(buffer[:size], source)
		if !opened {
			return
		}
		took()
	}
}
