package sim

import (
	"time"

	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// settling is the end of a run: faults are over, and the cluster has a bounded time
// to come to rest. It is looked at after ever longer waits, since a design may gossip
// for ever. Each time that it has come to rest, a late probe or the drain may follow.
type settling struct {
	begun, drained bool
	probe          scenario.Probe // that is still to be made
	probeAt        time.Duration  // the time of an early one, once that is known
	held           bool           // the last look found holds still to be released

	// The current wait for rest.
	wait, deadline time.Duration
	since          int64 // the step at which it began
	convergedLooks int   // in a row; it takes two
	moved          int64 // the ledger's count of transfers at the last look
	silence        silence
}

func (w *world) settle() {
	switch s := &w.settling; {
	case !s.begun:
		if s.begun = true; w.claims&node.Available != 0 && !w.ledger.anyLost {
			s.probe = w.sc.Probe
		}
		w.endFaults()
	case w.awaitsWitness():
		w.lookAgain()
		return
	case w.replaceHalted():
		s.probeAt = 0
	case w.now <= w.holds.until:
		s.held = true
		w.lookAfter(w.holds.until - w.now + 1)
		return
	case s.held:
		s.held, s.probeAt = false, 0
	case s.probe == scenario.EarlyProbe && s.probeAt == 0:
		s.probeAt = w.now + w.recoveryTime()
		w.lookAfter(s.probeAt - w.now)
		return
	case s.probe == scenario.EarlyProbe:
		w.probe()
	case s.convergedLooks < 2 && !w.converged() || w.claims&node.Quiet != 0 && !w.ledger.anyLost && !w.silent():
		w.lookAgain()
		return
	case s.probe == scenario.LateProbe:
		w.probe()
	case w.sc.Drain && !s.drained:
		s.drained = true
		w.drain()
	default:
		w.over = true
		return
	}
	s := &w.settling
	s.wait, s.deadline, s.since, s.convergedLooks, s.silence = w.exchangeTime(), w.now+w.settleTime(), w.step, 0, silence{}
	w.lookAfter(s.wait)
}

func (w *world) lookAfter(wait time.Duration) { *w.queue.add(w.now + wait) = event{kind: settleDue} }

// lookAgain waits twice as long as before, but does not pass over the deadline.
func (w *world) lookAgain() {
	s := &w.settling
	if s.wait = min(2*s.wait, longestWait); w.now < s.deadline {
		s.wait = min(s.wait, s.deadline-w.now)
	}
	w.lookAfter(s.wait)
	s.silence.scheduled = w.queue.scheduled
}

// converged reports that there is no need to wait for that any longer.
func (w *world) converged() bool {
	s, problem := &w.settling, w.divergence()
	moving := s.moved != w.ledger.transfers
	if s.moved = w.ledger.transfers; problem == "" {
		s.convergedLooks++
	} else {
		s.convergedLooks = 0
	}
	switch {
	case s.convergedLooks == 2:
	case w.now < s.deadline:
		return false
	case problem == "":
	case moving && w.mayBeSlow():
		return false
	default:
		w.violate(Converged, "%s after faults ended, %s", w.sinceFaults(), problem)
	}
	s.convergedLooks = 2
	return true
}

func (w *world) sinceFaults() time.Duration {
	return (w.now - w.faultsEnd).Round(time.Millisecond)
}

// longestWait keeps sums of times from overflowing.
const longestWait = 20 * 365 * 24 * time.Hour

// exchangeTime returns the longest that news and its acknowledgement take on one link.
func (w *world) exchangeTime() time.Duration {
	return w.slowestRoundTrip + 2*(w.sc.GossipEvery+w.config.Jitter+w.sc.DiskSync)
}

func (w *world) exchanges(count int) time.Duration {
	return time.Duration(count) * min(w.exchangeTime(), longestWait/time.Duration(count))
}

// settleTime returns the bound on converging. It allows for a resend that has
// backed off for as long as the run lasted, up to an hour; for a message that the
// script holds up; and for news to cross every replica several times.
func (w *world) settleTime() time.Duration {
	var held time.Duration
	for i := range w.sc.Script {
		if step := &w.sc.Script[i]; step.Action == scenario.Delay || step.Action == scenario.Duplicate {
			held = max(held, step.By)
		}
	}
	return time.Minute + min(w.sc.Duration, time.Hour) + 4*w.sc.Timeout + w.exchanges(8*len(w.hosts)) + held
}

// mayBeSlow reports that the cluster has done too little since the wait began to be called
// restless, however long that took: a policy may plan seldom, and evening budget out between
// neighbours takes rounds by the square of their number.
func (w *world) mayBeSlow() bool {
	const mostSteps = 1 << 24
	n := int64(min(len(w.hosts), 1<<12))
	return w.step-w.settling.since < min(10_000+256*n*n*int64(len(w.sc.Network.Links)), mostSteps) && w.now-w.sc.Duration < longestWait
}

func (w *world) endFaults() {
	w.emit(Event{Kind: EventSettle})
	n := &w.network
	for _, rule := range n.rules {
		w.noteIdle(rule.Step)
	}
	n.loss, n.duplicate, n.rules = 0, 0, nil
	w.partition(byAny, nil)
	w.mend(byAny)
	for i := range w.hosts {
		h := &w.hosts[i]
		for _, t := range h.traps {
			if t.by == byScript {
				w.noteIdle(t.step)
			}
		}
		h.traps = nil
	}
	for i := range w.hosts {
		w.resume(&w.hosts[i], byAny)
		w.release(&w.hosts[i], byAny)
		w.check()
	}
}

// drain has each replica spend what it says that it holds.
func (w *world) drain() {
	for i := range w.hosts {
		if h := &w.hosts[i]; h.holder.balance > 0 && !h.holder.lost {
			w.step++
			w.submit(h, w.newRequest(h, node.Spend, min(h.holder.balance, scenario.MaxTotal)))
			w.check()
		}
	}
}
