package sim

import (
	"fmt"
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/check"
	"github.com/escrowsim/escrowsim/sim/internal/ledger"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// settling is the end of a run: faults are over, and the cluster has a bounded time
// to come to rest. It is looked at after ever longer waits, since a design may gossip
// for ever. Whatever disturbs it, such as a probe or the drain, begins a new wait for rest.
//
// Until the run is over, exactly one look is in the queue.
type settling struct {
	run     *run
	ledger  *ledger.Ledger
	fleet   *fleet
	clients *clients
	cluster *cluster
	faults  *faults

	probe        scenario.Probe // that is still to be made
	recovering   bool           // an early probe's wait has begun, and nothing has disturbed it
	awaitedHolds bool           // the last look found holds still to be released
	drained      bool

	rest        rest
	transfers   int64 // the ledger's count at the last look for convergence
	lackedViews bool  // some node had none to compare
}

// rest is one wait for the cluster to converge and, if it claims to, fall silent.
type rest struct {
	since          int64 // the step at which it began
	deadline       time.Duration
	between        time.Duration // two looks
	convergedLooks int           // in a row

	silenceOverdue bool   // the last look came after all the time and the steps allowed
	scheduled      uint64 // the queue's count of tasks after that look
}

// looksToConverge is how often in a row the cluster must be found converged.
const looksToConverge = 2

// look takes the first of the steps in docs/internals/simulator.md, "The end of a run", that is not done.
func (s *settling) look() {
	if !s.run.faultsEnded {
		if s.claims(node.Available) {
			s.probe = s.run.sc.Probe
		}
		s.faults.endAll()
		s.beginRest()
		return
	}
	busy := s.repair()
	if busy {
		return
	}
	if s.probe == scenario.EarlyProbe {
		s.probeEarly()
		return
	}
	atRest := s.lookForRest()
	switch {
	case !atRest:
		s.lookAgain()
	case s.probe == scenario.LateProbe:
		s.makeProbes()
		s.beginRest()
	case s.run.sc.Drain && !s.drained:
		s.drain()
		s.beginRest()
	default:
		s.run.over = true
	}
}

// claims reports that the design is held to a claim. It is not once a replica is lost, since nobody is told of that.
func (s *settling) claims(claim node.Claims) bool {
	return s.cluster.claims&claim != 0 && !s.ledger.AnyLost()
}

// repair deals with what faults and clients have left behind: old disks, halted replicas, and holds.
// If there is any, it schedules the next look.
func (s *settling) repair() (busy bool) {
	r := s.run
	if excused, witness := s.fleet.untold(); excused != nil {
		if r.now < s.rest.deadline {
			s.lookAgain()
			return true
		}
		r.judge(Rights, fmt.Sprintf("%s after faults ended, %s could still spend %d from an old disk, though %s knows of its later changes",
			r.sinceFaults(), r.name(excused.replica), excused.rollback.balance, r.name(witness.replica)))
	}
	replaced := s.faults.replaceHalted()
	switch lastRelease := s.clients.holds.until; {
	case replaced:
	case r.now <= lastRelease:
		s.awaitedHolds = true
		s.lookAfter(lastRelease - r.now + 1)
		return true
	case s.awaitedHolds:
		s.awaitedHolds = false
	default:
		return false
	}
	s.recovering = false
	s.beginRest()
	return true
}

// probeEarly waits for the cluster to recover, and at the next look makes the probes.
func (s *settling) probeEarly() {
	if !s.recovering {
		s.recovering = true
		s.lookAfter(s.run.times.Recovery())
		return
	}
	s.makeProbes()
	s.beginRest()
}

func (s *settling) makeProbes() {
	s.probe = scenario.NoProbe
	for _, probe := range check.Probes(s.ledger, s.fleet.islands()) {
		s.run.step++
		h := &s.fleet.hosts[probe.Replica]
		r := s.clients.newRequest(h, node.Spend, probe.Amount)
		r.probe = true
		s.cluster.submit(h, r)
		s.cluster.check()
	}
}

// drain has each replica spend what it says that it holds, so that fabricated budget shows as an overdraft.
func (s *settling) drain() {
	s.drained = true
	for i := range s.fleet.hosts {
		h := &s.fleet.hosts[i]
		if h.page.Balance() <= 0 || h.page.Lost() {
			continue
		}
		s.run.step++
		r := s.clients.newRequest(h, node.Spend, min(h.page.Balance(), scenario.MaxTotal))
		r.drain = true
		s.cluster.submit(h, r)
		s.cluster.check()
	}
}

func (s *settling) beginRest() {
	r := s.run
	s.rest = rest{since: r.step, deadline: r.now + r.times.Settle(), between: r.times.Exchange()}
	s.lookAfter(s.rest.between)
}

func (s *settling) lookAfter(wait time.Duration) {
	s.run.schedule(s.run.now+wait, task{kind: settleDue})
}

// lookAgain waits twice as long as before, but does not pass over the deadline.
func (s *settling) lookAgain() {
	rest := &s.rest
	rest.between = min(2*rest.between, check.LongestWait)
	if s.run.now < rest.deadline {
		rest.between = min(rest.between, rest.deadline-s.run.now)
	}
	s.lookAfter(rest.between)
	rest.scheduled = s.run.queue.Added()
}
