package swarm

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// aim adds the faults that lead to rare states, which those at random times seldom do.
func (s *swarm) aim(claims node.Claims) {
	if s.oneIn(3) {
		s.drawAmbushes()
	}
	if s.oneIn(8) {
		s.drawBlackout()
	}
	if s.oneIn(12) {
		s.drawReplay()
	}
	if s.oneIn(12) {
		s.drawLateRetry()
	}
	if s.oneIn(10) && claims&node.DetectsRollback != 0 {
		s.drawOldDisk()
	}
	if s.oneIn(3) && s.sc.Probe == scenario.EarlyProbe && claims&node.Quiet != 0 && !s.longOutage {
		s.drawStaleViews()
	}
	if s.oneIn(20) && !s.hugeTotals {
		s.drawGreed()
	}
}

// drawGreed has two neighbours each want far more than there is, which no trade between them can satisfy.
func (s *swarm) drawGreed() {
	from, to, linked := s.someLink()
	if linked {
		at, amount := s.busyTime(), s.unit<<16
		s.add(scenario.Step{At: at, Replica: from, Amount: amount}, scenario.Step{At: at, Replica: to, Amount: amount})
	}
}

// busyTime returns a time in the first part of the run, which has demand even if hours follow.
func (s *swarm) busyTime() time.Duration { return random.Between(&s.Stream, 0, s.busy/ms) * ms }

func (s *swarm) drawAmbushes() {
	s.sc.Faults.Ambushes = scenario.Ambushes{
		Chance: pick(s, 10*percent, 40*percent, scenario.Certain), Most: pick[int64](s, 1, 3, 8), Lasts: s.lasts(),
		When:   scenario.Cue(s.between(0, int64(scenario.Compacted))),
		Strike: pick(s, scenario.AnyStrike, scenario.Strike(s.between(1, int64(scenario.WipeStrike)))),
	}
}

// addOnLinks adds a step for both directions of a few links, or for all that leave one replica, or reach it.
func (s *swarm) addOnLinks(step scenario.Step) {
	const most = 12 // each message is compared with every step that waits
	replica := s.Below(len(s.sc.Replicas))
	everywhere := s.oneIn(2)
	leaving := s.oneIn(2)
	added := 0
	for _, link := range s.sc.Network.Links {
		for _, from := range [...]int{link.A, link.B} {
			step.Replica, step.To = from, link.A+link.B-from
			if added < most && (everywhere || leaving && step.Replica == replica || !leaving && step.To == replica) {
				s.add(step)
				added++
			}
		}
	}
}

// drawBlackout loses one kind of message for a while, or holds it back, so that the others overtake it.
func (s *swarm) drawBlackout() {
	step := scenario.Step{
		At: s.busyTime(), Action: scenario.Drop, Lasts: s.busy / pick[time.Duration](s, 1, 3, 10),
		Traffic: pick(s, scenario.GossipTraffic, scenario.RequestTraffic, scenario.TransferTraffic),
	}
	if s.oneIn(3) {
		step.Action = scenario.Delay
		step.Lasts = min(step.Lasts, max(s.busy-step.At, 1))
		step.By = pick[time.Duration](s, 2, 6) * s.latency
	}
	s.addOnLinks(step)
}

// drawReplay has a stretch of early traffic arrive again late in the run, which may be hours on.
func (s *swarm) drawReplay() {
	at, lasts := s.busyTime()/4, s.busy/4
	s.addOnLinks(scenario.Step{At: at, Action: scenario.Duplicate, Lasts: lasts, By: s.sc.Duration - at - lasts - s.busyTime()/2})
}

