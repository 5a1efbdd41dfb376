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
	ErrKeyReused   = errors.New("the key belongs to another request")
	ErrLimit       = errors.New("over a limit")
	ErrInvalid     = errors.New("invalid")
	ErrUnknown     = errors.New("the outcome is unknown")
	ErrClosed      = errors.New("the member has stopped")
	ErrDraining    = fmt.Errorf("%w: the member gives its budget away", ErrUnavailable)
	ErrInDoubt     = fmt.Errorf("%w: nobody can know what became of this deposit", ErrUnavailable)
	ErrNoHold      = errors.New("this member has no hold under that key")
	ErrExpired     = errors.New("the hold has expired")
	ErrLosesBudget = errors.New("budget would be lost")

	ErrDamaged      = errors.New("the folder is damaged")
	ErrLaterRelease = errors.New("the folder is of a later release")
	ErrForeign      = errors.New("the folder is not this member's")
	ErrRolledBack   = errors.New("the folder is out of date")
	ErrRemoved      = errors.New("the member was removed from its cluster")
)

// Config is package mesh's, checked and with its defaults filled in.
type Config struct {
	Cluster string
	Slot    int
	// Listed holds the name of the member in each slot, as far as the operator has said.
	Listed         [Slots]string
	Replace, Alone bool
	// LeastLife, if above 1, is the lowest life that a new folder claims. It implies Replace.
	LeastLife int

	Policy                                 node.Policy
	Timeout, GossipEvery, Jitter, DiskSync time.Duration
	Latency                                func(from, to string) time.Duration
	KeyLifetime, PeerWait                  time.Duration
	// Heartbeat is how long a peer may be quiet before it is asked for a sign of life. It may change
	// between rounds. It, PeerWait and KeyLifetime may be Never.
	Heartbeat time.Duration

	MaxCounters, MaxHolds int
	// MaxAwake is how many counters have a running replica, and Linger how long an unused one keeps it.
	MaxAwake int
	Linger   time.Duration

	Logger *slog.Logger
	// Designs, if not nil, is shared by members that run on one goroutine and differ only in their slots and flags.
	Designs Designs
}

// Defaults returns what package mesh takes for the fields that a user leaves out, or cannot set.
func Defaults() Config {
	return Config{
		Timeout: 2 * time.Second, GossipEvery: 100 * time.Millisecond, Jitter: 5 * time.Millisecond, DiskSync: time.Millisecond,
		Latency:     func(string, string) time.Duration { return 20 * time.Millisecond },
		KeyLifetime: 24 * time.Hour, PeerWait: time.Second, Heartbeat: time.Second,
		MaxCounters: 1_000_000, MaxHolds: 1_000_000, MaxAwake: 16_384, Linger: 5 * time.Minute,
		Logger: slog.New(slog.DiscardHandler),
	}
}

// Disk is an ordered map of bytes. Reads see only what was committed.
type Disk interface {
	// Get returns nil if there is no such key. The value is good until the next call.
	Get(key []byte) ([]byte, error)
	// Scan visits the keys from one up to another, in order, until a visit fails.
	Scan(from, to []byte, visit func(key, value []byte) error) error
	// Put, Delete and Drop copy their arguments.
	Put(key, value []byte)
	Delete(key []byte)
	Drop(from, to []byte)
	// Commit makes all changes since the last durable, all at once or not at all.
	Commit() error
}

// Stamps keeps the latest mark of each folder, by its random number, in a place that a backup
// of the folder does not include. It need not be durable, and may lose a stamp at any time.
type Stamps interface {
	// ReadStamp returns the zero mark if there is no stamp. isFresh says that it was
	// written since the machine last started, so that no restore of a disk has brought it back.
	ReadStamp(folder uint64) (mark Mark, isFresh bool, err error)
	// WriteStamp may return nil without storing the mark only if it leaves no older stamp.
	WriteStamp(folder uint64, mark Mark) error
}

// Host is the world outside a member.
type Host interface {
	Disk
	Stamps
	// Send may keep the packet. to is a member's name, or where a packet came from.
	Send(to string, packet []byte)
	// Answer hands back a request that has ended. The member does not use it again.
	Answer(*Request)
}
