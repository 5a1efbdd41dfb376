// Package situation names the hard things that a run may put a design through. A sweep that
// never reaches one has not tested it.
package situation

import (
	"strings"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Situation is one of them. A new one needs a constant, a name, and a call where it happens.
type Situation uint8

// The situations, each with what must happen in a run that reaches it.
const (
	ConcurrentGrants    Situation = iota // one donor has budget in transit to two replicas
	RelayedGrant                         // a replica receives budget and passes some on in one step
	DuplicateGrant                       // a duplicated transfer arrives
	LostGrant                            // a transfer is lost
	TransferToPaused                     // a transfer reaches a paused process
	PartitionMidRoute                    // a link fails under a request or a transfer
	CrashInTransit                       // a donor or a receiver crashes while budget is in transit between them
	LostWrite                            // a crash loses an unsynced write
	TornWrite                            // a crash keeps part of one
	RetryAfterCrash                      // a client asks again for what a crash left unanswered
	SpendOfExactBalance                  // a spend is for just what the replica holds
	RefusedUnreachable                   // a spend is refused as unreachable while enough exists out of reach
	RefusedAtDeadline                    // a spend is refused at its timeout
	RefusedSoldOut                       // a spend is refused while too little exists
	StrandedBudget                       // a restore, a wipe or a halt strands budget
	EncodedMessage                       // a message goes through its design's encoding
	CompactedFileRead                    // a replica starts from a file that was replaced by a shorter one
	HundredsOfRestarts                   // one replica starts again after 200 crashes or more
	DozensOfReplicas                     // there are 24 replicas or more
	HubOfManyPeers                       // a donor has traded with 12 identities or more
	OutageOfHours                        // a partition lasts two hours or more
	MessageFromTheDead                   // a message arrives after its sender has crashed twice or more
	ManyRequests                         // there are more requests than 16 bits can count
	TotalPastPowerOfTwo                  // a small grant takes a large total past a power of two
	FlippedBit                           // a file has this damage, or one of the next three, in the order of [scenario.Damage]
	TailOfZeros
	TailOfGarbage
	ForeignFile
	RollbackFound     // a replica that was rolled back halts on a neighbour's message
	OldDiskServed     // one that has yet to be told serves a request
	Ambushed          // a fault strikes on a cue
	ProbeServed       // the simulator's spend of all within reach is served
	ReleaseAfterCrash // a hold's release is sent again after a crash
	FailedOver        // a client tries another replica
	PolicyStatic      // the run has that policy, as for the next four
	PolicyOnDemand
	PolicyDiffuse
	PolicyThreshold
	PolicyRefuseThenAsk
	Count // their number
)

var names = [Count]string{
	ConcurrentGrants:    "concurrent-grants",
	RelayedGrant:        "relayed-grant",
	DuplicateGrant:      "duplicate-grant",
	LostGrant:           "lost-grant",
	TransferToPaused:    "transfer-to-paused",
	PartitionMidRoute:   "partition-mid-route",
	CrashInTransit:      "crash-with-budget-in-transit",
	LostWrite:           "lost-write",
	TornWrite:           "torn-write",
	RetryAfterCrash:     "retry-after-crash",
	SpendOfExactBalance: "spend-of-exact-balance",
	RefusedUnreachable:  "refused-unreachable",
	RefusedAtDeadline:   "refused-at-deadline",
	RefusedSoldOut:      "refused-sold-out",
	StrandedBudget:      "stranded-budget",
	EncodedMessage:      "encoded-message",
	CompactedFileRead:   "compacted-file-read",
	HundredsOfRestarts:  "hundreds-of-restarts",
	DozensOfReplicas:    "dozens-of-replicas",
	HubOfManyPeers:      "hub-of-many-peers",
	OutageOfHours:       "outage-of-hours",
	MessageFromTheDead:  "message-from-long-dead-process",
	ManyRequests:        "over-65536-requests",
	TotalPastPowerOfTwo: "total-past-a-power-of-two",
	FlippedBit:          "flipped-bit",
	TailOfZeros:         "tail-of-zeros",
	TailOfGarbage:       "tail-of-garbage",
	ForeignFile:         "foreign-file",
	RollbackFound:       "rollback-found",
	OldDiskServed:       "old-disk-served",
	Ambushed:            "ambushed",
	ProbeServed:         "probe-served",
	ReleaseAfterCrash:   "release-retried-after-crash",
	FailedOver:          "client-failed-over",
	PolicyStatic:        "policy-static",
	PolicyOnDemand:      "policy-on-demand",
	PolicyDiffuse:       "policy-diffuse",
	PolicyThreshold:     "policy-threshold",
	PolicyRefuseThenAsk: "policy-refuse-then-ask",
}

func (s Situation) String() string { return names[s] }

// OfDamage returns the situation of a restart on a file with some damage.
func OfDamage(damage scenario.Damage) Situation { return FlippedBit + Situation(damage) }

// Set holds the situations that a run has reached.
type Set uint64

// Has reports whether a situation is in the set.
func (s Set) Has(one Situation) bool { return s&(1<<one) != 0 }

// Notice adds a situation, if it happened.
func (s *Set) Notice(one Situation, happened bool) {
	if happened {
		*s |= 1 << one
	}
}

// NoticePolicy adds the situation of a run under a policy, if there is one for it.
func (s *Set) NoticePolicy(name string) {
	for one := PolicyStatic; one <= PolicyRefuseThenAsk; one++ {
		s.Notice(one, strings.EqualFold(names[one][len("policy-"):], name))
	}
}
