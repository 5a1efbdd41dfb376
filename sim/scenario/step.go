package scenario

import (
	"time"

	host "github.com/escrowsim/escrowsim/model/node"
)

// Step is one line of a script. Each [Action] says which fields it reads.
type Step struct {
	At      time.Duration
	Action  Action
	Replica int
	To      int
	// Amount is above zero, or [All] for a Spend.
	Amount int64
	Expect Outcome
	// Groups holds only the groups that were named; the other replicas form one more.
	Groups   [][]int
	Traffic  Traffic
	By       time.Duration
	Drift    Chance
	When     Moment
	Unsynced Unsynced
	// Lasts, if above zero, restarts a crashed replica after that long. It has a Drop, a Duplicate
	// or a Delay take every message that it selects for that long.
	Lasts time.Duration
	// Source is where the step stands in its file.
	Source Position
	Damage Damage
	// Unannounced has a Restore or a Wipe keep the replica's identity. Witnessed has such
	// a Restore strike only if a neighbour has heard of later changes, and
	// excuses what the replica sells and grants until the two have spoken.
	Unannounced, Witnessed bool
	// Skip has a step that waits for a message or a moment let so many pass first.
	Skip int64
	// Writes, if above zero, is how many of the last unsynced writes a Crash loses; the first of them is the one that it tears.
	Writes int64
}

// All is the Amount of a Spend of whatever the replica holds at that time.
const All int64 = -1

// Action is what a [Step] does.
type Action uint8

// The actions, each with its spelling in a file.
const (
	Spend      Action = iota // {replica: a, spend: 5 or all, expect: served}
	Deposit                  // {replica: a, deposit: 5, expect: served}
	Grant                    // {replica: a, grant: 5, to: b, expect: served}
	Partition                // {partition: [[a], [b]]} replaces the scripted partition
	Cut                      // {cut: a, to: b} loses what a sends to b
	Heal                     // {heal: true} ends the scripted partition and cuts
	Crash                    // {crash: a, when: after-send, traffic: transfer, unsynced: lost, lasts: 1s}
	Restart                  // {restart: a} crashes it first if it is running
	Pause                    // {pause: a}
	Resume                   // {resume: a}
	Backup                   // {backup: a}
	Restore                  // {restore: a, announced: false} restarts it from its last backup
	Wipe                     // {wipe: a} restarts it with an empty disk
	Retry                    // {retry: a} sends its unanswered requests again
	JumpClock                // {replica: a, clock_jump: -5s} reads By
	DriftClock               // {replica: a, clock_drift: -2%} reads Drift
	Drop                     // {drop: transfer, from: a, to: b} reads Traffic, Replica (from) and To
	Duplicate                // {duplicate: transfer, from: a, to: b, by: 5ms}: the copy comes By later
	Delay                    // {delay: transfer, from: a, to: b, by: 50ms}
	Corrupt                  // {corrupt: a, bit: 9} damages its file and restarts it; reads Damage, and Amount or To
	Lose                     // {lose: a} stops it for good, and strands its budget
)

// String returns the action's key in a file.
func (a Action) String() string {
	if int(a) < len(actionNames) {
		return actionNames[a]
	}
	return "action " + formatWhole(int64(a))
}

// Damage is what a [Corrupt] step does to the synced file.
type Damage uint8

// The kinds of damage, each with its key in a file.
const (
	FlippedBit  Damage = iota // bit: the Amount-th from the end, counting round; drawn if Amount is 0
	ZeroTail                  // zeros: Amount bytes are added, after half of any write that was under way
	GarbageTail               // garbage: likewise
	ForeignFile               // from: it gets a copy of the file of replica To
)

// Outcome is how a scripted request is expected to end.
type Outcome uint8

// The outcomes, spelled served and refused in a file.
const (
	AnyOutcome Outcome = iota
	Served
	Refused
)

// Traffic selects messages by what they mean, so that a script outlives changes
// to a protocol. A step applies to the next message that it selects.
type Traffic uint8

// The kinds of traffic, spelled any, gossip, request and transfer in a file. From
// GossipTraffic on, they are in the order of the classes of package node.
const (
	AnyTraffic Traffic = iota
	GossipTraffic
	RequestTraffic
	TransferTraffic
)

// TrafficOf returns the narrowest Traffic that selects a class of message.
func TrafficOf(class host.Class) Traffic {
	return [...]Traffic{host.Gossip: GossipTraffic, host.Asking: RequestTraffic, host.Transfer: TransferTraffic}[class]
}

// Moment aims a [Crash] at something that the replica does next.
type Moment uint8

// The moments, spelled now, after-store, before-send, after-send and
// after-answer in a file. BeforeSend and AfterSend read the step's Traffic.
const (
	Now Moment = iota
	AfterStore
	BeforeSend
	AfterSend
	AfterAnswer
)

// Unsynced is what a [Crash] does to the writes that were not yet durable.
type Unsynced uint8

// The fates of unsynced writes, spelled random, lost, torn and kept in a file.
const (
	UnsyncedRandom Unsynced = iota
	UnsyncedLost
	UnsyncedTorn // the last write is cut in half, and those before it are kept
	UnsyncedKept
)
