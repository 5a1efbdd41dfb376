package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
)

// stats counts what a run's clients saw, in memory that does not grow with the run.
type stats struct {
	replicas []Spends
	reasons  map[string]*Tally
	// The waits of the orders that were served, and of the others.
	latencies, otherWaits histogram
	drain                 struct{ Requested, Served Tally }
	ideal                 ideal
	lines                 lines
	lows                  lows
	retries               int64 // attempts at spends, beyond the first
	situations            situations
	noViewer              bool
}

// maxReasons keeps a design that puts numbers in its reasons from filling memory.
const maxReasons, otherReason = 64, "other"

func (s *stats) countRequest(replica int, r *request) {
	if r.probe {
		return
	}
	if r.Type == node.Spend {
		s.replicas[replica].Requested.add(r.Amount)
		s.lows.largest = max(s.lows.largest, r.Amount)
	}
	if r.drain {
		s.drain.Requested.add(r.Amount)
	} else if s.ideal.take(r) && r.basket != 0 {
		s.lines.ideal = append(s.lines.ideal, r.basket)
	}
}

func (s *stats) countServed(r *request, latency time.Duration, local bool) {
	s.replicas[r.home].Served.add(r.Amount)
	if local {
		s.replicas[r.home].Local.add(r.Amount)
	}
	if r.drain {
		s.drain.Served.add(r.Amount)
	}
	if r.basket != 0 {
		s.lines.served = append(s.lines.served, r.basket)
	}
	s.latencies.add(latency)
}

func (s *stats) countRefused(r *request, wait time.Duration, cause Cause, reason string) {
	s.replicas[r.home].Refused.of(cause).add(r.Amount)
	s.otherWaits.add(wait)
	if s.reasons[reason] == nil && (reason == "" || len(s.reasons) >= maxReasons) {
		reason = otherReason
	}
	if s.reasons[reason] == nil {
		if s.reasons == nil {
			s.reasons = map[string]*Tally{}
		}
		s.reasons[reason] = new(Tally)
	}
	s.reasons[reason].add(r.Amount)
}
