package memberlist

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPacketsOfAnySizeArriveWhole(t *testing.T) {
	t.Parallel()
	addresses := map[string]string{"us": freeAddress(t), "eu": "localhost:" + freePort(t)}
	us, eu := start(t, "us", addresses), start(t, "eu", addresses)
	fits := pieceBytes - 2 - len("us"+returnMark+addresses["us"])
	for _, size := range []int{0, 1, fits, fits + 1, 5000, fits + (maxDatagrams-1)*pieceBytes, fits + (maxDatagrams-1)*pieceBytes + 1, 1 << 20} {
		packet := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(packet)
		pass(t, eu, pass(t, us, "eu", eu, packet), us, packet)
	}
}

func TestPiecesComeTogetherInAnyOrderAndTakeBoundedMemory(t *testing.T) {
	piece := func(number, place byte, data string) []byte {
		return slices.Concat([]byte{number, 0, 0, 0, 0, 0, 0, 0, place, 0, 3, 0}, []byte(data))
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
		p[1] = byte(i >> 8)
		a.add(p)
	}
	if len(a.partial) != maxPartial {
		t.Errorf("it keeps %d", len(a.partial))
	}
}

func TestAWrongConfigIsNamed(t *testing.T) {
	own := map[string]string{"us": "127.0.0.1:1"}
	for want, config := range map[string]Config{
		"16 bytes, and must have 32": {Name: "us", Addresses: own, Secret: secret[:16]},
		"8 bytes, and must have 32":  {Name: "us", Addresses: own, Secret: secret, SecondSecret: secret[:8]},
		"no address for":             {Name: "us", Secret: secret},
		"host and a port":            {Name: "us", Addresses: map[string]string{"us": "127.0.0.1:1", "eu": "127.0.0.1"}, Secret: secret},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestIdleConnectionsAreFewAndShutNobodyOut(t *testing.T) {
	t.Parallel()
	addresses := map[string]string{"us": freeAddress(t), "eu": freeAddress(t)}
	us, eu := start(t, "us", addresses), start(t, "eu", addresses)
	var idle []net.Conn
	for range 3 * maxStreamsIn {
		idle = append(idle, dial(t, "tcp", addresses["eu"]))
	}
	large := make([]byte, 100_000)
	us.Send("eu", large) // once, so it cannot wait for the idle to time out
	select {
	case <-eu.arrivals:
	case <-time.After(patience):
		t.Fatal("a stream was shut out")
	}
	for i, conn := range idle[:2*maxStreamsIn] {
		must(t, conn.SetDeadline(time.Now().Add(streamTime/4)))
		if _, err := conn.Read(large); !errors.Is(err, io.EOF) {
			t.Fatalf("connection %d is still open: %v", i, err)
		}
	}
	last := idle[len(idle)-1]
	must(t, eu.Close())
	must(t, last.SetDeadline(time.Now().Add(streamTime/4)))
	if _, err := last.Read(large); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("a connection outlives Close")
	}
}

// BenchmarkPackets keeps a few packets on their way from one member to another.
func BenchmarkPackets(b *testing.B) {
	addresses := map[string]string{"us": freeAddress(b), "eu": freeAddress(b)}
	us, eu := start(b, "us", addresses), start(b, "eu", addresses)
	packet := bytes.Repeat([]byte{1}, 1000)
	for range 16 {
		us.Send("eu", packet)
	}
	b.ReportAllocs()
	for b.Loop() {
		us.Send("eu", packet)
		<-eu.arrivals
	}
}
