// Package situation names the hard things that a run may put a design through. A sweep that
// never reaches one has not tested it.
package situation

import (
	"strings"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Situation is one of them. A new one needs a constant, a name, and a call where it happens.
type Situation uint8

// The situations.
const (
	ConcurrentGrants Situation = iota
	RelayedGrant
	DuplicateGrant
	LostGrant
	TransferToPaused
	PartitionMidRoute
	CrashInTransit
	LostWrite
	TornWrite
	RetryAfterCrash
	SpendOfExactBalance
	RefusedUnreachable
	RefusedAtDeadline
	RefusedSoldOut
	StrandedBudget
	EncodedMessage
	CompactedFileRead
	HundredsOfRestarts
	DozensOfReplicas
	HubOfManyPeers
	OutageOfHours
	MessageFromTheDead
	ManyRequests
	TotalPastPowerOfTwo
	FlippedBit // and the next three, in the order of [scenario.Damage]
	TailOfZeros
	TailOfGarbage
	ForeignFile
	RollbackFound
	ProbeServed
	ReleaseAfterCrash
	FailedOver
	PolicyStatic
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
