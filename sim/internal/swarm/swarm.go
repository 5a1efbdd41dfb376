// Package swarm draws a whole scenario from a seed: its size, links, budgets, demand, and which
// faults it has at all.
//
// All but the reach is drawn from one stream, in a fixed order, so one more draw changes all that
// follows it. What tests a claim is drawn whether or not the claim is made, so that designs meet
// worlds which are otherwise alike.
package swarm

import (
	"cmp"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/model/node"
	"github.com/escrowsim/escrowsim/sim/internal/check"
	"github.com/escrowsim/escrowsim/sim/internal/seeds"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Subject is what the swarm knows of the design that it is to test.
type Subject struct {
	Claims node.Claims
	// NeedsMesh says that it takes only clusters in which every replica is linked with, and hears of, every other.
	NeedsMesh bool
}

// The cost of such a design's worlds grows with the square of their size, so few have more replicas than usual.
const usualMesh, largestMesh = 5, 12

// Draw returns the scenario of a seed, with the faults and the probes that test the subject's claims.
func Draw(seed uint64, subject Subject) *scenario.Scenario {
	claims := subject.Claims
	s := swarm{Stream: random.New(seed, seeds.Swarm), needsMesh: subject.NeedsMesh, reach: drawReach(seed, claims), sc: &scenario.Scenario{
		Name: "swarm", Design: scenario.Choice{Name: "escrow"}, Policy: scenario.Choice{Name: "on-demand"}, Drain: true,
	}}
	if s.oneIn(12) {
		s.sc.Policy.Name = "static"
	}
	s.drawReplicas()
	s.drawTimes()
	s.drawNetwork()
	s.drawStreams()
	s.drawScript()
	s.drawFaults()
	s.drawAimedCrashes()
	if s.oneIn(4) && !s.needsMesh {
		s.sc.GossipScope = scenario.NeighbourScope
	}
	s.sc.Network.Encode = s.oneIn(6)
	s.testClaims(claims)
	s.busy = s.sc.Duration
	s.reachFurther()
	s.drawClients()
	s.aim(claims)
	slices.SortStableFunc(s.sc.Script, func(a, b scenario.Step) int { return cmp.Compare(a.At, b.At) })
	return s.sc
}

// swarm is a scenario while it is being drawn.
type swarm struct {
	random.Stream
	reach
	needsMesh bool
	sc        *scenario.Scenario
	// unit scales every amount, and total is the budgets in such units.
	unit, total int64
	// latency is that of a typical link; the other times are drawn around it.
	latency time.Duration
	// busy is the duration before the reach lengthens it.
	busy time.Duration
}

const (
	ms      = time.Millisecond
	percent = scenario.Certain / 100
)

func (s *swarm) oneIn(n int) bool { return s.Below(n) == 0 }

func pick[T any](s *swarm, choices ...T) T { return choices[s.Below(len(choices))] }

func (s *swarm) between(low, high int64) int64 { return random.Between(&s.Stream, low, high) }

func (s *swarm) drawReplicas() {
	const names = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	s.unit = pick[int64](s, 1, 1, 1, 1, 1, 1, 7, 1<<32)
	most := pick[int64](s, 2, 10, 10, 30, 100)
	s.sc.Replicas = make([]scenario.Replica, pick(s, 1, 2, 2, 2, 3, 3, 3, 3, 3, 3, 4, 4, 4, 5, 6, 8))
	if s.manyReplicas {
		s.sc.Replicas = make([]scenario.Replica, pick(s, 12, 17, 24, 33, len(names)))
	}
	if s.needsMesh && len(s.sc.Replicas) > usualMesh {
		s.sc.Replicas = s.sc.Replicas[:min(len(s.sc.Replicas), pick(s, usualMesh-1, usualMesh, usualMesh, largestMesh))]
	}
	if s.marathon { // each of its requests may be news for every replica
		s.sc.Replicas = s.sc.Replicas[:min(len(s.sc.Replicas), 2)]
	}
	if s.hugeTotals || s.manyRestarts {
		s.unit = 1
	}
	rich := s.Below(len(s.sc.Replicas))
	for i := range s.sc.Replicas {
		budget := s.between(1, most)
		if i == rich {
			budget *= pick[int64](s, 1, 3)
		} else if s.oneIn(2) {
			budget = 0
		}
		s.sc.Replicas[i] = scenario.Replica{Name: names[i : i+1], Budget: budget * s.unit}
		s.total += budget
	}
	s.sc.Floor = pick[int64](s, 0, 0, 5, -20) * s.unit
	s.sc.Initial = s.sc.Floor + s.total*s.unit
}

func (s *swarm) drawTimes() {
	s.latency = pick(s, 2*ms, 10*ms, 20*ms, 50*ms)
	s.sc.Duration = pick[time.Duration](s, 20, 50, 120) * s.latency
	s.sc.Timeout = pick[time.Duration](s, 3, 10, 30, 30) * s.latency
	s.sc.GossipEvery = pick[time.Duration](s, 1, 5, 5, 40) * s.latency
	s.sc.DiskSync = pick(s, 0, s.latency/10, s.latency/2, s.latency)
}

type shape int

const (
	mesh shape = iota
	line
	ring
	star
	connected // a random tree, with a few more links
	arbitrary // which may be in pieces
	shapes
)

func (s *swarm) drawNetwork() {
	network, n := &s.sc.Network, len(s.sc.Replicas)
	shape := shape(s.Below(int(shapes)))
	uneven := s.oneIn(2)
	turn := s.Below(n)    // or the first replica would always be at the end of a line, and the root of a tree
	sparse := max(n/4, 2) // a large graph has a few links for each replica, as a small one has
	if s.manyReplicas && shape == mesh && n > 17 {
		shape = star
	}
	if s.needsMesh {
		shape = mesh
	}
	for b := 1; b < n; b++ {
		parent := s.Below(b)
		for a := range b {
			linkedIn := [shapes]bool{
				mesh:      true,
				line:      a == b-1,
				ring:      a == b-1 || a == 0 && b == n-1,
				star:      a == 0,
				connected: a == parent || s.oneIn(2*sparse-1),
				arbitrary: s.oneIn(sparse),
			}
			if !linkedIn[shape] {
				continue
			}
			first, second := (a+turn)%n, (b+turn)%n
			link := scenario.Link{A: min(first, second), B: max(first, second), AToB: s.latency, BToA: s.latency}
			if uneven {
				link.AToB = s.latency * time.Duration(s.Below(5)) / 2
				link.BToA = s.latency * time.Duration(s.Below(5)) / 2
			}
			network.Links = append(network.Links, link)
		}
	}
	network.Jitter = pick(s, 0, 0, s.latency/2, 3*s.latency)
	network.Loss = pick(s, 0, 0, 0, 2*percent, 10*percent, 40*percent)
	network.Duplicate = pick(s, 0, 0, 5*percent, 30*percent)
}

// drawStreams asks for something like all the budget, so that runs end on either side of selling out.
func (s *swarm) drawStreams() {
	for i := range 1 + s.Below(3) {
		stream := scenario.Stream{Until: s.sc.Duration, Deposit: i > 0 && s.oneIn(2)}
		for replica := range s.sc.Replicas {
			if s.oneIn(2) {
				stream.Replicas = append(stream.Replicas, replica)
			}
		}
		if len(stream.Replicas) == 0 {
			stream.Replicas = []int{s.Below(len(s.sc.Replicas))}
		}
		requests := pick[int64](s, 4, 12, 30)
		if s.manyReplicas {
			requests *= 2
		}
		stream.Rate = scenario.Rate{Count: max(requests/int64(len(stream.Replicas)), 1), Per: s.sc.Duration}
		stream.Amount = scenario.Range[int64]{Min: s.unit, Max: max(pick[int64](s, 1, 2, 4)*s.total/requests, 1) * s.unit}
		s.sc.Streams = append(s.sc.Streams, stream)
	}
}

// drawScript adds what Poisson demand seldom does: spends at one instant, of
// exactly the balance, one more than a budget, or far too much; and grants that
// go round in a circle.
func (s *swarm) drawScript() {
	sc := s.sc
	for range s.Below(6) {
		step := scenario.Step{At: s.someTime(), Replica: s.Below(len(sc.Replicas))}
		switch s.Below(5) {
		case 0:
			step.Amount = scenario.All
			sc.Script = append(sc.Script, step)
		case 1:
			step.Amount = pick(s, sc.Replicas[step.Replica].Budget+1, s.total*s.unit, s.total*s.unit+1, 4*s.total*s.unit)
			sc.Script = append(sc.Script, step)
		case 2:
			step.Amount = s.between(1, s.total) * s.unit
			sc.Script = append(sc.Script, step)
			step.Replica = s.Below(len(sc.Replicas))
			sc.Script = append(sc.Script, step)
		default:
			s.drawGrants(step)
		}
	}
}

// drawGrants passes an amount along a random walk.
func (s *swarm) drawGrants(step scenario.Step) {
	step.Action = scenario.Grant
	step.Amount = s.between(1, max(s.total/4, 1)) * s.unit
	for range 1 + s.Below(4) {
		var peers []int
		for _, link := range s.sc.Network.Links {
			if link.A == step.Replica || link.B == step.Replica {
				peers = append(peers, link.A+link.B-step.Replica)
			}
		}
		if len(peers) == 0 || step.At > s.sc.Duration {
			return
		}
		step.To = pick(s, peers...)
		s.sc.Script = append(s.sc.Script, step)
		step.Replica = step.To
		step.At += pick[time.Duration](s, 0, 3) * s.latency
	}
}

// every returns 0, which is never, for all but one in n worlds.
func (s *swarm) every(n int) time.Duration {
	if !s.oneIn(n) {
		return 0
	}
	return s.sc.Duration / pick[time.Duration](s, 2, 5, 12)
}

func (s *swarm) lasts() scenario.Range[time.Duration] {
	return scenario.Range[time.Duration]{Min: s.latency / 10, Max: pick[time.Duration](s, 1, 6, 30) * s.latency}
}

func (s *swarm) drawFaults() {
	every, lasts := s.every, s.lasts
	f := &s.sc.Faults
	f.Partitions = scenario.Outage{Every: every(3), Lasts: lasts()}
	f.Cuts = scenario.Outage{Every: every(5), Lasts: lasts()}
	f.Crashes = scenario.Outage{Every: every(3), Lasts: lasts()}
	f.Pauses = scenario.Outage{Every: every(5), Lasts: lasts()}
	f.MidTransferCrashes = scenario.AimedCrashes{Chance: pick(s, 0, 0, 0, 10*percent, 40*percent), Lasts: lasts()}
	f.ClockJumps = scenario.ClockJumps{Every: every(6), UpTo: pick(s, 2*s.sc.Duration, 2*s.sc.Duration, 100*24*time.Hour)}
	f.ClockDrifts = scenario.ClockDrifts{Every: every(6), UpTo: pick(s, percent, scenario.MaxDrift)}
	f.RestoreEvery = 2 * every(8)
	f.WipeEvery = 2 * every(8)
	if f.RestoreEvery > 0 {
		f.BackupEvery = every(1)
	}
	f.Retries = scenario.Retries{Chance: pick(s, 0, 50*percent, scenario.Certain), After: lasts()}
}

// drawAimedCrashes strikes just after an answer or a write, which a random time seldom does.
func (s *swarm) drawAimedCrashes() {
	for range pick(s, 0, 0, 0, 0, 1, 3) {
		s.sc.Script = append(s.sc.Script, scenario.Step{
			At: random.Between(&s.Stream, 0, s.sc.Duration/2/ms) * ms, Action: scenario.Crash, Replica: s.Below(len(s.sc.Replicas)),
			When: pick(s, scenario.AfterAnswer, scenario.AfterAnswer, scenario.AfterStore), Lasts: pick[time.Duration](s, 1, 6) * s.latency,
		})
	}
}

// drawClients has clients try again, here or elsewhere, and give spends back.
func (s *swarm) drawClients() {
	if s.oneIn(6) {
		s.sc.Clients = scenario.Clients{Retries: 1 + s.Below(3), Backoff: s.lasts(), Failover: pick(s, scenario.NoFailover, scenario.NearestFailover)}
	}
	if s.oneIn(6) {
		hold := &scenario.Hold{Lasts: s.lasts(), Released: pick(s, 50*percent, scenario.Certain)}
		if s.oneIn(2) {
			hold.Released = pick(s, 0, 50*percent)
			hold.Unused = scenario.Range[scenario.Chance]{Max: 80 * percent}
		}
		for i := range s.sc.Streams {
			if stream := &s.sc.Streams[i]; !stream.Deposit {
				stream.Hold = hold
			}
		}
	}
}

func (s *swarm) testClaims(claims node.Claims) {
	f := &s.sc.Faults
	corruptions := s.every(6)
	rollbacks := s.every(6) / 2
	backups := s.every(1)
	probe := pick(s, scenario.NoProbe, scenario.NoProbe, scenario.NoProbe, scenario.EarlyProbe, scenario.LateProbe)
	if claims&node.DetectsDamage != 0 {
		f.CorruptEvery = corruptions
	}
	if claims&node.DetectsRollback != 0 && rollbacks > 0 {
		f.RollbackEvery = rollbacks
		f.BackupEvery = backups
	}
	if claims&node.Available != 0 && probe != scenario.NoProbe {
		s.sc.Probe = probe
		s.sc.Timeout = check.ProbeTimeout(s.sc)
	}
}
