package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// incidents plays the scenario's logs of outages. Each has only its next incident in the queue.
type incidents struct {
	logs []playback
	// These count each replica's incidents under way, which several logs may overlap.
	cutOff, crashed []int
}

type playback struct {
	next   int
	origin time.Duration // the time in the run at which the log's current round began
}

func (w *world) startIncidents() {
	logs, in := w.sc.Faults.Logs(), &w.incidents
	if len(logs) == 0 {
		return
	}
	in.logs, in.cutOff, in.crashed = make([]playback, len(logs)), make([]int, len(w.hosts)), make([]int, len(w.hosts))
	w.faults.struck.logs = make([]bool, len(logs))
	for i := range logs {
		draws := random.New(w.Seed, incidentStream) // the same for all, so that logs of one span stay in step
		in.logs[i].origin = -random.Between(&draws, logs[i].Start.Min, logs[i].Start.Max)
		w.scheduleIncident(i)
	}
}

// nextIncident returns a log's next incident that has not ended, in the run's time, if that begins within the run.
func (w *world) nextIncident(i int) (next scenario.Incident, found bool) {
	log, p := &w.sc.Faults.Logs()[i], &w.incidents.logs[i]
	for ; len(log.Incidents) > 0; p.next++ {
		if p.next == len(log.Incidents) {
			if log.Period == 0 {
				break
			}
			p.next, p.origin = 0, p.origin+log.Period
		}
		next = log.Incidents[p.next]
		if next.From, next.Until = max(next.From+p.origin, 0), next.Until+p.origin; next.Until > 0 {
			return next, next.From <= w.sc.Duration
		}
	}
	return next, false
}

func (w *world) scheduleIncident(i int) {
	if next, found := w.nextIncident(i); found {
		*w.queue.add(next.From) = event{kind: incidentDue, value: int64(i)}
	}
}

// beginIncidents takes all that a log has for this instant, so that they make one partition.
func (w *world) beginIncidents(i int) {
	in, crashes := &w.incidents, w.sc.Faults.Logs()[i].As == scenario.Crash
	for next, found := w.nextIncident(i); found && next.From <= w.now; next, found = w.nextIncident(i) {
		h, kind := &w.hosts[next.Replica], partitionFault
		in.logs[i].next++
		w.faults.struck.logs[i] = w.faults.struck.logs[i] || !h.holder.lost
		w.note(uint64(next.Replica))
		if crashes {
			in.crashed[h.replica]++
			kind = crashFault
			w.crash(h, byLog, Event{})
		} else {
			in.cutOff[h.replica]++
		}
		if next.Until < w.faultsEnd {
			*w.queue.add(next.Until) = event{kind: recoveryDue, to: int32(h.replica), from: int32(byLog), value: int64(kind)}
		}
	}
	if w.scheduleIncident(i); !crashes {
		w.partition(0, nil)
	}
}

func (w *world) endIncident(h *host, kind faultKind) {
	if in := &w.incidents; kind == crashFault {
		if in.crashed[h.replica]--; in.crashed[h.replica] == 0 {
			w.release(h, byLog)
		}
	} else if in.cutOff[h.replica]--; in.cutOff[h.replica] == 0 {
		w.partition(0, nil)
	}
}
