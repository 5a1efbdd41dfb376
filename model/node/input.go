package node

import (
	"fmt"
	"time"
)

// Input is one thing that happened to a node. Kind says which fields are set.
type Input struct {
	Kind Kind
	// Now is the process's monotonic clock, which timers follow. It starts at 0.
	Now time.Duration
	// Wall is the machine's wall clock. It may jump, and differ between replicas.
	Wall time.Duration

	Identity Identity // Start
	Disk     []byte   // Start: what earlier processes wrote; the last write may be torn

	Request Request // Requested

	From    int // Received: the replica that sent it
	Message any // Received: as sent, and not to be changed

	Timer uint64 // TimerFired: the timer's ID

	Synced int64 // WritesSynced: how many of this process's writes are now durable
}

// Kind is the kind of an [Input].
type Kind uint8

// The kinds of input.
const (
	Start Kind = iota
	Requested
	Received
	TimerFired
	WritesSynced
)

// Op identifies a request. Later requests have higher ones.
type Op int64

// Request is a client's request, to be answered once within [Config.Timeout].
//
// If [Config.Retries] is set, a request that a crash left unanswered may come
// again, to the same identity, and must take effect only once.
type Request struct {
	Op   Op
	Type Type
	// Holds marks a spend that its client will give back, in whole or in part, if it is served.
	Holds bool
	// Insists marks a spend that rationing must not turn away, since its host would take that for a lack of budget.
	Insists bool
	Amount  int64
	// Releases is set on the deposit that gives such a spend back, if this identity served that: it is
	// the spend's op, and Kept is the rest of its amount. A node may ignore all three.
	Releases Op
	Kept     int64
	// To is the replica that a Grant is for.
	To int
	// Oldest is the lowest Op that may still come again, so that the node can
	// forget those below it.
	Oldest Op
	// Waited is how much of its timeout the request has used up in the host. It must
	// not bring the request's end before that of one which came earlier.
	Waited time.Duration
}

// Type is what a [Request] asks for.
type Type uint8

// The types of request.
const (
	Spend Type = iota
	Deposit
	Grant // an operator moves budget to another replica
)

func (t Type) String() string { return nameOf(t, "spend", "deposit", "grant") }

func nameOf[T ~uint8](value T, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("%T(%d)", value, value)
}
