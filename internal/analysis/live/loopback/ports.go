package loopback

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// port is a port of loopback that is held for both TCP and UDP.
type port struct {
	tcp net.Listener
	udp net.PacketConn
	// claim holds the next number, which keeps other clusters off this port while its member starts or is down.
	claim net.Listener
}

// openPort draws from below the ports that systems hand to clients, which could take
// that of a member while it is down.
func openPort() (p port, err error) {
	const first, pairs, tries = 20_000, 6_000, 100
	for range tries {
		if p, err = listenAt(first + 2*rand.IntN(pairs)); err == nil {
			return p, nil
		}
	}
	return port{}, fmt.Errorf("there is no free port on loopback: %w", err)
}

func listenAt(number int) (p port, err error) {
	if p.claim, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", number+1)); err != nil {
		return port{}, err
	}
	if p.tcp, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", number)); err != nil {
		return port{}, errors.Join(err, p.claim.Close())
	}
	if p.udp, err = net.ListenPacket("udp", p.address()); err != nil {
		return port{}, errors.Join(err, p.claim.Close(), p.tcp.Close())
	}
	return p, nil
}

func (p port) address() string { return p.tcp.Addr().String() }

// handOver lets a member listen on the port.
func (p port) handOver() { _, _ = p.tcp.Close(), p.udp.Close() }

// close may be called again.
func (p port) close() {
	p.handOver()
	_ = p.claim.Close()
}
