package sim

// silence is the watch on a cluster that has converged, and claims to fall silent.
type silence struct {
	overdue   bool   // the last look came after all the time and the steps allowed
	scheduled uint64 // the queue's count of events after that look
}

// silent reports that there is no need to wait for silence any longer. Timers cannot
// be cancelled, so old ones may still fire after the deadline, but must cause nothing.
func (w *world) silent() bool {
	s := &w.settling.silence
	if s.overdue && w.queue.scheduled != s.scheduled {
		w.violate(Quiet, "%s after faults ended, and with no request open, replicas still send messages or set timers", w.sinceFaults())
		return true
	}
	s.overdue = w.now >= w.settling.deadline && !w.mayBeSlow()
	for e := range w.queue.later() {
		if e.kind == messageDue || (e.kind == timerDue || e.kind == syncDue) && e.epoch == w.hosts[e.to].epoch {
			return false
		}
	}
	return true
}
