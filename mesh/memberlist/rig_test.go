package memberlist

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var secret = bytes.Repeat([]byte{7}, SecretSize)

// patience is how long a test waits for what must come, on however busy a machine.
const patience = 20 * time.Second

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("it never came that %s", what)
		}
	}
}

var nextPort atomic.Int32

// freePort returns one below those that the system and the tests of other packages take, so that it stays free.
func freePort(t testing.TB) string {
	for range 1000 {
		port := fmt.Sprint(2000 + (os.Getpid()*100+int(nextPort.Add(1)))%2000)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			must(t, listener.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}

func freeAddress(t testing.TB) string { return "127.0.0.1:" + freePort(t) }

// needHost skips a test on a machine that lacks one of loopback's addresses.
func needHost(t *testing.T, host string) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		t.Skip(err)
	}
	must(t, listener.Close())
}

type arrival struct {
	from   string
	packet []byte
}

// end is a transport that runs.
type end struct {
	*Transport
	arrivals chan arrival
	lines    *lines
}

type lines struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lines) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *lines) count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Count(l.text.String(), text)
}

// nameServer holds the addresses of hosts, as lists with spaces.
type nameServer struct{ sync.Map }

func (n *nameServer) lookUp(_ context.Context, host string) (ips []netip.Addr, _ error) {
	list, found := n.Load(host)
	if !found {
		return nil, &net.DNSError{Name: host, Err: "no such host"}
	}
	for text := range strings.FieldsSeq(list.(string)) {
		ips = append(ips, netip.MustParseAddr(text))
	}
	return ips, nil
}

func start(t testing.TB, name string, addresses map[string]string) end {
	return startWith(t, Config{Name: name, Addresses: addresses, Secret: secret}, nil)
}

// startWith asks the system for hosts if names is nil.
func startWith(t testing.TB, config Config, names *nameServer) end {
	log := &lines{}
	config.Logger = slog.New(slog.NewTextHandler(log, nil))
	transport, err := New(config)
	must(t, err)
	if names != nil {
		transport.lookUp = names.lookUp
	}
	e := end{transport, make(chan arrival, 1000), log}
	must(t, e.Start(func(from string, packet []byte) { e.arrivals <- arrival{from, packet} }))
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func (e end) awaitLog(t testing.TB, text string) {
	t.Helper()
	eventually(t, e.name+" logs "+text, func() bool { return e.lines.count(text) > 0 })
}

func (e end) awaitEcho(t testing.TB, name string) {
	t.Helper()
	eventually(t, name+" echoes", func() bool {
		advertised, _ := e.book.hint(name)
		return advertised.IsValid()
	})
}

func (e end) routeTo(name string) string {
	route, _ := e.book.find(name, netip.AddrPort{})
	return route.String()
}

// pass sends a packet until it arrives, and returns its return address.
func pass(t testing.TB, from end, address string, to end, packet []byte) string {
	t.Helper()
	for start := time.Now(); time.Since(start) < patience; {
		from.Send(address, packet)
		for waiting := true; waiting; {
			select {
			case got := <-to.arrivals:
				if bytes.Equal(got.packet, packet) {
					return got.from
				}
			case <-time.After(100 * time.Millisecond):
				waiting = false
			}
		}
	}
	t.Fatalf("%d bytes from %s never arrived at %s", len(packet), from.name, to.name)
	return ""
}

var meetings atomic.Int32

// meet checks that each of two members reaches the other by its name.
func meet(t testing.TB, a, b end) {
	t.Helper()
	packet := fmt.Append(nil, "meeting ", meetings.Add(1))
	pass(t, a, b.name, b, packet)
	pass(t, b, a.name, a, packet)
}

// relay passes datagrams on, and records them.
type relay struct {
	net.PacketConn
	cut atomic.Bool

	mu   sync.Mutex
	seen [][]byte
}

func startRelay(t testing.TB, at, target string) *relay {
	conn, err := net.ListenPacket("udp", at)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	r := &relay{PacketConn: conn}
	go r.carry(net.UDPAddrFromAddrPort(netip.MustParseAddrPort(target)))
	return r
}

func (r *relay) carry(target net.Addr) {
	buffer := make([]byte, 1<<16)
	for {
		size, _, err := r.ReadFrom(buffer)
		if err != nil {
			return
		}
		r.mu.Lock()
		r.seen = append(r.seen, bytes.Clone(buffer[:size]))
		r.mu.Unlock()
		if !r.cut.Load() {
			_, _ = r.WriteTo(buffer[:size], target)
		}
	}
}

func (r *relay) address() string { return r.LocalAddr().String() }

func (r *relay) recorded() [][]byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.seen)
}

func dial(t testing.TB, network, address string) net.Conn {
	conn, err := net.Dial(network, address)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func write(t testing.TB, conn net.Conn, data []byte) {
	t.Helper()
	_, err := conn.Write(data)
	must(t, err)
}
