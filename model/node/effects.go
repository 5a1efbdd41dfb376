package node

import "time"

// Effects is what a node asks of its host, which carries out the writes, the
// sends, the answers and the timers, in that order. It may crash between any two.
//
// The host does not wait for the disk. A node that must not reveal a change
// before it is durable holds its sends and answers back itself: see [Gate].
type Effects struct {
	Writes  []Write
	Sends   []Send
	Answers []Answer
	Timers  []Timer
	// Debits ask nothing of the host. A [Debtor] lists them for the simulator.
	Debits []Debit
}

// Reset empties e, and keeps its memory for the next step.
func (e *Effects) Reset() {
	e.Writes = e.Writes[:0]
	e.Sends = e.Sends[:0]
	e.Answers = e.Answers[:0]
	e.Timers = e.Timers[:0]
	e.Debits = e.Debits[:0]
}

// Write adds to the node's one file. Writes become durable in order, and a
// WritesSynced input says when. A crash keeps some first part of the others,
// which may end in the middle of a write.
type Write struct {
	// Data is copied by the host before the node's next step.
	Data []byte
	// Replace swaps the whole file for Data, all at once or not at all, as a rename does.
	Replace bool
}

// Send is a message for a neighbour. It may be lost, repeated or overtaken.
type Send struct {
	To      int
	Class   Class
	Message any
}

// Class is what a message is for. Hosts aim faults and draw stories by it.
type Class uint8

// The classes. A message that fits several takes the highest.
const (
	Gossip   Class = iota // news, and acknowledgements
	Asking                // a request for budget, or its refusal
	Transfer              // part of moving budget
)

func (c Class) String() string { return nameOf(c, "gossip", "request", "transfer") }

// Recyclable is a message from a pool. A host may call Recycle once, when it
// will not use the message again. A node sends each such message only once.
type Recyclable interface{ Recycle() }

// Answer ends a request.
type Answer struct {
	Op      Op
	Outcome Outcome
	// Reason is the node's own word for a refusal, such as "unreachable".
	Reason string
	// SoldOut, on a refused spend, says that the whole counter has too little left, as
	// far as the node knows. Without it, trying again or elsewhere may help.
	SoldOut bool
}

// Outcome is how a request ended.
type Outcome uint8

// The outcomes.
const (
	Served  Outcome = iota // it took effect, whole
	Refused                // it took no effect
	Unknown                // it may yet take effect, whole
)

func (o Outcome) String() string { return nameOf(o, "served", "refused", "unknown") }

// Timer asks for a TimerFired input once the monotonic clock has advanced by
// After. It cannot be cancelled, and it dies with the process.
type Timer struct {
	ID    uint64
	After time.Duration
}
