package story

import (
	"strconv"

	"github.com/escrowsim/escrowsim/model/causal"
	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// clocks gives each event a vector clock, with an entry for each process that a
// replica has had. A new process inherits only what reached the disk, so a write
// that a crash lost is concurrent with all that the replica does afterwards.
type clocks struct {
	machines  []machine
	inFlight  map[int64]*flight
	processes int
}

type machine struct {
	process         string
	now             causal.VectorClock
	durable, backup causal.VectorClock
	unsynced        []causal.VectorClock
}

type flight struct {
	sent   stamp
	copies int
}

// moment is one event of one process. The zero moment belongs to no process.
type moment struct {
	process string
	count   uint64
}

type stamp struct {
	moment
	clock causal.VectorClock
	step  int64
	// sending is set on a delivery.
	sending *stamp
}

func (s stamp) knows(other stamp) bool { return s.clock.Get(other.process) >= other.count }

func (s stamp) isConcurrentWith(other stamp) bool {
	return s.clock.Compare(other.clock) == causal.Concurrent
}

func newClocks(sc *scenario.Scenario) *clocks {
	return &clocks{machines: make([]machine, len(sc.Replicas)), inFlight: map[int64]*flight{}}
}

// observe stamps an event. What befalls a message on its way has the stamp of its sending.
func (c *clocks) observe(e *sim.Event) stamp {
	m := &c.machines[e.Replica]
	switch e.Kind {
	case sim.EventDamage:
		m.replaceDisk(e.Reason)
	case sim.EventStart, sim.EventRestart:
		m.replaceDisk(e.Reason)
		c.processes++
		m.process = strconv.Itoa(c.processes)
		m.now = m.durable
	case sim.EventSend:
		sent := m.tick(e.Step)
		c.inFlight[e.Msg] = &flight{sent, 1}
		return sent
	case sim.EventDuplicate:
		c.inFlight[e.Msg].copies++
		return c.inFlight[e.Msg].sent
	case sim.EventDrop:
		return c.land(e.Msg)
	case sim.EventDeliver:
		m = &c.machines[e.Peer]
		sent := c.land(e.Msg)
		m.now = m.now.Merge(sent.clock)
		heard := m.tick(e.Step)
		heard.sending = &sent
		return heard
	case sim.EventStore:
		stored := m.tick(e.Step)
		m.unsynced = append(m.unsynced, stored.clock)
		return stored
	case sim.EventSync:
		m.syncAllBut(int(e.Amount))
	case sim.EventCrash:
		m.syncAllBut(int(e.Amount))
		m.unsynced = nil
	case sim.EventBackup:
		m.backup = m.durable
	}
	if Actor(e) < 0 {
		return stamp{}
	}
	return m.tick(e.Step)
}

func (c *clocks) land(msg int64) stamp {
	f := c.inFlight[msg]
	f.copies--
	if f.copies == 0 {
		delete(c.inFlight, msg)
	}
	return f.sent
}

// replaceDisk takes the reason of a restart or of damage. Damage to part of a file leaves the rest known.
func (m *machine) replaceDisk(how string) {
	switch how {
	case "restored", "witnessed":
		m.durable = m.backup
	case "wiped", "foreign":
		m.durable = causal.VectorClock{}
	}
}

func (m *machine) tick(step int64) stamp {
	m.now, _ = m.now.Increment(m.process) // it fails only for an empty id, or after 2^64 events
	return stamp{moment: moment{m.process, m.now.Get(m.process)}, clock: m.now, step: step}
}

func (m *machine) syncAllBut(count int) {
	if synced := len(m.unsynced) - count; synced > 0 {
		m.durable = m.unsynced[synced-1]
		m.unsynced = m.unsynced[synced:]
	}
}
