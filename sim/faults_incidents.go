package sim

import (
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func (f *faults) startIncidents() {
	f.logs = fault.Playbacks(f.run.sc, f.run.seed)
	if len(f.logs) == 0 {
		return
	}
	f.crashedByLogs = make([]int, len(f.fleet.hosts))
	f.run.struck.Logs = make([]bool, len(f.logs))
	for i := range f.logs {
		f.scheduleIncident(i)
	}
}

func (f *faults) scheduleIncident(i int) {
	if log := &f.logs[i]; !log.Ended {
		f.run.schedule(log.Next.From, task{kind: incidentDue, value: int64(i)})
	}
}

// beginIncidents takes all that a log has for this instant, so that they make one partition.
func (f *faults) beginIncidents(i int) {
	r, log := f.run, &f.logs[i]
	kind := fault.Partition
	if log.As == scenario.Crash {
		kind = fault.Crash
	}
	for ; !log.Ended && log.Next.From <= r.now; log.Advance() {
		h := &f.fleet.hosts[log.Next.Replica]
		if !h.page.Lost() {
			r.struck.Logs[i] = true
		}
		r.note(uint64(h.replica))
		if kind == fault.Crash && f.spares(log.Next.Until) {
			continue
		}
		if kind == fault.Crash {
			f.crashedByLogs[h.replica]++
			f.cluster.crash(h, fault.ByLog, Event{})
		} else {
			f.fleet.links.BeginIncident(h.replica)
		}
		if log.Next.Until < r.faultsEnd {
			r.schedule(log.Next.Until, recovery(h.replica, kind, fault.ByLog))
		}
	}
	f.scheduleIncident(i)
	if kind == fault.Partition {
		f.partition(0, nil)
	}
}

func (f *faults) endIncident(h *host, kind fault.Kind) {
	if kind == fault.Crash {
		f.crashedByLogs[h.replica]--
		if f.crashedByLogs[h.replica] == 0 {
			f.cluster.letRestart(h, fault.ByLog)
		}
		return
	}
	wasLast := f.fleet.links.EndIncident(h.replica)
	if wasLast {
		f.partition(0, nil)
	}
}
