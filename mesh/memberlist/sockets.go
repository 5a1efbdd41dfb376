package memberlist

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// sockets is a [memberlist.NodeAwareTransport] that sends memberlist's own traffic by the address
// book too. The stock one also allocates 64 kB for each datagram, which takes most of a busy member's time.
type sockets struct {
	ctx       context.Context
	cancel    context.CancelFunc
	book      *addressBook
	advertise *net.UDPAddr
	udp       *net.UDPConn
	tcp       net.Listener
	packets   chan *memberlist.Packet
	streams   chan net.Conn
	readers   sync.WaitGroup
}

func listen(at, advertise *net.UDPAddr, book *addressBook) (s *sockets, err error) {
	s = &sockets{book: book, advertise: advertise, packets: make(chan *memberlist.Packet, 1024), streams: make(chan net.Conn)}
	if s.tcp, err = net.Listen("tcp", at.String()); err != nil {
		return nil, err
	}
	if s.udp, err = net.ListenUDP("udp", at); err != nil {
		return nil, errors.Join(err, s.tcp.Close())
	}
	_ = s.udp.SetReadBuffer(4 << 20) // a smaller one only loses more of a burst
	s.ctx, s.cancel = context.WithCancel(context.Background())
	buffer := make([]byte, 1<<16)
	s.readers.Go(func() {
		forward(s.ctx, s.packets, func() (*memberlist.Packet, error) {
			n, from, err := s.udp.ReadFrom(buffer)
			return &memberlist.Packet{Buf: bytes.Clone(buffer[:n]), From: from, Timestamp: time.Now()}, err
		})
	})
	s.readers.Go(func() { forward(s.ctx, s.streams, s.tcp.Accept) })
	return s, nil
}

func forward[T any](ctx context.Context, to chan<- T, read func() (T, error)) {
	for ctx.Err() == nil {
		if next, err := read(); err == nil {
			select {
			case to <- next:
			case <-ctx.Done():
			}
		} else if ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond) // it may be out of files
		}
	}
}

func (s *sockets) WriteToAddress(packet []byte, to memberlist.Address) (time.Time, error) {
	return s.WriteTo(packet, cmp.Or(s.book.find(to.Name), to.Addr))
}

func (s *sockets) WriteTo(packet []byte, address string) (time.Time, error) {
	to, err := netip.ParseAddrPort(address)
	if err == nil {
		_, err = s.udp.WriteToUDPAddrPort(packet, to)
	}
	return time.Now(), err
}

func (s *sockets) DialAddressTimeout(to memberlist.Address, timeout time.Duration) (net.Conn, error) {
	return s.DialTimeout(cmp.Or(s.book.find(to.Name), to.Addr), timeout)
}

func (s *sockets) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	return (&net.Dialer{Timeout: timeout}).DialContext(s.ctx, "tcp", address)
}

func (s *sockets) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return s.advertise.IP, s.advertise.Port, nil
}

func (s *sockets) PacketCh() <-chan *memberlist.Packet { return s.packets }
func (s *sockets) StreamCh() <-chan net.Conn           { return s.streams }

func (s *sockets) Shutdown() error {
	s.cancel()
	defer s.readers.Wait()
	return errors.Join(s.udp.Close(), s.tcp.Close())
}
