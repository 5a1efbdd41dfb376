package swarm

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/fault"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// reach is the ways in which a world goes beyond the usual small and short one, to
// where counters, files and tables outgrow what a short run needs.
type reach struct {
	manyReplicas, manyWrites, manyRestarts, hugeTotals, lateMessages, longOutage bool
	marathon, staleLink, lastRestart                                             bool
}

// drawReach draws each way on its own, so that they also meet. The rarer ones cost more events.
func drawReach(seed uint64, claims node.Claims) reach {
	s := swarm{Stream: random.New(seed, seeds.SwarmReach)}
	if s.oneIn(1500) && claims&node.Available != 0 { // other designs may take too many events for each request
		return reach{marathon: true}
	}
	if !s.oneIn(4) {
		return reach{}
	}
	r := reach{
		manyReplicas: s.oneIn(12), manyWrites: s.oneIn(5), manyRestarts: s.oneIn(12),
		hugeTotals: s.oneIn(3), lateMessages: s.oneIn(3), longOutage: s.oneIn(4),
		staleLink: s.oneIn(6), lastRestart: s.oneIn(4),
	}
	r.manyWrites = r.manyWrites && !r.manyReplicas
	r.lastRestart = r.lastRestart && claims&node.Available != 0
	// A design that never falls silent would not get through the hours.
	r.longOutage = r.longOutage && claims&node.Quiet != 0
	return r
}

func (s *swarm) reachFurther() {
	if s.marathon {
		s.drawMarathon()
	}
	if s.manyWrites {
		s.drawManyWrites()
	}
	if s.manyRestarts {
		s.drawManyRestarts()
	}
	if s.hugeTotals {
		s.drawHugeTotals()
	}
	if s.lateMessages {
		s.drawLateMessages()
	}
	if s.staleLink {
		s.drawStaleLink()
	}
	if s.longOutage {
		s.drawLongOutage()
	}
	if s.lastRestart {
		s.drawLastRestart()
	}
}

func (s *swarm) someTime() time.Duration { return random.Between(&s.Stream, 0, s.sc.Duration/ms) * ms }

func (s *swarm) add(steps ...scenario.Step) { s.sc.Script = append(s.sc.Script, steps...) }

// someLink returns the two ends of a link in either order, if there is one.
func (s *swarm) someLink() (from, to int, exists bool) {
	if len(s.sc.Network.Links) == 0 {
		return 0, 0, false
	}
	link := pick(s, s.sc.Network.Links...)
	from = pick(s, link.A, link.B)
	return from, link.A + link.B - from, true
}

// drawManyWrites has one replica take deposits and another spend them, hundreds of times,
// so that files are rewritten. Both then crash a few times, and read theirs back.
func (s *swarm) drawManyWrites() {
	sc, n := s.sc, len(s.sc.Replicas)
	rate := scenario.Rate{Count: pick[int64](s, 80, 150, 400), Per: sc.Duration}
	amounts := scenario.Range[int64]{Min: s.unit, Max: pick[int64](s, 1, 4, 200) * s.unit}
	for _, deposit := range []bool{true, false} {
		replica := s.Below(n)
		sc.Streams = append(sc.Streams, scenario.Stream{Replicas: []int{replica}, Rate: rate, Amount: amounts, Deposit: deposit, Until: sc.Duration})
		for range 1 + s.Below(3) {
			s.add(scenario.Step{
				At: sc.Duration - s.someTime()/2, Action: scenario.Crash, Replica: replica,
				When: pick(s, scenario.Now, scenario.AfterStore), Lasts: pick(s, s.latency/10, s.latency),
			})
		}
	}
}

// drawMarathon gives one replica more requests than 16 bits can count, early in the run.
func (s *swarm) drawMarathon() {
	sc := s.sc
	sc.Network.Encode = s.oneIn(2)
	sc.Streams = append(sc.Streams, scenario.Stream{
		Replicas: []int{s.Below(len(sc.Replicas))}, Rate: scenario.Rate{Count: 70_000, Per: sc.Duration / 2}, Until: sc.Duration / 2,
		Amount: scenario.Range[int64]{Min: 1, Max: 2}, Deposit: true,
	})
}

// drawManyRestarts restarts one replica hundreds of times, or wipes it dozens of times.
func (s *swarm) drawManyRestarts() {
	sc := s.sc
	step := scenario.Step{Action: scenario.Crash, Replica: s.Below(len(sc.Replicas)), Lasts: s.latency / 10}
	count := 270
	gap := sc.DiskSync + pick(s, s.latency/5, s.latency)
	if s.oneIn(4) {
		step = scenario.Step{Action: scenario.Wipe, Replica: step.Replica}
		count = 70
	} else if s.manyReplicas {
		count = 20
	}
	for range count {
		s.add(step)
		step.At += gap
	}
	s.lengthen(step.At + sc.Duration)
}

// lengthen spreads the same number of requests and of random faults over a longer run.
func (s *swarm) lengthen(duration time.Duration) {
	times := (duration + s.sc.Duration - 1) / s.sc.Duration
	for i := range s.sc.Streams {
		s.sc.Streams[i].Rate.Per *= times
		s.sc.Streams[i].Until *= times
	}
	s.thinFaults(times)
	s.sc.Duration *= times
}

// prolong adds a far longer time with no demand, over which the random faults are spread.
func (s *swarm) prolong(idle time.Duration) {
	sc := s.sc
	s.thinFaults(idle / sc.Duration)
	// A restart can set off a transfer on each link, and those more crashes, for all that time.
	sc.Faults.MidTransferCrashes.Chance /= scenario.Chance(2 * len(sc.Replicas))
	sc.Duration += idle
}

