package sim

import (
	"fmt"
	"sync"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/internal/queue"
	"github.com/escrowsim/escrowsim/sim/internal/situation"
)

// world is one run of one part of a scenario. It owns the parts below and nothing else, and
// hands each task of the queue to the one whose it is.
//
// A part calls only those above it in this list, and none knows the world.
type world struct {
	run      run           // time, the queue, and the record of what happened
	ledger   ledger.Ledger // what clients were told, and what nodes say that they hold
	fleet    fleet         // the machines, and the links between them
	post     post          // messages, from their sending until they are due
	clients  clients       // requests, from their arrival to their answer
	cluster  cluster       // processes: their inputs, their effects, and their lives
	demand   demand        // the workload
	faults   faults        // the script, and faults by chance or from a log
	settling settling      // the end of the run
}

// spareWorlds holds worlds whose run has ended. Most runs are short, and would
// otherwise spend much of their time on getting the same memory again.
var spareWorlds = sync.Pool{New: func() any { return new(world) }}

func newWorld(s *stage, options Options) *world {
	w := spareWorlds.Get().(*world)
	w.run.init(s, options)
	w.ledger = ledger.Ledger{}
	w.ledger.Init(s.sc)
	w.fleet.init(&w.run, &w.ledger)
	w.post.init(&w.run, &w.fleet)
	w.clients.init(&w.run, &w.ledger, &w.fleet, &s.itineraries)
	w.cluster.init(&w.run, &w.ledger, &w.fleet, &w.post, &w.clients, s.newNode)
	w.demand = demand{run: &w.run, fleet: &w.fleet, clients: &w.clients, cluster: &w.cluster}
	w.faults = faults{run: &w.run, ledger: &w.ledger, fleet: &w.fleet, post: &w.post, clients: &w.clients, cluster: &w.cluster, demand: &w.demand}
	w.settling = settling{run: &w.run, ledger: &w.ledger, fleet: &w.fleet, clients: &w.clients, cluster: &w.cluster, faults: &w.faults}
	return w
}

// recycle gives a small world's memory to a later run. No result refers to what is used again.
func (w *world) recycle() {
	const mostSteps, mostReplicas = 1 << 14, 64
	if w.run.step <= mostSteps && len(w.fleet.hosts) <= mostReplicas {
		spareWorlds.Put(w)
	}
}

// begin starts every replica, and schedules the first of each kind of task.
func (w *world) begin() {
	w.cluster.start()
	w.faults.scheduleScript()
	w.faults.startIncidents()
	w.demand.start()
	w.faults.startRandom()
	w.run.schedule(w.run.faultsEnd, task{kind: settleDue})
}

// advance takes the next task as a step, and checks the invariants.
func (w *world) advance() {
	r := &w.run
	if r.step >= r.maxEvents {
		r.giveUp(eventLimit(r.maxEvents))
		return
	}
	now, t := r.queue.Pop()
	r.now = now
	r.step++
	r.note(uint64(now)<<4 | uint64(t.kind))

	switch t.kind {
	case messageDue:
		w.cluster.deliver(t)
	case timerDue:
		w.cluster.fireTimer(t)
	case syncDue:
		w.cluster.finishSync(t)

	case arrivalDue:
		w.demand.arrive(int(t.value))
	case orderDue:
		w.demand.placeOrder()
	case attemptDue:
		w.cluster.attempt(int(t.value))
	case retryDue:
		w.cluster.retryByChance(&w.fleet.hosts[t.to])
	case releaseDue:
		w.cluster.releaseHold(&w.fleet.hosts[t.to], t.value, t.message.(*hold))
	case patienceDue:
		w.clients.losePatience(&w.fleet.hosts[t.to], node.Op(t.value))
	case answerDue:
		w.clients.lookForOverdue(&w.fleet.hosts[t.to])

	case stepDue:
		w.faults.followScript()
	case faultDue:
		w.faults.strike(fault.Kind(t.value))
	case ambushDue:
		w.faults.ambush(int(t.to), int(t.from))
	case incidentDue:
		w.faults.beginIncidents(int(t.value))
	case recoveryDue:
		w.faults.endOutage(&w.fleet.hosts[t.to], fault.Kind(t.value), fault.Sources(t.from))
	case settleDue:
		w.settling.look()
	}

	w.cluster.check()
	if r.queue.Overfull() {
		r.giveUp(fmt.Sprintf("more than %d messages and timers were pending at once", queue.Max))
	} else if r.waiting > maxWaiting {
		r.giveUp(fmt.Sprintf("more than %d requests were open at once, or waited behind one that was", maxWaiting))
	}
}

// result ends the run.
func (w *world) result() *Result {
	sc := w.run.sc
	r := newResult(sc, w.run.seed)
	r.Value.Final, r.Value.Lowest = w.ledger.Value()
	r.Deposited = w.ledger.Sums().Deposited
	r.Oversold = max(sc.Floor-r.Value.Lowest, 0)
	r.Stranded = w.ledger.Stranded()
	for i := range w.fleet.hosts {
		if page := w.fleet.hosts[i].page; !page.Lost() {
			r.Replicas[i].Avail = page.Balance()
		}
	}
	if !w.ledger.HasAccounts() {
		r.Skipped = append(r.Skipped, string(TotalAvail), convergedInTransit)
	}
	if w.settling.lackedViews {
		r.Skipped = append(r.Skipped, convergedViews)
	}
	r.Bytes = w.post.bytes
	r.Unapplied = w.faults.unapplied()
	r.claims = w.cluster.claims
	w.clients.report(r)

	w.run.situations.Notice(situation.StrandedBudget, r.Stranded > 0)
	w.run.situations.Notice(situation.DozensOfReplicas, len(sc.Replicas) >= 24)
	w.run.situations.NoticePolicy(sc.Policy.Name)
	w.run.report(r)
	r.finish(sc)
	return r
}
