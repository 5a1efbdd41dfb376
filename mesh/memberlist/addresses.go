package memberlist

import (
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/hashicorp/memberlist"
)

// addressBook says where each member is reached. It is a [memberlist.EventDelegate], and
// never forgets an address: one that memberlist has given up may be back before it knows.
type addressBook struct {
	listed map[string]string // as in the config

	mu        sync.RWMutex
	addresses map[string]string // in numbers, so that sending never waits for a name server
	alive     sync.Map          // of names
	removed   sync.Map          // of names
}

// find returns "" for a member whose address is not known.
func (b *addressBook) find(name string) string {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.addresses[name]
}

func (b *addressBook) enter(name, address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.addresses[name] = address
}

// learn enters what a member advertises, unless it is listed.
func (b *addressBook) learn(name, advertised string) {
	if _, isListed := b.listed[name]; !isListed {
		b.enter(name, advertised)
	}
}

// names returns the members to keep in touch with.
func (b *addressBook) names() []string {
	b.mu.RLock()
	defer b.mu.RUnlock()
	all := slices.AppendSeq(slices.Collect(maps.Keys(b.listed)), maps.Keys(b.addresses))
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(name string) bool {
		_, isRemoved := b.removed.Load(name)
		return isRemoved
	})
}

// enterNumeric enters the listed addresses that need no name server.
func (b *addressBook) enterNumeric() {
	for name, address := range b.listed {
		if numeric, err := netip.ParseAddrPort(address); err == nil {
			b.enter(name, numeric.String())
		}
	}
}

func (b *addressBook) lookUp(name string) error {
	listed, isListed := b.listed[name]
	if !isListed {
		return nil
	}
	address, err := net.ResolveUDPAddr("udp", listed)
	if err == nil {
		b.enter(name, address.String())
	}
	return err
}

func (b *addressBook) isAlive(name string) bool {
	_, alive := b.alive.Load(name)
	return alive
}

func (b *addressBook) NotifyJoin(n *memberlist.Node) {
	b.learn(n.Name, n.Address())
	b.alive.Store(n.Name, nil)
}

func (b *addressBook) NotifyUpdate(n *memberlist.Node) { b.NotifyJoin(n) }
func (b *addressBook) NotifyLeave(n *memberlist.Node)  { b.alive.Delete(n.Name) }
