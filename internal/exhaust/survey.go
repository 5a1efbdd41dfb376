package exhaust

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/sim"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// briefly is the length of a crash that lets messages under way meet the new process. The other
// length is a timeout, which lets every open request pass its deadline. That one keeps all
// writes: it leads to many resends, and with every fate it would more than double a search.
const briefly = time.Millisecond

// survey watches a run, and lists the faults that could strike in it.
type survey struct {
	end      time.Duration // no fault strikes from then on
	timeout  time.Duration
	links    []scenario.Link
	replicas []machine
	faults   []fault
	// startStep is that of the last replica's start. The script has yet to begin, so no fault can strike in it.
	startStep int64

	now     time.Duration
	effects int
	// seen counts, for the present time, what a step that lies in wait would have to skip.
	seen map[target]int64
	// The effect that the last event was, until the next shows that it is complete.
	last    sim.Event
	pending bool
	// underWay has the messages that could be held until after their receiver's next.
	underWay []message
}

// machine is what the events tell of a replica.
type machine struct {
	down, active bool // active: it has done something at the present time
	// tearable has an entry for each write that is not yet durable.
	tearable []bool
	// syncs has the times at which its disk changed, from the last before a backup on, or since it was new.
	syncs []time.Duration
}

type target struct {
	moment   scenario.Moment // Now for a message
	from, to int
	traffic  scenario.Traffic
}

func newSurvey(world *scenario.Scenario) *survey {
	return &survey{end: world.Duration, timeout: world.Timeout, links: world.Network.Links, replicas: make([]machine, len(world.Replicas)), seen: map[target]int64{}}
}

func (s *survey) observe(e *sim.Event) {
	if s.pending && s.extends(e) {
		return
	}
	if e.Kind == sim.EventStart || e.Kind == sim.EventSync && e.Time == 0 && e.Step == s.startStep+1 { // a disk may take no time
		s.startStep = e.Step
	}
	s.finishEffect(e.Kind == sim.EventCrash && e.When != scenario.Now && e.When != scenario.BeforeSend)
	if e.Time != s.now {
		s.finishTime()
		s.now = e.Time
	}
	m := &s.replicas[max(e.Replica, 0)]
	switch e.Kind {
	case sim.EventStore:
		m.tearable = append(m.tearable, canTear(e))
		s.last, s.pending = *e, true
	case sim.EventSend:
		s.last, s.pending = *e, true
	case sim.EventAnswer:
		if !m.down { // else the simulator answered for it
			s.last, s.pending = *e, true
		}
	case sim.EventSync:
		m.tearable = m.tearable[max(len(m.tearable)-int(e.Amount), 0):]
		m.active = true
		if !slices.Contains(m.syncs, e.Time) {
			m.syncs = append(m.syncs, e.Time)
		}
	case sim.EventStart:
		m.active = true
	case sim.EventCrash:
		m.down, m.tearable = true, nil
	case sim.EventRestart:
		m.down = false
		if e.Reason != "" {
			m.syncs = nil
		}
	case sim.EventBackup: // which would overwrite an earlier one
		m.syncs = m.syncs[max(len(m.syncs)-1, 0):]
	case sim.EventLose:
		m.active = false
	case sim.EventDeliver:
		s.listHoldsPast(e)
		s.arrive(e)
	case sim.EventDrop: // held longer, it may find the link mended or its receiver back
		s.arrive(e)
	}
}

func canTear(store *sim.Event) bool { return !store.Replaces && store.Amount > 1 }

// extends reports an event that is more of the last effect: another write of the step, or what became of the message.
func (s *survey) extends(e *sim.Event) bool {
	switch last := &s.last; {
	case e.Step != last.Step || e.Replica != last.Replica:
		return false
	case last.Kind == sim.EventStore && e.Kind == sim.EventStore:
		s.replicas[e.Replica].tearable = append(s.replicas[e.Replica].tearable, canTear(e))
		return true
	case last.Kind == sim.EventSend && (e.Kind == sim.EventDrop || e.Kind == sim.EventDuplicate) && e.Msg == last.Msg:
		last.Reason = string(e.Kind) + e.Reason
		return true
	}
	return false
}

// finishEffect lists the faults of the last effect, which a crash may follow already.
func (s *survey) finishEffect(crashes bool) {
	if !s.pending {
		return
	}
	e := &s.last
	s.pending = false
	s.effects++
	if e.Step <= s.startStep || e.Time >= s.end {
		return
	}
	s.replicas[e.Replica].active = true
	crash := scenario.Step{At: e.Time, Action: scenario.Crash, Replica: e.Replica, When: scenario.AfterAnswer}
	switch e.Kind {
	case sim.EventStore:
		crash.When = scenario.AfterStore
	case sim.EventSend:
		crash.When = scenario.AfterSend
		crash.Traffic = scenario.TrafficOf(e.Class)
		s.listMessageFaults(e)
	}
	crash.Skip = s.count(target{moment: crash.When, from: e.Replica, traffic: crash.Traffic})
	if !crashes {
		s.listCrashes(crash)
	}
}

// count returns how often a target has come before at the present time.
func (s *survey) count(t target) int64 {
	s.seen[t]++
	return s.seen[t] - 1
}

// listCrashes keeps each first part of the unsynced writes, with and without half of the next.
func (s *survey) listCrashes(step scenario.Step) {
	at := position{step.At, 2*s.effects + 1}
	tearable := s.replicas[step.Replica].tearable
	add := func(fate scenario.Unsynced, writes, usual int) {
		step.Unsynced, step.Writes = fate, 0
		if writes != usual {
			step.Writes = int64(writes)
		}
		s.faults = append(s.faults, fault{step: step, position: at})
	}
	step.Lasts = briefly
	for kept, tears := range tearable {
		add(scenario.UnsyncedLost, len(tearable)-kept, len(tearable))
		if tears {
			add(scenario.UnsyncedTorn, len(tearable)-kept, 1)
		}
	}
	add(scenario.UnsyncedKept, 0, 0)
	step.Lasts = s.timeout
	if s.timeout != briefly {
		add(scenario.UnsyncedKept, 0, 0)
	}
}

// finishTime lists the wipes and restores that could follow the present time.
func (s *survey) finishTime() {
	clear(s.seen)
	for replica := range s.replicas {
		m := &s.replicas[replica]
		if m.active && s.now < s.end {
			f := fault{step: scenario.Step{At: s.now + 1, Action: scenario.Wipe, Replica: replica}, position: position{s.now, afterEffects + replica}}
			s.faults = append(s.faults, f)
			f.step.Action = scenario.Restore
			for _, synced := range m.syncs {
				f.backupAt = synced + 1
				s.faults = append(s.faults, f)
			}
		}
		m.active = false
	}
}

// after returns the faults that could follow a placement's last, in order.
func (s *survey) after(p *placement) []fault {
	s.finishEffect(false)
	s.finishTime()
	if p != nil {
		s.faults = slices.DeleteFunc(s.faults, func(f fault) bool { return f.compare(p.position) <= 0 })
	}
	slices.SortStableFunc(s.faults, func(a, b fault) int { return a.compare(b.position) })
	return s.faults
}
