package sim

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/check"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/queue"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// run is what all parts of a world share: the scenario, time, what is yet to happen, and the
// record of what has. It calls none of them.
//
// Time passes only as tasks are taken from the queue. Each task is a step, and so is each
// further input to a node that it leads to. The ledger is checked between any two steps.
type run struct {
	sc     *scenario.Scenario
	config *node.Config
	times  check.Times
	seed   uint64
	// partSeed is the seed of all that the parts of a scenario do not share.
	partSeed  uint64
	maxEvents int64
	// observer, if set, is told of events. Hot paths test for it first, to save building one.
	observer   func(*Event)
	countBytes bool
	skip       []Invariant

	now      time.Duration
	step     int64
	messages int64 // how many were sent, which also numbers them
	// waiting counts what is kept beside the queue: requests, orders, and what came during a pause.
	waiting int

	// stepping is the replica whose node was last called, and inNode says that the call is under
	// way. So a panic is blamed on the design only if it came from there.
	stepping int
	inNode   bool

	faultsEnd   time.Duration
	faultsEnded bool
	lifting     bool // the faults that were in force at that end are just being ended
	over        bool
	limit       string // why the run was cut short, if it was

	digest     uint64
	violations []Violation // the first of each invariant
	situations situation.Set
	struck     fault.Struck
	traffic    check.Traffic
	ambusher   fault.Ambusher

	queue *queue.Queue[task]
	// told is the event that the observer is given. A local one would escape, at an allocation each.
	told Event
}

// maxWaiting bounds the memory of a run whose design answers too slowly.
const maxWaiting = 2_000_000

func (r *run) init(s *stage, options Options) {
	times := check.Times{Scenario: s.sc, SlowestRoundTrip: s.slowestRoundTrip}
	*r = run{
		sc: s.sc, config: s.config, times: times, faultsEnd: times.FaultsEnd(),
		seed: options.Seed, partSeed: seeds.OfPart(options.Seed, s.sc.Part),
		maxEvents: cmp.Or(options.MaxEvents, DefaultMaxEvents), observer: options.Observe, countBytes: options.CountBytes,
		skip: options.Skip, queue: r.queue,
	}
	r.traffic.Init(s.sc)
	r.ambusher.Init(s.sc, r.partSeed)
	if r.queue == nil {
		r.queue = new(queue.Queue[task])
	}
	trip := s.slowestRoundTrip + s.sc.Network.Jitter
	r.queue.Reset(max(trip, min(2*s.sc.GossipEvery+trip, 8*trip)))
}

func (r *run) schedule(at time.Duration, t task) { *r.queue.Add(at) = t }

// noteWork allows for the messages that something from outside the protocol, or a transfer, may cost.
func (r *run) noteWork() { r.traffic.Work(r.now) }

// cue lets an ambush follow what has just happened to a replica. peer may be [fault.NoPeer].
func (r *run) cue(cue scenario.Cue, h *host, peer int) {
	if r.ambusher.Awaits(cue) {
		r.springAmbush(h, peer)
	}
}

func (r *run) springAmbush(h *host, peer int) {
	at, strikes := r.ambusher.Spring(r.now, r.times.SlowestRoundTrip+2*r.sc.DiskSync)
	if strikes {
		r.schedule(at, task{kind: ambushDue, to: int32(h.replica), from: int32(peer)})
	}
}

// note adds a fact to the digest.
func (r *run) note(fact uint64) {
	r.digest = (bits.RotateLeft64(r.digest, 23) ^ fact) * 0x9e3779b97f4a7c15
}

// emit tells the observer, if any.
func (r *run) emit(e Event) {
	if r.observer != nil {
		r.told = e
		r.tell()
	}
}

// emitAt is emit for an event of one replica.
func (r *run) emitAt(h *host, e Event) {
	if r.observer != nil {
		r.told = e
		r.tellAt(h)
	}
}

func (r *run) tellAt(h *host) {
	r.told.Replica = h.replica
	r.told.Identity = h.page.Identity()
	r.tell()
}

func (r *run) tell() {
	e := &r.told
	e.Step = r.step
	e.Time = r.now
	e.Part = r.sc.Part
	e.Lifted = r.lifting && e.Kind.endsOutage()
	r.observer(e)
}

// judge takes what a check returned: how an invariant broke, or "" if it holds.
// Only the first failure of each is kept.
func (r *run) judge(invariant Invariant, problem string) {
	if problem == "" || broke(r.violations, invariant) || invariant != Contract && slices.Contains(r.skip, invariant) {
		return
	}
	violation := Violation{Invariant: invariant, Step: r.step, Time: r.now, Detail: problem}
	r.violations = append(r.violations, violation)
	r.emit(Event{Kind: EventViolation, Replica: r.stepping, Violation: &violation})
}

// breach ends the run as a failure of the contract, since nothing that the node does next can be relied on.
func (r *run) breach(format string, args ...any) {
	r.judge(Contract, fmt.Sprintf(format, args...))
	r.over = true
}

// giveUp ends the run as inconclusive.
func (r *run) giveUp(why string) {
	r.over = true
	r.limit = why
}

func eventLimit(most int64) string {
	return fmt.Sprintf("the run reached its limit of %d events", most)
}

// progress returns how far the run has come, out of maxEvents, by time or by steps.
func (r *run) progress() int64 {
	byTime := muldiv.Floor(int64(min(r.now, r.faultsEnd)), r.maxEvents, int64(r.faultsEnd))
	return max(byTime, min(r.step, r.maxEvents))
}

func (r *run) sinceFaults() time.Duration { return (r.now - r.faultsEnd).Round(time.Millisecond) }

func (r *run) name(replica int) string { return r.sc.Replicas[replica].Name }

// report puts the record in a result.
func (r *run) report(result *Result) {
	result.Events = r.step
	result.Messages = r.messages
	result.Limit = r.limit
	result.Violations = append(result.Violations, r.violations...)
	result.digest = r.digest
	result.situations = r.situations
	result.struck = r.struck
}
