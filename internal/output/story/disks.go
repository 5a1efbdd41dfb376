package story

import (
	"slices"

	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Disks tells which write a restarted process takes its knowledge from. It may
// begin in the middle of a run.
type Disks struct {
	clocks *clocks
	writes [][]taggedWrite // by replica
}

type taggedWrite struct {
	moment
	tag int
}

// NewDisks returns Disks that know of no write.
func NewDisks(sc *scenario.Scenario) *Disks {
	d := &Disks{newClocks(sc), make([][]taggedWrite, len(sc.Replicas))}
	for replica := range sc.Replicas {
		d.clocks.observe(&sim.Event{Kind: sim.EventStart, Replica: replica})
	}
	return d
}

// Observe takes an event, with a tag of the caller's. For a restart it returns
// the tag of the last write that is on the disk, if it has seen that write.
func (d *Disks) Observe(e *sim.Event, tag int) (inherited int, found bool) {
	switch e.Kind {
	case sim.EventSync, sim.EventCrash, sim.EventBackup, sim.EventDamage:
		d.clocks.observe(e)
	case sim.EventStore:
		d.writes[e.Replica] = append(d.writes[e.Replica], taggedWrite{d.clocks.observe(e).moment, tag})
	case sim.EventRestart:
		known := d.clocks.observe(e).clock
		for _, write := range slices.Backward(d.writes[e.Replica]) {
			if write.count <= known.Get(write.process) {
				return write.tag, true
			}
		}
	}
	return 0, false
}
