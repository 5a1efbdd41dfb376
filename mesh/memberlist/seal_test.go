package memberlist

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"testing"
	"time"
)

func flipped(data []byte, bit int) []byte {
	data = bytes.Clone(data)
	data[bit/8] ^= 1 << (bit % 8)
	return data
}

// recordTraffic returns a datagram of each kind that us sends to eu, which has been closed, and both pieces of a longer packet.
func recordTraffic(t testing.TB) (kinds map[kind][]byte, long [][]byte) {
	usAt, euAt, asiaAt := freeAddress(t), freeAddress(t), freeAddress(t)
	tap := startRelay(t, "127.0.0.1:0", euAt)
	us := start(t, "us", map[string]string{"us": usAt, "eu": tap.address()})
	eu := start(t, "eu", map[string]string{"us": usAt, "eu": euAt})
	asia := start(t, "asia", map[string]string{"us": usAt, "asia": asiaAt})
	meet(t, eu, asia)
	pass(t, us, "eu", eu, make([]byte, pieceBytes))
	us.Send("eu", []byte("short"))
	us.Send("nobody", nil)
	us.answerQuery("eu", "asia")
	eventually(t, "every kind is seen", func() bool {
		kinds, long = map[kind][]byte{}, nil
		for _, datagram := range tap.recorded() {
			piece, _, err := eu.keys.Load().open(datagram)
			must(t, err)
			if count := piece[pieceHead-2]; count == 1 {
				kinds[kind(piece[pieceHead])] = datagram
			} else if len(long) < 2 {
				long = append(long, datagram)
			}
		}
		return len(kinds) == int(hintKind)+1
	})
	for _, e := range []end{us, eu, asia} {
		must(t, e.Close())
	}
	return kinds, long
}

func TestNoFlippedBitPasses(t *testing.T) {
	t.Parallel()
	kinds, long := recordTraffic(t)
	at := freeAddress(t)
	eu := start(t, "eu", map[string]string{"eu": at})
	source := &net.UDPAddr{}

	datagrams := append([][]byte{}, long...)
	for _, datagram := range kinds {
		datagrams = append(datagrams, datagram)
	}
	for _, datagram := range datagrams {
		for bit := range 8 * len(datagram) {
			if eu.take(flipped(datagram, bit), source) || eu.take(datagram[:bit/8], source) {
				t.Fatalf("a datagram passed that was changed or cut at bit %d", bit)
			}
		}
	}
	stream := frame(long)
	for bit := range 8 * len(stream) {
		eu.readStream(bufio.NewReader(bytes.NewReader(flipped(stream, bit))), source, func() {})
	}
	if len(eu.arrivals) > 0 {
		t.Fatal("a stream passed that was changed")
	}

	// The same on real sockets, where each change is followed by the original, which alone must arrive.
	expect := func(want []byte) {
		t.Helper()
		select {
		case got := <-eu.arrivals:
			if !bytes.Equal(got.packet, want) || len(eu.arrivals) > 0 {
				t.Fatalf("%q arrived, and %d more", got.packet, len(eu.arrivals))
			}
		case <-time.After(patience):
			t.Fatal("the original never arrived")
		}
	}
	udp, short := dial(t, "udp", at), kinds[packetKind]
	for bit := range 8 * len(short) {
		write(t, udp, flipped(short, bit))
		write(t, udp, short)
		expect([]byte("short"))
	}
	stream = frame([][]byte{short})
	for bit := range 8 * len(stream) {
		sendStream(t, at, flipped(stream, bit))
	}
	sendStream(t, at, stream)
	expect([]byte("short"))
	if count := eu.lines.count("dropped a packet"); count != 3 {
		t.Errorf("it warned %d times, want once for each reason", count)
	}
}

// sendStream returns when the receiver has closed the stream.
func sendStream(t *testing.T, address string, stream []byte) {
	conn := dial(t, "tcp", address).(*net.TCPConn)
	write(t, conn, stream)
	_ = conn.CloseWrite() // the receiver may have been faster
	_, _ = io.Copy(io.Discard, conn)
	must(t, conn.Close())
}

