// Package memberlist is a transport for package mesh, on hashicorp/memberlist.
//
// Packets go straight to their receiver over UDP, encrypted and authenticated with the cluster's
// secret, so each takes one trip. Memberlist's own gossip, over UDP and TCP on the same port, only
// spreads the addresses of members that are not listed. Nothing waits for its verdict on who is alive.
package memberlist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"
)

// SecretSize is the length of a secret in bytes.
const SecretSize = 32

// Config describes one member's end of the transport.
type Config struct {
	// Name is this member's, as in its mesh.Config.
	Name string
	// Addresses holds a "host:port" for this member and for others, by name. Its own is the one
	// that it advertises. That of another is where this member reaches it, whatever that one
	// advertises, so it may be a relay's. A member that is not listed is reached where it advertises.
	Addresses map[string]string
	// Listen is where it listens, for UDP and TCP, if that is not its own address: ":7001", say.
	Listen string
	// Secret is SecretSize random bytes, the same at every member. Whoever has it can make budget.
	Secret []byte
	// Logger hears of faults, such as a peer with another secret. The default discards all.
	Logger *slog.Logger
}

// Transport implements mesh.Transport. It serves one member, once.
type Transport struct {
	config Config
	book   addressBook
	list   *memberlist.Memberlist
	// returnAddress goes with every packet.
	returnAddress string
	receive       func(from string, packet []byte)
	lastPacket    atomic.Uint64
	pieces        assembler
	streams       chan struct{} // holds one for each stream that is being sent
}

// New checks a config. It opens no port until the member starts it.
func New(config Config) (*Transport, error) {
	if len(config.Secret) != SecretSize {
		return nil, fmt.Errorf("the secret has %d bytes, and must have %d", len(config.Secret), SecretSize)
	}
	if _, listed := config.Addresses[config.Name]; !listed {
		return nil, fmt.Errorf("there is no address for %q, which is this member", config.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Addresses)) {
		if name == "" || strings.Contains(name, returnMark) {
			return nil, fmt.Errorf("%q cannot be a member's name", name)
		}
		if host, port, err := net.SplitHostPort(config.Addresses[name]); err != nil || host == "" || port == "" || port == "0" {
			return nil, fmt.Errorf("the address of %q is %q; give a host and a port, as in 10.0.0.1:7001", name, config.Addresses[name])
		}
	}
	config.Addresses, config.Secret = maps.Clone(config.Addresses), slices.Clone(config.Secret)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	t := &Transport{config: config, streams: make(chan struct{}, maxStreams)}
	t.book.listed, t.book.addresses = config.Addresses, map[string]string{}
	t.lastPacket.Store(rand.Uint64()) // so that the pieces of two processes do not mix
	return t, nil
}

// Start implements mesh.Transport.
func (t *Transport) Start(receive func(from string, packet []byte)) error {
	if t.receive != nil {
		return errors.New("the transport has been started before")
	}
	c := &t.config
	own, err := net.ResolveUDPAddr("udp", c.Addresses[c.Name])
	if err != nil {
		return err
	}
	at, err := net.ResolveUDPAddr("udp", cmp.Or(c.Listen, own.String()))
	if err != nil {
		return err
	}
	sockets, err := listen(at, own, &t.book)
	if err != nil {
		return err
	}
	t.receive, t.returnAddress = receive, c.Name+returnMark+own.String()
	t.book.enterNumeric()

	settings := memberlist.DefaultWANConfig()
	settings.Name, settings.SecretKey, settings.Logger = c.Name, c.Secret, log.New(&logWriter{logger: c.Logger}, "", 0)
	settings.Transport, settings.Delegate, settings.Events = sockets, delegate{t}, &t.book
	settings.EnableCompression = false
	settings.HandoffQueueDepth = 8192
	settings.DeadNodeReclaimTime = time.Nanosecond // a member may come back at another address
	if t.list, err = memberlist.Create(settings); err != nil {
		return errors.Join(err, sockets.Shutdown())
	}
	go t.keepJoined(sockets.ctx)
	return nil
}

// Close implements mesh.Transport. It does not say that the member has left: it may be back soon.
func (t *Transport) Close() error {
	if t.list == nil {
		return nil
	}
	return t.list.Shutdown()
}

// Forget stops the tries to join a member that was removed. Send still reaches it, so that it can be told.
func (t *Transport) Forget(name string) { t.book.removed.Store(name, nil) }

const rejoinEvery = 2 * time.Second

// keepJoined looks up the listed hosts, and joins each member that memberlist does not take
// for alive. Members that have given each other up would not meet again by themselves.
func (t *Transport) keepJoined(ctx context.Context) {
	var busy sync.Map // of names: one that is slow to answer must not hold up the others
	for ctx.Err() == nil {
		for _, name := range t.book.names() {
			if _, isBusy := busy.LoadOrStore(name, nil); !isBusy && name != t.config.Name {
				go func() {
					defer busy.Delete(name)
					if err := t.join(name); err != nil && ctx.Err() == nil {
						t.config.Logger.Debug("cannot join a member", "member", name, "error", err)
					}
				}()
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(rejoinEvery):
		}
	}
}

func (t *Transport) join(name string) error {
	if err := t.book.lookUp(name); err != nil || t.book.isAlive(name) {
		return err
	}
	_, err := t.list.Join([]string{t.book.find(name)})
	return err
}
