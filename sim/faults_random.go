package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

func (f *faults) startRandom() {
	f.random.Init(f.run.sc, f.run.seed)
	for kind := range fault.Kinds {
		f.scheduleRandom(kind, 0)
	}
}

func (f *faults) scheduleRandom(kind fault.Kind, after time.Duration) {
	at, strikes := f.random.Next(kind, after)
	if strikes {
		f.run.schedule(at, task{kind: faultDue, value: int64(kind)})
	}
}

// strike draws a fault and takes it. The next of its kind comes after this one has ended.
func (f *faults) strike(kind fault.Kind) {
	step, lasts, possible := f.random.Draw(kind)
	spared := kind == fault.Crash && f.spares(f.run.now+lasts)
	if kind.IsOutage() && !spared {
		f.run.schedule(f.run.now+lasts, recovery(step.Replica, kind, fault.ByChance))
	}
	f.scheduleRandom(kind, f.run.now+lasts)

	// What depends on the state of the run is settled here, with no further draw.
	hosts := f.fleet.hosts
	switch {
	case !possible:
		return
	case spared:
		f.run.struck.Drawn[kind] = true
		return
	case step.Damage == scenario.ForeignFile && hosts[step.To].disk.File().Tainted():
		return // a file that is itself foreign may be this replica's old one, which nothing could tell from its own
	case kind == fault.Rollback: // at the first replica from there on that has a witness
		for tried := 1; tried < len(hosts) && f.fleet.witnessesOf(&hosts[step.Replica], step) == nil; tried++ {
			step.Replica = (step.Replica + 1) % len(hosts)
		}
	}
	applied := f.apply(step, fault.ByChance)
	if applied {
		f.run.struck.Drawn[kind] = true
	}
}
