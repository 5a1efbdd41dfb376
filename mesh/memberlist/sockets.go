package memberlist

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"
)

// sockets are those of one address.
type sockets struct {
	at  netip.Addr
	udp *net.UDPConn
	tcp *net.TCPListener
	// other only sends, to members of the other version of IP, which udp cannot unless it listens on all addresses.
	// It is opened on first use.
	other   *net.UDPConn
	otherMu sync.Mutex

	ctx   context.Context // whose end closes them
	close context.CancelFunc
}

func openSockets(at *net.UDPAddr) (*sockets, error) {
	tcp, err := net.ListenTCP("tcp", (*net.TCPAddr)(at))
	if err != nil {
		return nil, err
	}
	udp, err := net.ListenUDP("udp", at)
	if err != nil {
		return nil, errors.Join(err, tcp.Close())
	}
	_ = udp.SetReadBuffer(4 << 20) // a smaller one only loses more of a burst
	return &sockets{at: udp.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), udp: udp, tcp: tcp}, nil
}

// serve puts sockets in the place of those before, until Close.
func (t *Transport) serve(s *sockets) {
	s.ctx, s.close = context.WithCancel(t.ctx)
	if old := t.sockets.Swap(s); old != nil {
		old.close()
	}
	t.workers.Go(s.closeAtEnd)
	t.workers.Go(func() { t.readDatagrams(s) })
	t.workers.Go(func() { t.acceptStreams(s) })
}

func (s *sockets) closeAtEnd() {
	<-s.ctx.Done()
	s.otherMu.Lock()
	defer s.otherMu.Unlock()
	// None has anything to flush.
	_ = s.udp.Close()
	_ = s.tcp.Close()
	if s.other != nil {
		_ = s.other.Close()
	}
}

// faultPause keeps a socket that fails, for lack of files say, from taking all the processor.
const faultPause = 10 * time.Millisecond

func (t *Transport) readDatagrams(s *sockets) {
	buffer := make([]byte, 1<<16)
	for {
		size, source, err := s.udp.ReadFromUDP(buffer)
		switch {
		case err == nil:
			t.take(buffer[:size], source)
		case s.ctx.Err() != nil:
			return
		default:
			time.Sleep(faultPause)
		}
	}
}

func (s *sockets) write(datagram []byte, to netip.AddrPort) error {
	socket, err := s.socketFor(to.Addr())
	if err == nil {
		_, err = socket.WriteToUDPAddrPort(datagram, to)
	}
	switch {
	case err == nil:
		return nil
	case socket != s.udp:
		return fmt.Errorf("%w; one of the two has an IPv4 address and the other an IPv6 address, so both machines need both", err)
	case s.at.IsLoopback() && !to.Addr().IsLoopback():
		return fmt.Errorf("%w; this member listens on loopback, which reaches no other machine", err)
	}
	return err
}

func (s *sockets) socketFor(to netip.Addr) (_ *net.UDPConn, err error) {
	if s.at.Is4() == to.Is4() || s.at == netip.IPv6Unspecified() {
		return s.udp, nil
	}
	s.otherMu.Lock()
	defer s.otherMu.Unlock()
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	if s.other == nil {
		s.other, err = net.ListenUDP("udp", nil)
	}
	return s.other, err
}
