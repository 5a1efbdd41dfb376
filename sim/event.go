package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/identity"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Event is one thing that happened in a run. One step of the scheduler may make
// several. Each [EventKind] lists the fields that it sets, beside Step and Time.
type Event struct {
	// Step counts the steps of the scheduler, and Time is the true time since the run began.
	Step int64
	Time time.Duration
	Kind EventKind

	// Replica is where it happened, by its place in the scenario, and Identity is what that ran
	// under; see [IdentityName]. Peer is the replica at the other end.
	Replica  int
	Identity node.Identity
	Peer     int

	// Request is what a client sent, and Outcome what it was told. Cause is set for a spend
	// that was refused. The Reason of an answer is the node's own word.
	Request node.Request
	Outcome node.Outcome
	Cause   Cause
	Reason  string
	// Whereabouts is set whenever Cause is.
	Whereabouts *Whereabouts

	// Msg numbers the messages of a run. Both copies of a duplicate have one number.
	Msg     int64
	Class   node.Class
	Message any

	// What these mean depends on the Kind.
	Amount   int64
	By       time.Duration
	Groups   [][]int
	Accounts []node.Account
	When     scenario.Moment
	Unsynced scenario.Unsynced

	// Violation is also in the run's [Result].
	Violation *Violation

	// Probe marks the request and the answer of a spend that is a check, and no client's.
	Probe bool

	// These are set on the events of clients that may try again. Order is the op of the
	// first attempt, and Attempt counts from 1. Superseded marks an answer that does
	// not end the order, since its client makes another attempt or already has.
	Order      node.Op
	Attempt    int
	Superseded bool
	// Release marks the events of a deposit that gives a hold back. Hold is the op under which that was served.
	Release bool
	Hold    node.Op
	// Lifted marks a heal, mend, restart or resume that comes only because all faults end. After
	// a period, the outage may well go on in the next.
	Lifted bool
	// Replaces marks a write that takes the place of the whole file, and so cannot be torn.
	Replaces bool
	// Part is the counter and the period, where there are several. Their events come one part
	// after another, each from its own first Step, and a period's may go on past its end.
	Part scenario.Part
	// These are set on the events of a spend whose client gives units back, this long after it is served.
	HeldFor   time.Duration
	GivenBack int64
}

// EventKind is the kind of an [Event], as a trace spells it.
type EventKind string

func (k EventKind) endsOutage() bool {
	return k == EventHeal || k == EventMend || k == EventRestart || k == EventResume
}

// Clients.
const (
	EventRequest EventKind = "request" // Replica, Request
	EventRetry   EventKind = "retry"   // Replica, Request
	EventAnswer  EventKind = "answer"  // Replica, Request, Outcome, Cause, Whereabouts, Reason
)

// Messages. Each has Replica (the sender), Peer (the receiver), Msg, Class and Message.
const (
	EventSend      EventKind = "send"      // By: its delay beyond the link's latency
	EventDuplicate EventKind = "duplicate" // By: how much later the copy is due
	EventDeliver   EventKind = "deliver"
	EventDrop      EventKind = "drop" // Reason: "loss", "cut" or "down"
)

// Processes. Each has Replica and Identity.
const (
	EventStart    EventKind = "start"
	EventBalance  EventKind = "balance"  // Amount: what it could spend from now on
	EventAccounts EventKind = "accounts" // Accounts: all that it has sent and received
	EventStore    EventKind = "store"    // Amount: bytes; Replaces
	EventSync     EventKind = "sync"     // Amount: writes that are still not durable
	EventTimer    EventKind = "timer"
	EventCrash    EventKind = "crash"   // When, Class; Unsynced: the fate of such writes; Amount: how many were lost
	EventRestart  EventKind = "restart" // Reason: "restored", "wiped" or none
	EventPause    EventKind = "pause"
	EventResume   EventKind = "resume"
	EventBackup   EventKind = "backup"
	// EventDamage comes before a restart on a disk that lies. Reason is "bit" (Amount: which,
	// from the end), "zeros" or "garbage" (Amount: bytes), "foreign" (Peer: whose file), or
	// for an unannounced step "restored", "witnessed" or "wiped".
	EventDamage EventKind = "damage"
	EventHalt   EventKind = "halt"        // Reason: the node's own
	EventLose   EventKind = "lose"        // after its crash, if it was running
	EventJump   EventKind = "clock_jump"  // By
	EventDrift  EventKind = "clock_drift" // Amount: parts per billion
	// A [node.Leader] leads from the one to the other, or to its crash. Two may at once, if one has not heard of the other.
	EventLead     EventKind = "lead"
	EventStepDown EventKind = "step_down"
)

// The world.
const (
	EventPartition EventKind = "partition" // Groups, naming every replica
	EventHeal      EventKind = "heal"      // Groups: one, of every replica
	EventCut       EventKind = "cut"       // Replica, Peer
	EventMend      EventKind = "mend"      // Replica, Peer
	EventSettle    EventKind = "settle"    // faults end
	EventViolation EventKind = "violation" // Violation
)

// IdentityName names an identity for people: a replica's first identity by the
// replica's name, and its later ones as "name#2", "name#3" and so on.
func IdentityName(sc *scenario.Scenario, id node.Identity) string {
	return identity.Name(id, len(sc.Replicas), func(replica int) string { return sc.Replicas[replica].Name })
}