func (s *swarm) thinFaults(times time.Duration) {
	f := &s.sc.Faults
	for _, every := range []*time.Duration{
		&f.Partitions.Every, &f.Cuts.Every, &f.Crashes.Every, &f.Pauses.Every, &f.ClockJumps.Every, &f.ClockDrifts.Every,
		&f.BackupEvery, &f.RestoreEvery, &f.WipeEvery, &f.CorruptEvery, &f.RollbackEvery,
	} {
		*every *= times
	}
}

// drawHugeTotals starts with a deposit, a grant and a spend of just under a power of two,
// so that the small amounts which follow take each kind of total past it.
func (s *swarm) drawHugeTotals() {
	const room = 1 << 24 // below the limit, for all other requests
	// The more identities a replica has had, the less each may spend and pass on in all. A
	// probe must not run into that limit.
	highest := int64(53)
	if s.sc.Probe != scenario.NoProbe {
		highest = 38
	}
	huge := min(int64(1)<<s.between(7, highest), scenario.MaxTotal-room) - s.between(0, min(s.total, 100))
	from, to, linked := s.someLink()
	s.add(scenario.Step{Action: scenario.Deposit, Replica: from, Amount: huge})
	if linked && !s.oneIn(4) {
		s.add(scenario.Step{Action: scenario.Grant, Replica: from, To: to, Amount: huge})
		from = to
	}
	if !s.oneIn(4) {
		s.add(scenario.Step{At: pick(s, 0, 4*s.latency), Replica: from, Amount: huge})
	}
}

// drawLateMessages holds some messages up, or copies of them, while either end restarts again and again.
func (s *swarm) drawLateMessages() {
	from, to, linked := s.someLink()
	if !linked {
		return
	}
	at := s.someTime() / 2
	left := s.sc.Duration - at
	for range 1 + s.Below(4) {
		s.add(scenario.Step{
			At: at, Action: pick(s, scenario.Delay, scenario.Duplicate), Replica: from, To: to,
			Traffic: pick(s, scenario.AnyTraffic, scenario.RequestTraffic, scenario.TransferTraffic), By: random.Between(&s.Stream, left/4, left),
		})
	}
	for range 2 + s.Below(3) {
		s.add(scenario.Step{
			At: at + random.Between(&s.Stream, 0, left/2), Replica: pick(s, from, from, to),
			Action: pick(s, scenario.Restart, scenario.Restart, scenario.Restart, scenario.Wipe),
		})
	}
}

// drawStaleLink cuts a link while one end is restarted or wiped several times, so that the
// other hears of that only by way of third replicas. It then grants across the link.
func (s *swarm) drawStaleLink() {
	from, to, linked := s.someLink()
	if !linked {
		return
	}
	at := s.someTime() / 4
	s.add(scenario.Step{At: at, Action: scenario.Cut, Replica: from, To: to}, scenario.Step{At: at, Action: scenario.Cut, Replica: to, To: from})
	for range 2 + s.Below(3) {
		s.add(scenario.Step{At: at + s.someTime()/4, Replica: to, Action: pick(s, scenario.Restart, scenario.Wipe, scenario.Wipe)})
	}
	at = s.sc.Duration - s.someTime()/4
	s.add(scenario.Step{At: at, Action: scenario.Deposit, Replica: from, Amount: s.unit}, scenario.Step{At: at, Action: scenario.Grant, Replica: from, To: to, Amount: s.unit})
}

// drawLastRestart ends the run with a replica that asks for too much and is then restarted
// with nothing. A probe starts there, and meets all that the others remember of it.
func (s *swarm) drawLastRestart() {
	sc, n := s.sc, len(s.sc.Replicas)
	replica := s.Below(n)
	for range 1 + s.Below(3) {
		s.add(scenario.Step{At: sc.Duration, Replica: replica, Amount: s.between(1, 2*s.total+1)})
		sc.Duration += min(sc.Timeout, 8*s.latency)
	}
	s.add(scenario.Step{At: sc.Duration, Replica: replica, Amount: scenario.All},
		scenario.Step{At: sc.Duration, Action: scenario.Deposit, Replica: s.Below(n), Amount: s.unit})
	sc.Duration += sc.DiskSync + ms
	s.add(scenario.Step{At: sc.Duration, Action: scenario.Restart, Replica: replica})
}

// drawLongOutage cuts some replicas off for hours, or keeps one down. Demand stops in the
// meantime, and may come again when it is over.
func (s *swarm) drawLongOutage() {
	sc, n := s.sc, len(s.sc.Replicas)
	busy := sc.Duration
	hours := pick[time.Duration](s, 2, 7, 30) * time.Hour
	outage := scenario.Step{At: s.someTime() / 2, Action: scenario.Crash, Replica: s.Below(n), Lasts: hours}
	if n == 1 || s.oneIn(4) {
		s.add(outage)
	} else {
		s.add(scenario.Step{At: outage.At, Action: scenario.Partition, Groups: [][]int{fault.DrawSide(nil, &s.Stream, n)}},
			scenario.Step{At: busy + hours, Action: scenario.Heal})
	}
	s.prolong(hours)
	if s.oneIn(2) {
		for _, stream := range sc.Streams {
			stream.From = sc.Duration
			stream.Until = sc.Duration + busy
			sc.Streams = append(sc.Streams, stream)
		}
		sc.Duration += busy
	}
}
