package memberlist

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"
)

const lookUpEvery = 2 * time.Second

// hostPort is an address in the config. Its host may be a name.
type hostPort struct {
	host string
	port uint16
}

func parseHostPort(text string) (hostPort, error) {
	host, service, err := net.SplitHostPort(text)
	if err != nil {
		return hostPort{}, err
	}
	port, err := net.LookupPort("udp", service)
	return hostPort{host, uint16(port)}, err
}

func (a hostPort) String() string { return net.JoinHostPort(a.host, strconv.Itoa(int(a.port))) }

// numeric returns the address if it needs no name server.
func (a hostPort) numeric() (netip.AddrPort, bool) {
	ip, err := netip.ParseAddr(a.host)
	return netip.AddrPortFrom(ip.Unmap(), a.port), err == nil
}

func lookUpHost(ctx context.Context, host string) ([]netip.Addr, error) {
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// resolve returns at least one address, or an error. They are sorted, so those of IPv4 come first.
func (t *Transport) resolve(a hostPort) ([]netip.AddrPort, error) {
	if address, ok := a.numeric(); ok {
		return []netip.AddrPort{address}, nil
	}
	ips, err := t.lookUp(t.ctx, a.host)
	if err != nil {
		return nil, err
	}
	var addresses []netip.AddrPort
	for _, ip := range ips {
		addresses = append(addresses, netip.AddrPortFrom(ip.Unmap(), a.port))
	}
	slices.SortFunc(addresses, netip.AddrPort.Compare)
	return addresses, nil
}

func (t *Transport) whereToListen() (*net.UDPAddr, error) {
	if t.listen != "" {
		return net.ResolveUDPAddr("udp", t.listen)
	}
	own, err := t.resolve(t.listed[t.name])
	if err != nil {
		return nil, err
	}
	t.advertised.Store(&own[0])
	return net.UDPAddrFromAddrPort(own[0]), nil
}

// enterListed enters the addresses that need no name server, so that the first packets find them.
func (t *Transport) enterListed() {
	for name, listed := range t.listed {
		if address, ok := listed.numeric(); ok {
			t.enter(name, []netip.AddrPort{address})
		}
	}
}

// follow looks a member's host up until Close. While that fails, the last addresses stay.
func (t *Transport) follow(name string) {
	listed := t.listed[name]
	if _, ok := listed.numeric(); ok {
		return
	}
	t.repeat(lookUpEvery, func() {
		addresses, err := t.resolve(listed)
		if err == nil {
			t.enter(name, addresses)
		} else if t.ctx.Err() == nil {
			t.log.warn("cannot look up a member's host", name, "member", name, "error", err)
		}
	})
}

func (t *Transport) enter(name string, addresses []netip.AddrPort) {
	if name != t.name {
		t.book.list(name, addresses)
	} else if !slices.Contains(addresses, *t.advertised.Load()) {
		t.moveTo(addresses[0])
	}
}

// moveTo advertises an address, and listens there unless the config says where.
func (t *Transport) moveTo(address netip.AddrPort) {
	if t.listen == "" {
		s, err := openSockets(net.UDPAddrFromAddrPort(address))
		if err != nil {
			t.log.warn("this member's host has a new address, at which it cannot listen", "", "address", address, "error", err)
			return
		}
		t.serve(s)
		t.log.logger.Info("this member's host has a new address, at which it now listens", "address", address)
	}
	t.advertised.Store(&address)
	t.book.probeAllSoon()
}
