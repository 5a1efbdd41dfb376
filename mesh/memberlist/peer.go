package memberlist

import (
	"net/netip"
	"slices"
	"time"
)

const (
	// probeEvery is the time between probes of a route that echoes, and retryEvery the longest for one that does not.
	probeEvery = 5 * time.Second
	retryEvery = 2 * time.Second
	// grace is how long a route must have been silent before another is tried.
	grace     = time.Second
	maxClaims = 4
)

// peer is what is known of where another member is.
//
// Its route is at first a guess: a listed address, or else the first that is claimed for it. From
// then on only an echo changes it: to a listed address, or, while it is silent, to the one that
// the member advertises in that very echo. So no replayed message can lead traffic astray.
type peer struct {
	// route is where its packets go, and key what they are sealed with: the one that it used last.
	route netip.AddrPort
	key   keyID
	// listed is what its address in the config resolves to.
	listed []netip.AddrPort
	// claims holds other addresses at which it was said to be, since the last echo.
	claims []netip.AddrPort

	lastEcho    echo      // that counted
	silentSince time.Time // when the first probe after that echo was sent, or zero
	probeAt     time.Time
	isRemoved   bool
}

// echo is a member's answer to a probe.
type echo struct {
	via, advertised netip.AddrPort
	probedAt        time.Time
}

// change is what an echo did to a route.
type change int

const (
	stayed change = iota
	moved
	movedOffList
)

func (p *peer) hasEchoed() bool { return p.lastEcho.via.IsValid() }

func (p *peer) silence(now time.Time) time.Duration {
	if p.silentSince.IsZero() {
		return 0
	}
	return now.Sub(p.silentSince)
}

func (p *peer) isLost(now time.Time) bool { return !p.route.IsValid() || p.silence(now) >= grace }

func (p *peer) isListedAt(address netip.AddrPort) bool { return slices.Contains(p.listed, address) }

func (p *peer) probeSoon() { p.probeAt = time.Time{} }

func (p *peer) list(addresses []netip.AddrPort) {
	if slices.Equal(addresses, p.listed) {
		return
	}
	p.listed = addresses
	if !p.hasEchoed() {
		p.route = addresses[0]
	}
	p.probeSoon()
}

// claim ignores what the member advertised when it last echoed: if that is not the route, the route is a relay.
func (p *peer) claim(address netip.AddrPort) {
	if !address.IsValid() || address == p.route || address == p.lastEcho.advertised || slices.Contains(p.claims, address) {
		return
	}
	if !p.route.IsValid() {
		p.route = address
	}
	if len(p.claims) == maxClaims {
		p.claims = slices.Delete(p.claims, 0, 1)
	}
	p.claims = append(p.claims, address)
	p.probeSoon()
}

// probe returns the addresses to probe now, and sets the time of the next probe.
func (p *peer) probe(now time.Time) []netip.AddrPort {
	addresses := append([]netip.AddrPort{p.route}, p.listed...)
	if p.isLost(now) {
		addresses = append(addresses, p.claims...)
	}
	if p.silentSince.IsZero() {
		p.silentSince = now
	}
	p.probeAt = now.Add(min(p.silence(now)/4, retryEvery))
	slices.SortFunc(addresses, netip.AddrPort.Compare)
	return slices.Compact(addresses)
}

func (p *peer) takeEcho(e echo) change {
	if !p.counts(e) {
		return stayed
	}
	before := p.route
	p.route = e.via
	p.lastEcho = e
	p.claims = nil
	p.silentSince = time.Time{}
	p.probeAt = e.probedAt.Add(probeEvery)
	switch {
	case e.via == before:
		return stayed
	case len(p.listed) > 0 && !p.isListedAt(e.via):
		return movedOffList
	}
	return moved
}

func (p *peer) counts(e echo) bool {
	switch {
	case e.probedAt.Before(p.lastEcho.probedAt):
		return false
	case e.via == p.route:
		return true
	case p.isListedAt(e.via):
		return !p.hasEchoed() || !p.isListedAt(p.route) || p.isLost(e.probedAt)
	}
	return e.via == e.advertised && p.isLost(e.probedAt)
}
