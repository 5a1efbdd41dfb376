package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// stats counts what a run's clients saw, in memory that does not grow with the run.
type stats struct {
	replicas   []Spends
	reasons    map[string]*Tally
	latencies  histogram
	situations situations
	noViewer   bool
}

// maxReasons keeps a design that puts numbers in its reasons from filling memory.
const maxReasons = 64

func (s *stats) countRequest(replica int, r *request) {
	if r.Type == node.Spend && !r.probe {
		s.replicas[replica].Requested.add(r.Amount)
	}
}

func (s *stats) countServed(replica int, amount int64, latency time.Duration, local bool) {
	s.replicas[replica].Served.add(amount)
	if local {
		s.replicas[replica].Local.add(amount)
	}
	s.latencies.add(latency)
}

func (s *stats) countRefused(replica int, amount int64, cause Cause, reason string) {
	s.replicas[replica].Refused.of(cause).add(amount)
	if s.reasons[reason] == nil && (reason == "" || len(s.reasons) >= maxReasons) {
		reason = "other"
	}
	if s.reasons[reason] == nil {
		if s.reasons == nil {
			s.reasons = map[string]*Tally{}
		}
		s.reasons[reason] = new(Tally)
	}
	s.reasons[reason].add(amount)
}
