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
}

// openPort draws from below the ports that systems hand to clients, which could take
// that of a member while it is down.
func openPort() (p port, err error) {
	const first, count, tries = 12_000, 20_000, 100
	for range tries {
		address := fmt.Sprint("127.0.0.1:", first+rand.IntN(count))
		if p.tcp, err = net.Listen("tcp", address); err != nil {
			continue
		}
		if p.udp, err = net.ListenPacket("udp", address); err == nil {
			return p, nil
		}
		err = errors.Join(err, p.tcp.Close())
	}
	return port{}, fmt.Errorf("there is no free port on loopback: %w", err)
}

func (p port) address() string { return p.tcp.Addr().String() }

// close may be called again.
func (p port) close() { _, _ = p.tcp.Close(), p.udp.Close() }
