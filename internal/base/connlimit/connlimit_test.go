package connlimit

import (
	"net"
	"testing"
	"time"
)

func TestTheLongestIdleMakesRoom(t *testing.T) {
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	limit, dropped := 3, 0
	l := &Listener{TCPListener: tcp, Limit: func() int { return limit }, Dropped: func() { dropped++ }}
	defer func() { _ = l.Close() }()
	conns := map[rune]*Conn{}
	connect := func(name rune, wantOpen string) {
		t.Helper()
		client, err := net.Dial("tcp", l.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = client.Close() })
		conn, err := l.Accept()
		if err != nil {
			t.Fatal(err)
		}
		conns[name] = conn.(*Conn)
		open := ""
		for other := 'a'; other <= name; other++ {
			if conns[other].SetDeadline(time.Time{}) == nil {
				open += string(other)
			}
		}
		if open != wantOpen {
			t.Fatalf("%s are open, want %s", open, wantOpen)
		}
	}
	connect('a', "a")
	connect('b', "ab")
	connect('c', "abc")
	conns['a'].Busy()
	conns['b'].Idle()
	connect('d', "abd")
	conns['b'].Busy()
	conns['d'].Busy()
	conns['c'].Idle() // too late
	_ = conns['c'].Close()
	connect('e', "abd")
	_ = conns['a'].Close()
	connect('f', "bdf")
	limit = 2
	conns['b'].Idle()
	connect('g', "dg")
	if dropped != 4 {
		t.Errorf("it counted %d as dropped, want 4", dropped)
	}
}
