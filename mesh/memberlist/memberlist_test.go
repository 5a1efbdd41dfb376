package memberlist

import (
	"bytes"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var secret = bytes.Repeat([]byte{7}, SecretSize)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

type arrival struct {
	from   string
	packet []byte
}

type end struct {
	*Transport
	arrivals chan arrival
}

func start(t *testing.T, name string, addresses map[string]string) end {
	transport, err := New(Config{Name: name, Addresses: addresses, Secret: secret})
	must(t, err)
	e := end{transport, make(chan arrival, 1000)}
	must(t, e.Start(func(from string, packet []byte) { e.arrivals <- arrival{from, packet} }))
	t.Cleanup(func() { _ = e.Close() })
	return e
}

// pass sends a packet until it arrives, and returns its return address.
func pass(t *testing.T, from end, address string, to end, packet []byte) string {
	t.Helper()
	for range 200 {
		from.Send(address, packet)
		select {
		case got := <-to.arrivals:
			if bytes.Equal(got.packet, packet) {
				return got.from
			}
		case <-time.After(100 * time.Millisecond):
		}
	}
	t.Fatalf("%d bytes never arrived", len(packet))
	return ""
}

func TestPacketsOfAnySizeArriveWhole(t *testing.T) {
	t.Parallel()
	addresses := map[string]string{"us": freeAddress(t), "eu": strings.Replace(freeAddress(t), "127.0.0.1", "localhost", 1)}
	us, eu := start(t, "us", addresses), start(t, "eu", addresses)
	fits := pieceBytes - 1 - len(us.returnAddress)
	for _, size := range []int{0, 1, fits, fits + 1, 5000, fits + (maxPieces-1)*pieceBytes, fits + (maxPieces-1)*pieceBytes + 1, 1 << 20} {
		packet := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(packet)
		pass(t, eu, pass(t, us, "eu", eu, packet), us, packet)
	}
}

func TestAMemberThatIsNotListedIsFoundWhenItJoinsAgain(t *testing.T) {
	t.Parallel()
	usAt, euAt := freeAddress(t), freeAddress(t)
	eu := start(t, "eu", map[string]string{"us": usAt, "eu": euAt}) // whose first try to join fails
	time.Sleep(10 * time.Millisecond)
	us := start(t, "us", map[string]string{"us": usAt})
	pass(t, us, "eu", eu, []byte("hello"))
}

func TestAListedAddressCarriesAllAndOnlyWhatIsEncryptedAndFitsADatagram(t *testing.T) {
	t.Parallel()
	usAt, euAt := freeAddress(t), freeAddress(t)
	relay, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = relay.Close() }()
	target, err := net.ResolveUDPAddr("udp", euAt)
	must(t, err)
	var cut, exposed atomic.Bool
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, _, err := relay.ReadFrom(buffer)
			if err != nil {
				return
			}
			if n > 1400 || bytes.Contains(buffer[:n], []byte("budget")) {
				exposed.Store(true)
			}
			if !cut.Load() {
				_, _ = relay.WriteTo(buffer[:n], target)
			}
		}
	}()
	us := start(t, "us", map[string]string{"us": usAt, "eu": relay.LocalAddr().String()})
	eu := start(t, "eu", map[string]string{"us": usAt, "eu": euAt})
	for !us.book.isAlive("eu") { // so that it knows what eu advertises
		time.Sleep(time.Millisecond)
	}
	cut.Store(true)
	us.Send("eu", []byte("lost"))
	select {
	case got := <-eu.arrivals:
		t.Errorf("%q went round the relay", got.packet)
	case <-time.After(100 * time.Millisecond):
	}
	cut.Store(false)
	if pass(t, us, "eu", eu, bytes.Repeat([]byte("budget"), 1000)); exposed.Load() {
		t.Error("a datagram was too long, or not encrypted")
	}
}

func TestPiecesComeTogetherInAnyOrderAndTakeBoundedMemory(t *testing.T) {
	piece := func(number, place byte, data string) []byte {
		return slices.Concat([]byte{pieceVersion, place, 3, number, 0, 0, 0, 0, 0, 0, 0}, []byte(data))
	}
	var a assembler
	for _, p := range [][]byte{piece(1, 2, "c"), piece(2, 1, "x"), piece(1, 0, "a"), piece(1, 0, "a"), piece(1, 3, "y"), nil} {
		if whole := a.add(p); whole != nil {
			t.Fatalf("%q is not whole", whole)
		}
	}
	if whole := a.add(piece(1, 1, "b")); string(whole) != "abc" {
		t.Errorf("got %q", whole)
	}
	for i := range 3 * maxPartial {
		p := piece(byte(i), 0, "a")
		p[4] = byte(i >> 8)
		a.add(p)
	}
	if len(a.partial) != maxPartial {
		t.Errorf("it keeps %d", len(a.partial))
	}
}

func TestAWrongConfigIsNamed(t *testing.T) {
	for want, config := range map[string]Config{
		"must have 32":    {Name: "us", Addresses: map[string]string{"us": "127.0.0.1:1"}, Secret: secret[:16]},
		"no address for":  {Name: "us", Secret: secret},
		"host and a port": {Name: "us", Addresses: map[string]string{"us": "127.0.0.1:1", "eu": "127.0.0.1"}, Secret: secret},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASenderThatIsNotListedIsEnteredInTheBook(t *testing.T) {
	t.Parallel()
	us, eu := start(t, "us", map[string]string{"us": freeAddress(t)}), start(t, "eu", map[string]string{"eu": freeAddress(t)})
	pass(t, eu, us.returnAddress, us, []byte("hello"))
	if got, want := us.book.find("eu"), eu.config.Addresses["eu"]; got != want {
		t.Errorf("eu is at %q, want %q", got, want)
	}
}

func TestAMemberThatIsForgottenIsNotJoinedButCanBeTold(t *testing.T) {
	t.Parallel()
	addresses := map[string]string{"us": freeAddress(t), "eu": freeAddress(t)}
	us, eu := start(t, "us", addresses), start(t, "eu", addresses)
	us.Forget("eu")
	pass(t, us, "eu", eu, []byte("you were removed"))
	if names := us.book.names(); slices.Contains(names, "eu") {
		t.Errorf("it keeps joining %v", names)
	}
}
