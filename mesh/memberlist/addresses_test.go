package memberlist

import (
	"bytes"
	"net/netip"
	"testing"
	"time"
)

func TestAMemberThatIsNotListedIsFound(t *testing.T) {
	t.Parallel()
	usAt, euAt := freeAddress(t), freeAddress(t)
	eu := start(t, "eu", map[string]string{"us": usAt, "eu": euAt}) // whose first probe is lost
	time.Sleep(10 * time.Millisecond)
	meet(t, start(t, "us", map[string]string{"us": usAt}), eu)
}

func TestMembersThatListOnlyTheFounderFindEachOtherAlsoAfterAMove(t *testing.T) {
	t.Parallel()
	usAt := freeAddress(t)
	start(t, "us", map[string]string{"us": usAt})
	add := func(name string) end { return start(t, name, map[string]string{"us": usAt, name: freeAddress(t)}) }
	eu, asia := add("eu"), add("asia")
	meet(t, eu, asia)
	must(t, asia.Close())
	meet(t, eu, add("asia"))
}

func TestAStoredReturnAddressLeadsToAMemberThatIsNotListed(t *testing.T) {
	t.Parallel()
	usAt := freeAddress(t)
	us, eu := start(t, "us", map[string]string{"us": usAt}), start(t, "eu", map[string]string{"eu": freeAddress(t)})
	pass(t, eu, "us\x00"+usAt, us, []byte("hello"))
	meet(t, us, eu)
}

func TestAMemberThatHasMovedIsFoundThoughItsPeerListsTheOldAddress(t *testing.T) {
	t.Parallel()
	addresses := map[string]string{"us": freeAddress(t), "eu": freeAddress(t)}
	us, eu := start(t, "us", addresses), start(t, "eu", addresses)
	us.awaitEcho(t, "eu")
	must(t, eu.Close())
	eu = start(t, "eu", map[string]string{"us": addresses["us"], "eu": freeAddress(t)})
	meet(t, us, eu)
	us.awaitLog(t, "not at its listed address")

	must(t, us.Close())
	us = start(t, "us", addresses) // which has never seen it at the old one
	meet(t, us, eu)

	must(t, eu.Close())
	meet(t, us, start(t, "eu", addresses))
}

func TestTwoMembersThatHaveMovedFindEachOtherThroughAThird(t *testing.T) {
	t.Parallel()
	usAt, euWas, asiaWas := freeAddress(t), freeAddress(t), freeAddress(t)
	start(t, "us", map[string]string{"us": usAt, "eu": euWas, "asia": asiaWas})
	eu := start(t, "eu", map[string]string{"us": usAt, "eu": freeAddress(t), "asia": asiaWas})
	asia := start(t, "asia", map[string]string{"us": usAt, "eu": euWas, "asia": freeAddress(t)})
	meet(t, eu, asia)
}

func TestAHostThatResolvesAnewIsFollowedWithNoRestart(t *testing.T) {
	t.Parallel()
	needHost(t, "127.0.0.2")
	names, port := &nameServer{}, freePort(t)
	addresses := map[string]string{"us": freeAddress(t), "eu": "eu.test:" + port}
	us := startWith(t, Config{Name: "us", Addresses: addresses, Secret: secret}, names)
	us.awaitLog(t, "cannot look up")
	names.Store("eu.test", "127.0.0.1")
	eu := startWith(t, Config{Name: "eu", Addresses: addresses, Secret: secret}, names)
	meet(t, us, eu)

	names.Store("eu.test", "127.0.0.2")
	eventually(t, "us follows", func() bool { return us.routeTo("eu") == "127.0.0.2:"+port })
	meet(t, us, eu)
	pass(t, us, "eu", eu, make([]byte, 100_000))

	names.Delete("eu.test")
	eu.awaitLog(t, "cannot look up")
	meet(t, us, eu)
}

func TestIPv4AndIPv6MembersMeet(t *testing.T) {
	t.Parallel()
	needHost(t, "::1")
	addresses := map[string]string{"us": freeAddress(t), "eu": "[::1]:" + freePort(t)}
	us, eu := start(t, "us", addresses), start(t, "eu", addresses)
	meet(t, us, eu)
	pass(t, eu, pass(t, us, "eu", eu, make([]byte, 100_000)), us, make([]byte, 100_000))

	s := us.sockets.Load()
	socket, err := s.socketFor(netip.IPv6Loopback())
	must(t, err)
	must(t, socket.Close()) // so that it fails, as on a machine with no IPv6
	us.Send("eu", nil)
	us.awaitLog(t, "both machines need both")
}

func TestOfAHostsAddressesOneThatAnswersIsTaken(t *testing.T) {
	t.Parallel()
	needHost(t, "::1")
	names, port := &nameServer{}, freePort(t)
	names.Store("eu.test", "127.0.0.1 ::1")
	addresses := map[string]string{"us": freeAddress(t), "eu": "eu.test:" + port}
	us := startWith(t, Config{Name: "us", Addresses: addresses, Secret: secret}, names)
	meet(t, us, startWith(t, Config{Name: "eu", Addresses: addresses, Listen: "[::1]:" + port, Secret: secret}, names))
}

