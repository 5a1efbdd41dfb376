package sim

import (
	"fmt"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/check"
)

// lookForRest checks converged and then quiet. It reports that there is no need to wait for
// either any longer, since it holds or has failed.
func (s *settling) lookForRest() (done bool) {
	if s.rest.convergedLooks < looksToConverge {
		s.lookForConvergence()
	}
	if s.rest.convergedLooks < looksToConverge {
		return false
	}
	if !s.claims(node.Quiet) {
		return true
	}
	return s.lookForSilence()
}

func (s *settling) lookForConvergence() {
	problem := s.divergence()
	moving := s.transfers != s.ledger.Transfers()
	s.transfers = s.ledger.Transfers()
	if problem == "" {
		s.rest.convergedLooks++
	} else {
		s.rest.convergedLooks = 0
	}
	if s.run.now < s.rest.deadline || problem != "" && moving && s.mayBeSlow() {
		return
	}
	if problem != "" {
		s.run.judge(Converged, fmt.Sprintf("%s after faults ended, %s", s.run.sinceFaults(), problem))
	}
	s.rest.convergedLooks = looksToConverge // past the deadline, one look decides
}

func (s *settling) mayBeSlow() bool { return s.run.times.MayBeSlow(s.run.step-s.rest.since, s.run.now) }

// divergence says how the cluster has not converged, or nothing if it has. All
// replicas that are not lost are running, and all links work.
func (s *settling) divergence() string {
	islands := s.fleet.islands()
	for i := range s.fleet.hosts {
		h := &s.fleet.hosts[i]
		if h.desk.pending.Len() > 0 {
			oldest := h.desk.pending.At(0)
			if s.clients.timeLeft(h, oldest) >= 0 {
				return s.run.name(i) + " has a request pending"
			}
			s.clients.reportOverdue(h, oldest)
		}
		if problem := check.Arrived(s.ledger, h.page, islands); problem != "" {
			return problem
		}
	}
	if s.ledger.AnyLost() {
		return "" // it may have told its last news to only some, and nobody is told that it is gone
	}
	return check.ViewsAgree(s.ledger, islands, func(replica int) []node.Holding {
		if _, ok := s.fleet.hosts[replica].node.(node.Viewer); !ok {
			s.lackedViews = true
		}
		return s.cluster.viewOf(replica)
	})
}

// lookForSilence reports that there is no need to wait for that any longer. Timers cannot
// be cancelled, so old ones may still fire after the deadline, but must cause nothing.
func (s *settling) lookForSilence() (done bool) {
	r := s.run
	if s.rest.silenceOverdue && r.queue.Added() != s.rest.scheduled {
		r.judge(Quiet, fmt.Sprintf("%s after faults ended, and with no request open, replicas still send messages or set timers", r.sinceFaults()))
		return true
	}
	s.rest.silenceOverdue = r.now >= s.rest.deadline && !s.mayBeSlow()
	for t := range r.queue.Later() {
		if s.fleet.wakesNode(t) {
			return false
		}
	}
	return true
}
