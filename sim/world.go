package sim

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// world is the state of one run.
type world struct {
	*stage
	Options
	// luck is the seed of all that the parts of a scenario do not share.
	luck uint64

	now       time.Duration
	step      int64
	queue     queue
	digest    uint64
	faultsEnd time.Duration
	over      bool
	limit     string // why the run was cut short, if it was
	// waiting counts what hosts keep beside the queue: requests, and what came during a pause.
	waiting int

	hosts     []host
	network   network
	demand    demand
	clients   clients
	holds     holds
	faults    faults
	incidents incidents
	script    script
	settling  settling
	ledger    ledger
	stats     stats
	claims    node.Claims
	// rollbacks has an entry for each replica, or is nil if no disk is ever replaced unannounced.
	rollbacks []rollback

	violations []Violation
	broken     invariantSet

	diskRandom random.Stream

	// The step that a node is taking.
	input    node.Input
	effects  node.Effects
	stepping int
	inNode   bool
}

// Each source of randomness has a stream of its own, so that under one seed all
// designs meet the same demand and the same outages.
const (
	networkStream = iota
	diskStream
	aimStream
	retryStream
	swarmStream
	firstFaultStream
	firstDemandStream = firstFaultStream + uint64(corruptFault)
	// These lie above the streams of demand, however many a scenario has.
	firstLyingDiskStream uint64 = 1 << 32
	reachStream                 = firstLyingDiskStream + uint64(faultKinds)
	firstOrderStream     uint64 = 1 << 40
	incidentStream              = firstOrderStream - 1
	holdStream                  = firstOrderStream - 2
)

// seedOf gives each part of a scenario a seed of its own, whichever other parts there are.
func seedOf(seed uint64, part scenario.Part) uint64 {
	for _, letter := range part.Counter {
		seed = random.Mix(seed) + uint64(letter)
	}
	if part.Period > 0 {
		seed = random.Mix(seed) - uint64(part.Period)
	}
	return seed
}

func newWorld(s *stage, options Options) *world {
	options.MaxEvents = cmp.Or(options.MaxEvents, DefaultMaxEvents)
	w := blankWorld(len(s.sc.Replicas))
	w.stage, w.Options, w.luck = s, options, seedOf(options.Seed, s.sc.Part)
	w.diskRandom, w.holds.random = random.New(w.luck, diskStream), random.New(w.luck, holdStream)
	trip := s.slowestRoundTrip + s.sc.Network.Jitter
	w.queue.init(max(trip, min(2*s.sc.GossipEvery+trip, 8*trip)))
	w.faultsEnd = s.sc.Duration + w.answerTime(nil) + 1 + w.retryTime()
	w.network.init(w)
	w.ledger.init(s.sc)
	w.stats.ideal.left = w.ledger.budgets
	w.stats.replicas = make([]Spends, len(w.hosts))
	if s.sc.Faults.RollbackEvery > 0 || slices.ContainsFunc(s.sc.Script, func(step scenario.Step) bool { return step.Unannounced }) {
		w.rollbacks = make([]rollback, len(w.hosts))
	}
	return w
}

// begin starts every replica, and schedules the first of each kind of event.
func (w *world) begin() {
	for i := range w.hosts {
		w.hosts[i].replica, w.hosts[i].holder = i, &w.ledger.holders[i]
		w.boot(&w.hosts[i], Event{Kind: EventStart})
	}
	w.check()
	w.scheduleScript()
	w.startIncidents()
	w.startDemand()
	w.startFaults()
	*w.queue.add(w.faultsEnd) = event{kind: settleDue}
}

const maxWaiting = 2_000_000

// advance handles the next event, and checks the invariants.
func (w *world) advance() {
	if w.step >= w.MaxEvents {
		w.giveUp(eventLimit(w.MaxEvents))
		return
	}
	var e *event
	w.now, e = w.queue.pop()
	w.step++
	w.note(uint64(w.now)<<4 | uint64(e.kind))
	switch e.kind {
	case messageDue:
		w.deliver(e)
	case timerDue:
		w.fireTimer(e)
	case syncDue:
		w.finishSync(e)
	case arrivalDue:
		w.arrive(int(e.value))
	case orderDue:
		w.placeOrder()
	case stepDue:
		w.followScript()
	case faultDue:
		w.strike(faultKind(e.value))
	case incidentDue:
		w.beginIncidents(int(e.value))
	case recoveryDue:
		w.recover(e)
	case retryDue:
		w.retryDrawn(e)
	case attemptDue:
		w.attempt(w.clients.orders[e.value])
	case releaseDue:
		w.releaseHold(&w.hosts[e.to], e.value)
	case patienceDue:
		w.losePatience(e)
	case answerDue:
		w.watchAnswers(&w.hosts[e.to])
	case settleDue:
		w.settle()
	}
	w.check()
	if w.queue.overfull() {
		w.giveUp(fmt.Sprintf("more than %d messages and timers were pending at once", maxQueued))
	} else if w.waiting+len(w.clients.orders) > maxWaiting {
		w.giveUp(fmt.Sprintf("more than %d requests were open at once, or waited behind one that was", maxWaiting))
	}
}

func eventLimit(most int64) string {
	return fmt.Sprintf("the run reached its limit of %d events", most)
}

func (w *world) giveUp(why string) { w.over, w.limit = true, why }

// note adds a fact to the digest.
func (w *world) note(fact uint64) {
	w.digest = (bits.RotateLeft64(w.digest, 23) ^ fact) * 0x9e3779b97f4a7c15
}

func (w *world) name(replica int) string { return w.sc.Replicas[replica].Name }

func (w *world) identityName(id node.Identity) string { return IdentityName(w.sc, id) }
