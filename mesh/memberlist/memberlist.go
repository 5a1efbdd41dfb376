// Package memberlist is a transport for package mesh, on UDP and TCP. It keeps a list of where each member is.
//
// Packets go straight to their receiver over UDP, encrypted and authenticated with the cluster's
// secret, so each takes one trip. Very large ones go over TCP, on the same port. Small probes find
// the members that have moved or are not listed. Sending never waits for a probe or a name server.
package memberlist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// SecretSize is the length of a secret in bytes.
const SecretSize = 32

// Config describes one member's end of the transport.
type Config struct {
	// Name is this member's, as in its mesh.Config.
	Name string
	// Addresses holds a "host:port" for this member and for others, by name. Its own is the one
	// that it advertises. That of another is where this member reaches it, whatever that one
	// advertises, so it may be a relay's. A member is reached where it advertises if it is not listed,
	// or if it has moved and its listed address is silent. Hosts' names are looked up every few seconds.
	Addresses map[string]string
	// Listen is where it listens, for UDP and TCP, if that is not its own address: ":7001", say.
	Listen string
	// Secret is SecretSize random bytes, the same at every member. Whoever has it can make budget.
	Secret []byte
	// SecondSecret, if set, is accepted too. Two members hear each other while they share a secret,
	// so it can be changed one member at a time: see [Transport.SetSecrets].
	SecondSecret []byte
	// Logger hears of faults, such as a peer with another secret. The default discards all.
	Logger *slog.Logger
}

// Transport implements mesh.Transport. It serves one member, once.
type Transport struct {
	name   string
	listen string
	listed map[string]hostPort
	lookUp func(ctx context.Context, host string) ([]netip.Addr, error)
	log    faultLog

	keys       atomic.Pointer[keyring]
	sockets    atomic.Pointer[sockets]
	advertised atomic.Pointer[netip.AddrPort]
	book       addressBook
	clock      probeClock
	lastNumber atomic.Uint64 // of a message
	pieces     assembler
	streams    chan struct{} // holds one for each stream that is being sent

	receive func(from string, packet []byte)
	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	workers sync.WaitGroup
}

// New checks a config. It opens no port until the member starts it.
func New(config Config) (*Transport, error) {
	t := &Transport{
		name: config.Name, listen: config.Listen, listed: map[string]hostPort{}, lookUp: lookUpHost,
		clock: probeClock{time.Now(), rand.Uint64()}, streams: make(chan struct{}, maxStreamsOut),
	}
	t.log.logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	t.log.warnedAt = map[fault]time.Time{}
	t.book.peers = map[string]*peer{}
	if err := t.SetSecrets(config.Secret, config.SecondSecret); err != nil {
		return nil, err
	}
	if _, listed := config.Addresses[config.Name]; !listed {
		return nil, fmt.Errorf("there is no address for %q, which is this member", config.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(config.Addresses)) {
		if name == "" || strings.Contains(name, returnMark) {
			return nil, fmt.Errorf("%q cannot be a member's name", name)
		}
		address, err := parseHostPort(config.Addresses[name])
		if err != nil || address.host == "" || address.port == 0 {
			return nil, fmt.Errorf("the address of %q is %q; give a host and a port, as in 10.0.0.1:7001", name, config.Addresses[name])
		}
		t.listed[name] = address
	}
	t.advertised.Store(&netip.AddrPort{})
	t.lastNumber.Store(rand.Uint64()) // so that the pieces of two processes do not mix
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t, nil
}

// SetSecrets replaces the config's Secret and SecondSecret, at any time. After an error the old ones stay.
// To change the secret, give every member both the new and the old one, and then only the new one.
func (t *Transport) SetSecrets(secret, second []byte) error {
	keys, err := newKeyring(secret, second)
	if err != nil {
		return err
	}
	t.keys.Store(&keys)
	t.book.probeAllSoon() // which tells the peers what to use
	return nil
}

// Start implements mesh.Transport.
func (t *Transport) Start(receive func(from string, packet []byte)) error {
	if t.receive != nil {
		return errors.New("the transport has been started before")
	}
	at, err := t.whereToListen()
	if err != nil {
		return err
	}
	s, err := openSockets(at)
	if err != nil {
		return err
	}
	t.receive = receive
	t.enterListed()
	t.serve(s)
	for name := range t.listed {
		t.workers.Go(func() { t.follow(name) })
	}
	t.workers.Go(func() { t.repeat(probeTick, t.probe) })
	return nil
}

// Close implements mesh.Transport. It does not say that the member has left: it may be back soon.
func (t *Transport) Close() error {
	t.cancel()
	t.workers.Wait()
	return nil
}

// Forget stops the probes of a member that was removed. Send still reaches it, so that it can be told.
func (t *Transport) Forget(name string) { t.book.forget(name) }

// repeat calls step at once, and after each pause until Close.
func (t *Transport) repeat(pause time.Duration, step func()) {
	for t.ctx.Err() == nil {
		step()
		select {
		case <-t.ctx.Done():
		case <-time.After(pause):
		}
	}
}
