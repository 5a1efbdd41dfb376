package loopback

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Conditions are what the links do to packets. With the zero value they pass all at once.
type Conditions struct {
	// Latency is indexed by sender and receiver.
	Latency         [][]time.Duration
	Jitter          time.Duration
	Loss, Duplicate scenario.Chance
	Seed            uint64
	// Late, if set, is told how long after its time each packet was passed on.
	Late func(time.Duration)
}

// Network is a relay on each directed link between members. It is safe for many goroutines.
type Network struct {
	mu         sync.Mutex
	conditions Conditions
	draws      random.Stream
	groups     map[int]int
	cuts       map[[2]int]bool
}

// Set applies to the packets that are sent from then on.
func (n *Network) Set(conditions Conditions) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.conditions, n.draws = conditions, random.New(conditions.Seed, 0)
}

// Partition replaces the partition. Members that are not named form one more group, so nil heals it.
func (n *Network) Partition(groups [][]int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.groups = map[int]int{}
	for i, group := range groups {
		for _, member := range group {
			n.groups[member] = i + 1
		}
	}
}

// Cut begins or ends the loss of all that one member sends to another.
func (n *Network) Cut(from, to int, isCut bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cuts == nil {
		n.cuts = map[[2]int]bool{}
	}
	n.cuts[[2]int{from, to}] = isCut
}

func (n *Network) connects(from, to int) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.groups[from] == n.groups[to] && !n.cuts[[2]int{from, to}]
}

func (c *Conditions) latency(from, to int) time.Duration {
	if c.Latency == nil {
		return 0
	}
	return c.Latency[from][to]
}

// fate returns the delay of each copy of a packet that is to arrive.
func (n *Network) fate(from, to int) (delays []time.Duration, late func(time.Duration)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	c, copies := &n.conditions, 1
	if n.draws.Chance(int64(c.Loss)) {
		copies = 0
	} else if n.draws.Chance(int64(c.Duplicate)) {
		copies = 2
	}
	for range copies {
		delays = append(delays, c.latency(from, to)+random.Between(&n.draws, 0, c.Jitter))
	}
	return delays, c.Late
}

// relay carries what one member sends to another, until its port is closed.
type relay struct {
	*Network
	port
	from, to int
	target   net.Addr
}

// carryPackets loses a packet if the link is cut when it is sent or when it is due, as the simulator does.
func (r relay) carryPackets() {
	buffer := make([]byte, 1<<16)
	for {
		size, _, err := r.udp.ReadFrom(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil || !r.connects(r.from, r.to) {
			continue
		}
		packet, sent := bytes.Clone(buffer[:size]), time.Now()
		delays, late := r.fate(r.from, r.to)
		for _, delay := range delays {
			time.AfterFunc(delay, func() {
				if r.connects(r.from, r.to) {
					_, _ = r.udp.WriteTo(packet, r.target) // it is lost, as any may be
				}
				if late != nil {
					late(time.Since(sent) - delay)
				}
			})
		}
	}
}

// carryStreams is for very large packets, each of which is one short exchange.
func (r relay) carryStreams() {
	for {
		client, err := r.tcp.Accept()
		if err != nil {
			return
		}
		go r.carryStream(client)
	}
}

func (r relay) carryStream(client net.Conn) {
	defer func() { _ = client.Close() }()
	r.mu.Lock()
	handshakeAndTrip := 2*r.conditions.latency(r.from, r.to) + r.conditions.latency(r.to, r.from)
	r.mu.Unlock()
	if time.Sleep(handshakeAndTrip); !r.connects(r.from, r.to) || !r.connects(r.to, r.from) {
		return
	}
	server, err := net.Dial("tcp", r.target.String())
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