func TestAListedAddressCarriesAllAndOnlyWhatIsEncryptedAndFitsADatagram(t *testing.T) {
	t.Parallel()
	usAt, euAt := freeAddress(t), freeAddress(t)
	relay := startRelay(t, "127.0.0.1:0", euAt)
	us := start(t, "us", map[string]string{"us": usAt, "eu": relay.address()})
	eu := start(t, "eu", map[string]string{"us": usAt, "eu": euAt})
	us.awaitEcho(t, "eu")
	relay.cut.Store(true)
	us.book.probeAllSoon()
	for start := time.Now(); time.Since(start) < 2*grace; time.Sleep(50 * time.Millisecond) {
		pass(t, eu, "us", us, []byte("here I am"))
		us.Send("eu", []byte("lost"))
	}
	if len(eu.arrivals) > 0 {
		t.Error("a packet went round the relay")
	}
	relay.cut.Store(false)
	pass(t, us, "eu", eu, bytes.Repeat([]byte("budget"), 1000))
	for _, datagram := range relay.recorded() {
		if len(datagram) > 1400 || bytes.Contains(datagram, []byte("budget")) {
			t.Fatal("a datagram was too long, or not encrypted")
		}
	}
}

func TestReplayedTrafficLeadsNothingAstray(t *testing.T) {
	t.Parallel()
	usAt, euWas, euAt := freeAddress(t), freeAddress(t), freeAddress(t)
	tap := startRelay(t, "127.0.0.1:0", usAt)
	us := start(t, "us", map[string]string{"us": usAt})
	eu := start(t, "eu", map[string]string{"us": tap.address(), "eu": euWas})
	meet(t, us, eu)
	us.awaitEcho(t, "eu")
	must(t, eu.Close())
	recorded := tap.recorded()

	eu = start(t, "eu", map[string]string{"us": usAt, "eu": euAt})
	meet(t, us, eu)
	startRelay(t, euWas, euAt) // so that even a probe of the old address is answered
	replayer := dial(t, "udp", usAt)
	for start := time.Now(); time.Since(start) < 2*grace; time.Sleep(50 * time.Millisecond) {
		for _, datagram := range recorded {
			write(t, replayer, datagram)
		}
		pass(t, eu, "us", us, []byte("after the replay"))
		if route := us.routeTo("eu"); route != euAt {
			t.Fatalf("packets go to %s", route)
		}
	}
}

func TestWhichEchoesChangeARoute(t *testing.T) {
	at := func(port uint16) netip.AddrPort { return netip.AddrPortFrom(netip.IPv6Loopback(), port) }
	listed, route, other := at(1), at(2), at(3)
	now := time.Now()
	for name, c := range map[string]struct {
		echo
		want netip.AddrPort
	}{
		"from the listed address":      {echo{listed, other, now}, listed},
		"from a copy":                  {echo{other, other, now}, route},
		"from a member that has moved": {echo{other, other, now.Add(grace)}, other},
		"through a stranger":           {echo{other, route, now.Add(grace)}, route},
		"older than the last":          {echo{listed, listed, now.Add(-time.Second)}, route},
	} {
		p := peer{route: route, listed: []netip.AddrPort{listed}, lastEcho: echo{route, route, now}, silentSince: now}
		p.takeEcho(c.echo)
		if p.route != c.want {
			t.Errorf("after an echo %s the route is %s, want %s", name, p.route, c.want)
		}
	}
}

func TestAStampIsFreshOnlyForAWhileAndInItsOwnProcess(t *testing.T) {
	now := time.Now()
	clock, other := probeClock{now, 1 << 63}, probeClock{now, 1 << 62}
	for stamp, want := range map[uint64]bool{
		clock.stamp(now): false, clock.stamp(now.Add(echoLife)): true, clock.stamp(now.Add(3 * echoLife)): false, other.stamp(now.Add(echoLife)): false,
	} {
		if _, isFresh := clock.read(stamp, now.Add(echoLife+time.Second)); isFresh != want {
			t.Errorf("%d is fresh: %t", stamp, isFresh)
		}
	}
}

func TestAMemberThatIsForgottenIsNotProbedButCanBeTold(t *testing.T) {
	t.Parallel()
	addresses := map[string]string{"us": freeAddress(t), "eu": freeAddress(t)}
	us, eu := start(t, "us", addresses), start(t, "eu", addresses)
	us.Forget("eu")
	pass(t, us, "eu", eu, []byte("you were removed"))
	if due := us.book.due(time.Now().Add(time.Hour)); len(due) > 0 {
		t.Errorf("it keeps probing %v", due)
	}
}
