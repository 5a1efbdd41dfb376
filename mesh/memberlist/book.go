package memberlist

import (
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"
)

// addressBook holds the peers, for many goroutines. It never drops one: any may be back.
type addressBook struct {
	mu    sync.Mutex
	peers map[string]*peer
}

// entry adds a peer that is new. The caller holds the mutex.
func (b *addressBook) entry(name string) *peer {
	if b.peers[name] == nil {
		b.peers[name] = &peer{}
	}
	return b.peers[name]
}

// find returns a member's route and key. A member that has no route takes the fallback, or is sought from then on.
func (b *addressBook) find(name string, fallback netip.AddrPort) (netip.AddrPort, keyID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.entry(name)
	if !p.route.IsValid() {
		p.claim(fallback)
	}
	return p.route, p.key
}

func (b *addressBook) list(name string, addresses []netip.AddrPort) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entry(name).list(addresses)
}

func (b *addressBook) heard(name string, advertised netip.AddrPort, id keyID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.entry(name)
	p.key = id
	p.claim(advertised)
}

func (b *addressBook) echoed(name string, e echo) change {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.peers[name]; p != nil {
		return p.takeEcho(e)
	}
	return stayed
}

// hint returns what a member advertised when it last echoed, and whether it was reached there.
func (b *addressBook) hint(name string) (advertised netip.AddrPort, isDirect bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.peers[name]; p != nil {
		return p.lastEcho.advertised, p.lastEcho.advertised == p.route
	}
	return netip.AddrPort{}, false
}

func (b *addressBook) hinted(name string, advertised netip.AddrPort) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.peers[name]; p != nil {
		p.claim(advertised)
	}
}

func (b *addressBook) forget(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entry(name).isRemoved = true
}

func (b *addressBook) probeAllSoon() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, p := range b.peers {
		p.probeSoon()
	}
}

// search is where to probe for a member, and whom to ask for it.
type search struct {
	name      string
	addresses []netip.AddrPort
	ask       []string
}

func (b *addressBook) due(now time.Time) (searches []search) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, p := range b.peers {
		if p.isRemoved || now.Before(p.probeAt) {
			continue
		}
		s := search{name: name, addresses: p.probe(now)}
		if p.isLost(now) {
			s.ask = b.someInReach(now)
		}
		searches = append(searches, s)
	}
	return searches
}

// someInReach draws only a few, so that the queries of a large cluster stay few in a partition.
func (b *addressBook) someInReach(now time.Time) (names []string) {
	const few = 2
	for name, p := range b.peers {
		if p.hasEchoed() && !p.isLost(now) && !p.isRemoved {
			names = append(names, name)
		}
	}
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names[:min(len(names), few)]
}