// drawLateRetry leaves requests unanswered that may have taken effect, and sends them
// again only at the end, after more requests and restarts.
func (s *swarm) drawLateRetry() {
	sc := s.sc
	replica := pick(s, sc.Streams[len(sc.Streams)-1].Replicas...)
	sc.Faults.Retries = scenario.Retries{}
	for range 1 + s.Below(3) {
		at := s.busyTime() / 2
		s.add(scenario.Step{At: at, Action: scenario.Crash, Replica: replica, When: scenario.AfterStore, Unsynced: scenario.UnsyncedKept, Lasts: s.latency},
			scenario.Step{At: at, Action: pick(s, scenario.Spend, scenario.Deposit), Replica: replica, Amount: s.unit})
	}
	for range s.Below(3) {
		s.add(scenario.Step{At: sc.Duration - s.busyTime()/2, Action: scenario.Restart, Replica: replica})
	}
	s.add(scenario.Step{At: sc.Duration, Action: scenario.Retry, Replica: replica})
}

// drawOldDisk rolls a replica back behind a cut. There it may do again all that its backup lacks,
// and more, so that no total which its neighbours know gives it away.
func (s *swarm) drawOldDisk() {
	sc := s.sc
	replica, peer, linked := s.someLink()
	if !linked {
		return
	}
	var steps []scenario.Step
	at := s.busyTime() / 4
	then := func(wait time.Duration, step scenario.Step) {
		at += wait
		step.At, step.Replica = at, replica
		steps = append(steps, step)
	}
	trip := 2*(s.latency+sc.DiskSync) + sc.Network.Jitter
	then(trip, scenario.Step{Action: scenario.Backup})
	for range s.Below(3) { // so that the old disk's next start is later than any that is known, the same, or earlier
		then(trip, scenario.Step{Action: scenario.Restart})
	}
	change := scenario.Step{Action: pick(s, scenario.Spend, scenario.Deposit), Amount: s.unit}
	then(trip, change)
	then(sc.DiskSync+ms, scenario.Step{Action: scenario.Grant, To: peer, Amount: s.unit})
	cut := scenario.Step{Action: scenario.Partition, Groups: [][]int{{replica}}}
	if s.oneIn(3) {
		cut = scenario.Step{Action: scenario.Cut, To: peer}
	}
	then(min(sc.GossipEvery, 5*s.latency)+trip, cut)
	then(pick(s, 0, trip), scenario.Step{Action: scenario.Restore, Unannounced: true, Witnessed: true})
	for _, again := range []scenario.Step{{Action: scenario.Deposit}, {Action: scenario.Spend}, {Action: scenario.Grant, To: peer}} {
		if !s.oneIn(4) {
			again.Amount = pick(s, 1, 2, s.total) * s.unit
			then(s.latency/2, again)
		}
	}
	if s.oneIn(4) {
		steps = append(steps, scenario.Step{At: at, Action: scenario.Spend, Replica: peer, Amount: s.total * s.unit})
	}
	then(pick[time.Duration](s, 1, 4)*trip, scenario.Step{Action: scenario.Heal})
	if s.oneIn(2) { // it must remember that it halted
		then(pick[time.Duration](s, 2, 6)*trip, scenario.Step{Action: scenario.Restart})
	}
	s.add(steps...)
	sc.Duration = max(sc.Duration, at)
}

// drawStaleViews ends the run with budget that comes in behind a cut, which lasts until resends
// have slowed right down. So the early probe finds it only if its search looks for itself.
func (s *swarm) drawStaleViews() {
	const outage = 30 * time.Minute
	sc, n := s.sc, len(s.sc.Replicas)
	from, to, linked := s.someLink()
	if !linked {
		return
	}
	at := sc.Duration
	gossiped := at + 2*sc.GossipEvery + 8*s.latency
	partition := scenario.Step{At: pick(s, at, gossiped), Action: scenario.Partition, Groups: [][]int{fault.DrawSide(nil, &s.Stream, n)}}
	s.add(scenario.Step{At: at, Action: scenario.Cut, Replica: from, To: to}, partition,
		scenario.Step{At: at, Action: scenario.Deposit, Replica: from, Amount: s.between(1, s.total) * s.unit})
	if s.oneIn(2) { // then only third replicas can tell of the grant
		s.add(scenario.Step{At: at + sc.DiskSync + ms, Action: scenario.Grant, Replica: from, To: to, Amount: s.unit},
			scenario.Step{At: gossiped, Action: pick(s, scenario.Wipe, scenario.Wipe, scenario.Restart), Replica: from})
	}
	s.prolong(outage)
}
