package sim

import (
	"math/bits"
	"strings"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// situation is something hard that a run may put a design through. A sweep that
// never reaches one has not tested it.
type situation uint8

const (
	concurrentGrants situation = iota
	relayedGrant
	duplicateGrant
	lostGrant
	transferToPaused
	partitionMidRoute
	crashInTransit
	lostWrite
	tornWrite
	retryAfterCrash
	spendOfExactBalance
	refusedUnreachable
	refusedAtDeadline
	refusedSoldOut
	strandedBudget
	encodedMessage
	compactedFileRead
	hundredsOfRestarts
	dozensOfReplicas
	hubOfManyPeers
	outageOfHours
	messageFromTheDead
	manyRequests
	totalPastPowerOfTwo
	flippedBit // and the next three, in the order of [scenario.Damage]
	tailOfZeros
	tailOfGarbage
	foreignFile
	rollbackFound
	probeServed
	releaseAfterCrash
	failedOver
	policyStatic
	policyOnDemand
	policyDiffuse
	policyThreshold
	policyRefuseThenAsk
	situationCount
)

var situationNames = [situationCount]string{
	concurrentGrants:    "concurrent-grants",
	relayedGrant:        "relayed-grant",
	duplicateGrant:      "duplicate-grant",
	lostGrant:           "lost-grant",
	transferToPaused:    "transfer-to-paused",
	partitionMidRoute:   "partition-mid-route",
	crashInTransit:      "crash-with-budget-in-transit",
	lostWrite:           "lost-write",
	tornWrite:           "torn-write",
	retryAfterCrash:     "retry-after-crash",
	spendOfExactBalance: "spend-of-exact-balance",
	refusedUnreachable:  "refused-unreachable",
	refusedAtDeadline:   "refused-at-deadline",
	refusedSoldOut:      "refused-sold-out",
	strandedBudget:      "stranded-budget",
	encodedMessage:      "encoded-message",
	compactedFileRead:   "compacted-file-read",
	hundredsOfRestarts:  "hundreds-of-restarts",
	dozensOfReplicas:    "dozens-of-replicas",
	hubOfManyPeers:      "hub-of-many-peers",
	outageOfHours:       "outage-of-hours",
	messageFromTheDead:  "message-from-long-dead-process",
	manyRequests:        "over-65536-requests",
	totalPastPowerOfTwo: "total-past-a-power-of-two",
	flippedBit:          "flipped-bit",
	tailOfZeros:         "tail-of-zeros",
	tailOfGarbage:       "tail-of-garbage",
	foreignFile:         "foreign-file",
	rollbackFound:       "rollback-found",
	probeServed:         "probe-served",
	releaseAfterCrash:   "release-retried-after-crash",
	failedOver:          "client-failed-over",
	policyStatic:        "policy-static",
	policyOnDemand:      "policy-on-demand",
	policyDiffuse:       "policy-diffuse",
	policyThreshold:     "policy-threshold",
	policyRefuseThenAsk: "policy-refuse-then-ask",
}

// situations is a set.
type situations uint64

func (s situations) has(one situation) bool { return s&(1<<one) != 0 }

func (w *world) notice(s situation, happened bool) {
	if happened {
		w.stats.situations |= 1 << s
	}
}

// noticeGrant looks at a donor that has just given, and may have received in the same step.
func (w *world) noticeGrant(donor *holder, received bool) {
	w.notice(relayedGrant, received)
	w.notice(hubOfManyPeers, len(donor.accounts) >= 12)
	if !w.stats.situations.has(concurrentGrants) {
		outgoing, _ := w.ledger.openTransfers(donor)
		w.notice(concurrentGrants, outgoing > 1)
	}
}

// noticeTotal looks for a large total that a small step takes past a power of two.
func (w *world) noticeTotal(was, is int64) {
	w.notice(totalPastPowerOfTwo, bits.Len64(uint64(is)) > bits.Len64(uint64(was)) && is-was < was>>10)
}

func (w *world) noticeBoot(h *host) {
	w.notice(compactedFileRead, h.disk.compacted)
	w.notice(hundredsOfRestarts, h.epoch >= 200)
}

func (w *world) noticeEnd(r *Result) {
	w.notice(strandedBudget, r.Stranded > 0)
	w.notice(manyRequests, w.demand.lastOp > 1<<16)
	w.notice(dozensOfReplicas, len(w.hosts) >= 24)
	for s := policyStatic; s <= policyRefuseThenAsk; s++ {
		w.notice(s, strings.EqualFold(situationNames[s][len("policy-"):], w.sc.Policy.Name))
	}
}

func (w *world) noticeCrash(h *host, crash *Event) {
	outgoing, incoming := w.ledger.openTransfers(h.holder)
	w.notice(crashInTransit, outgoing+incoming > 0)
	w.notice(lostWrite, crash.Unsynced == scenario.UnsyncedLost)
	w.notice(tornWrite, crash.Unsynced == scenario.UnsyncedTorn)
}

func (w *world) noticeRefusal(cause Cause, reason string) {
	w.notice(refusedSoldOut, cause == SoldOut)
	w.notice(refusedUnreachable, cause == Partition && reason == "unreachable")
	w.notice(refusedAtDeadline, reason == "deadline")
}

// openTransfers counts the live peers of a holder that budget is on its way to, and from.
func (l *ledger) openTransfers(h *holder) (outgoing, incoming int) {
	for _, mine := range h.accounts {
		peer := l.holderOf(mine.Peer)
		if peer == nil || peer.dead() {
			continue
		}
		theirs := peer.account(h.identity)
		if mine.Sent > theirs.Received {
			outgoing++
		}
		if theirs.Sent > mine.Received {
			incoming++
		}
	}
	return outgoing, incoming
}
