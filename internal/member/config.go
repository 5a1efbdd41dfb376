package member

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// Package mesh exports these errors, and says what each means.
var (
	ErrSoldOut     = errors.New("sold out")
	ErrUnavailable = errors.New("unavailable")
	ErrKeyReused   = errors.New("the key has served another request")
	ErrLimit       = errors.New("over a limit")
	ErrInvalid     = errors.New("invalid")
	ErrUnknown     = errors.New("the outcome is unknown")
	ErrClosed      = errors.New("the member has stopped")
	ErrDraining    = fmt.Errorf("%w: the member gives its budget away", ErrUnavailable)

	ErrDamaged    = errors.New("the folder is damaged")
	ErrForeign    = errors.New("the folder is not this member's")
	ErrRolledBack = errors.New("the folder is out of date")
	ErrRemoved    = errors.New("the member was removed from its cluster")
)

// Config is package mesh's, checked and with its defaults filled in.
type Config struct {
	Cluster string
	Slot    int
	// Listed holds the name of the member in each slot, as far as the operator has said.
	Listed [Slots]string

	Policy                                 node.Policy
	Timeout, GossipEvery, Jitter, DiskSync time.Duration
	Latency                                func(from, to string) time.Duration
	KeyLifetime, PeerWait                  time.Duration

	MaxCounters int
	// MaxAwake is how many counters have a running replica, and Linger how long an unused one keeps it.
	MaxAwake int
	Linger   time.Duration

	Logger *slog.Logger
}

// Disk is an ordered map of bytes. Reads see only what was committed.
type Disk interface {
	// Get returns nil if there is no such key. The value is good until the next call.
	Get(key []byte) ([]byte, error)
	// Scan visits the keys from one up to another, in order.
	Scan(from, to []byte, visit func(key, value []byte) error) error
	// Put and Drop copy their arguments.
	Put(key, value []byte)
	Drop(from, to []byte)
	// Commit makes all changes since the last durable, all at once or not at all.
	Commit() error
}

// Host is the world outside a member.
type Host interface {
	Disk
	// Send may keep the packet. to is a member's name, or where a packet came from.
	Send(to string, packet []byte)
	// Answer hands back a request that has ended. The member does not use it again.
	Answer(*Request)
}
