package loopback

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// link returns the two ends of a relay from member 0 to member 1.
func link(t *testing.T, n *Network) (entrance, target port) {
	entrance, err := openPort()
	check(t, err)
	t.Cleanup(entrance.close)
	target, err = openPort()
	check(t, err)
	t.Cleanup(target.close)
	r := relay{n, entrance, 0, 1, target.udp.LocalAddr()}
	go r.carryPackets()
	go r.carryStreams()
	return entrance, target
}

func TestPacketsAreDelayedRepeatedAndCutOnTheirWay(t *testing.T) {
	const latency = 100 * time.Millisecond
	n, due := &Network{}, make(chan time.Duration, 8)
	n.Set(Conditions{Latency: [][]time.Duration{{0, latency}, {time.Hour, 0}}, Duplicate: scenario.Certain, Late: func(d time.Duration) { due <- d }})
	entrance, target := link(t, n)
	send := func(text string) {
		_, err := target.udp.WriteTo([]byte(text), entrance.udp.LocalAddr())
		check(t, err)
	}
	n.Cut(1, 0, true)
	start := time.Now()
	send("a")
	check(t, target.udp.SetDeadline(start.Add(30*time.Second)))
	for range 2 {
		got := make([]byte, 1)
		if _, _, err := target.udp.ReadFrom(got); err != nil || got[0] != 'a' || time.Since(start) < latency || <-due < 0 {
			t.Fatalf("got %q, %v after %v", got, err, time.Since(start))
		}
	}
	send("b")
	n.Partition([][]int{{1}})
	check(t, target.udp.SetDeadline(time.Now().Add(2*latency)))
	if _, _, err := target.udp.ReadFrom(make([]byte, 1)); err == nil {
		t.Error("a packet crossed a partition")
	}
}

func TestLossAndJitterAreAsSet(t *testing.T) {
	var n Network
	n.Set(Conditions{Loss: scenario.Certain / 4, Jitter: 100})
	var arrived, sum time.Duration
	for range 10_000 {
		if delays, _ := n.fate(0, 1); len(delays) == 1 {
			arrived, sum = arrived+1, sum+delays[0]
		}
	}
	if arrived < 7300 || arrived > 7700 || sum/arrived < 47 || sum/arrived > 53 {
		t.Errorf("%d arrived, after %d on average", arrived, sum/arrived)
	}
}

func TestAStreamNeedsBothDirections(t *testing.T) {
	n := &Network{}
	entrance, target := link(t, n)
	go func() {
		for conn, err := target.tcp.Accept(); err == nil; conn, err = target.tcp.Accept() {
			_, _ = io.WriteString(conn, "hello")
			_ = conn.Close()
		}
	}()
	for _, want := range []string{"hello", ""} {
		conn, err := net.Dial("tcp", entrance.address())
		check(t, err)
		if got, _ := io.ReadAll(conn); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
		check(t, conn.Close())
		n.Cut(1, 0, true)
	}
}