// FuzzInput gives any bytes to a member, as a stranger would and under the secret.
func FuzzInput(f *testing.F) {
	newTransport := func(t testing.TB) *Transport { // which is never started, so it sends nothing
		transport, err := New(Config{Name: "eu", Addresses: map[string]string{"eu": "127.0.0.1:1"}, Secret: secret})
		must(t, err)
		return transport
	}
	for what := range hintKind + 1 {
		head := []byte{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, byte(what)}
		f.Add(append(head, "\x0eus\x00127.0.0.1:2\x01asia\x00[::1]:3"...))
		f.Add(append(head, "\x02us"...))
	}
	f.Add(append([]byte{wireVersion, 60, 0, wireVersion}, make([]byte, 59)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		eu, source := newTransport(t), &net.UDPAddr{}
		eu.receive = func(string, []byte) { t.Error("a stranger's packet arrived") }
		if eu.take(data, source) {
			t.Error("a stranger's datagram passed")
		}
		eu.readStream(bufio.NewReader(bytes.NewReader(data)), source, func() { t.Error("a stranger's stream passed") })

		eu.receive = func(_ string, packet []byte) {
			if !bytes.HasSuffix(data, packet) {
				t.Errorf("%q arrived", packet)
			}
		}
		if !eu.take(eu.keys.Load().find(keyID{}).seal(data), source) {
			t.Error("a member's datagram did not pass")
		}
		eu.probe()
	})
}

func TestWhatAnEarlierReleaseSendsIsDroppedAndTheLogSaysWhy(t *testing.T) {
	t.Parallel()
	for network, first := range map[string]byte{"udp": 1, "tcp": 10} {
		at := freeAddress(t)
		us := start(t, "us", map[string]string{"us": at})
		write(t, dial(t, network, at), append([]byte{first}, make([]byte, 60)...))
		us.awaitLog(t, "earlier release")
	}
}

// The cipher draws each piece's key from the first 16 bytes of its nonce.
func TestEachPieceHasAKeyOfItsOwn(t *testing.T) {
	seen := map[[16]byte]bool{}
	for range 2 { // as after a restart
		keys, err := newKeyring(secret, nil)
		must(t, err)
		for _, sealed := range cut(make([]byte, 100*pieceBytes), 1, keys[0]) {
			seen[[16]byte(sealed[1:])] = true
		}
	}
	if len(seen) != 200 {
		t.Errorf("200 pieces have %d keys", len(seen))
	}
}

func TestTheSecretIsChangedOneMemberAtATime(t *testing.T) {
	t.Parallel()
	old, next := secret, bytes.Repeat([]byte{8}, SecretSize)
	for name, both := range map[string][2][]byte{"the new one first": {next, old}, "the old one first": {old, next}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			addresses := map[string]string{"us": freeAddress(t), "eu": freeAddress(t)}
			us, eu := start(t, "us", addresses), start(t, "eu", addresses)
			meet(t, us, eu)
			must(t, us.SetSecrets(both[0], both[1]))
			meet(t, us, eu)

			must(t, us.Close())
			us = startWith(t, Config{Name: "us", Addresses: addresses, Secret: both[0], SecondSecret: both[1]}, nil)
			meet(t, us, eu)
			must(t, eu.SetSecrets(both[0], both[1]))
			meet(t, us, eu)
			must(t, us.SetSecrets(next, nil))
			meet(t, us, eu)
			must(t, eu.SetSecrets(next, nil))
			if eu.SetSecrets(old, old[:5]) == nil {
				t.Error("a short secret was taken")
			}
			meet(t, us, eu)

			keys, err := newKeyring(old, nil)
			must(t, err)
			if eu.take(keys[0].seal(nil), &net.UDPAddr{}) {
				t.Error("the old secret still passes")
			}
		})
	}
}
