package sim

import (
	"slices"
	"time"
)

// spares reports that a counter of an abridged catalogue skips a crash which lasts until a time:
// it is at rest, and would be again before its next order or step. Most counters are idle
// through most crashes, and their restarts would take longer than their orders.
func (f *faults) spares(until time.Duration) bool {
	sc := f.run.sc
	if !sc.Abridged || sc.Part.Counter == "" {
		return false
	}
	recovered := until + f.run.times.Recovery()
	isOrdered := f.demand.nextOrder < len(sc.Orders) && sc.Orders[f.demand.nextOrder].At <= recovered
	isScripted := f.nextStep < len(sc.Script) && sc.Script[f.nextStep].At <= recovered
	return !isOrdered && !isScripted && f.isAtRest()
}

// isAtRest reports that no node or client has anything under way.
func (f *faults) isAtRest() bool {
	for i := range f.fleet.hosts {
		if h := &f.fleet.hosts[i]; h.desk.pending.Len()+len(h.backlog) > 0 {
			return false
		}
	}
	for t := range f.run.queue.Later() {
		if f.fleet.wakesNode(t) || slices.Contains([]taskKind{attemptDue, retryDue, releaseDue, arrivalDue}, t.kind) {
			return false
		}
	}
	return true
}
