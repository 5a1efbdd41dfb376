package exhaust

import (
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

type message struct {
	fault
	number  int64
	arrived bool
}

func (s *survey) listMessageFaults(e *sim.Event) {
	if e.Reason == string(sim.EventDrop)+"cut" { // no step ever sees it
		return
	}
	f := fault{step: scenario.Step{At: e.Time, Replica: e.Replica, To: e.Peer, Traffic: scenario.TrafficOf(e.Class)}, position: position{e.Time, 2 * s.effects}}
	f.step.Skip = s.count(target{from: e.Replica, to: e.Peer, traffic: f.step.Traffic})
	if e.Reason != "" || e.By > 0 {
		return // a step has struck it already
	}
	for _, action := range []scenario.Action{scenario.Drop, scenario.Duplicate, scenario.Delay} {
		f.step.Action = action
		if action != scenario.Drop {
			f.step.By = s.end - e.Time
		}
		s.faults = append(s.faults, f)
	}
	s.underWay = append(s.underWay, message{fault: f, number: e.Msg})
}

// listHoldsPast lists, for each message that has reached the same replica since it last had one, a delay until just after this.
func (s *survey) listHoldsPast(e *sim.Event) {
	s.underWay = slices.DeleteFunc(s.underWay, func(m message) bool {
		if !m.arrived || m.step.To != e.Peer {
			return false
		}
		// It may have arrived long before it was delivered, at a replica that was paused.
		if by := e.Time - m.time - s.latency(m.step.Replica, m.step.To) + time.Nanosecond; by < m.step.By {
			m.step.By = by
			s.faults = append(s.faults, m.fault)
		}
		return true
	})
}

func (s *survey) arrive(e *sim.Event) {
	if i := slices.IndexFunc(s.underWay, func(m message) bool { return m.number == e.Msg }); i >= 0 {
		s.underWay[i].arrived = true
	}
}

// latency returns that of the link which messages take: the one with the shortest round trip.
func (s *survey) latency(from, to int) (latency time.Duration) {
	shortest := time.Duration(math.MaxInt64)
	for _, link := range s.links {
		if link.A == to {
			link = scenario.Link{A: link.B, B: link.A, AToB: link.BToA, BToA: link.AToB}
		}
		if trip := link.AToB + link.BToA; link.A == from && link.B == to && trip < shortest {
			shortest, latency = trip, link.AToB
		}
	}
	return latency
}
