package designs

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// An errand is a world whose only fault is one outage or restart, and in which a spend must be served while that lasts or soon
// after. A probe comes only long after all faults have ended. The world's own demand comes first, and sets the policy going.

// windfall is a deposit beyond all demand. The spend takes a part of it, so it does not matter what else was sold.
const windfall = 1 << 50

type errand struct {
	script
	// patience is the world's first timeout, in which news and a lone spend get anywhere.
	patience time.Duration
}

// drawErrand is for a world of several replicas that has the timeout of a probe.
func drawErrand(world *scenario.Scenario, draws *random.Stream, isServer bool) {
	streams, busy := world.Streams, world.Duration
	e := errand{patience: world.Timeout, script: calmDown(world, draws)}
	if busy < time.Minute && !slices.ContainsFunc(streams, func(s scenario.Stream) bool { return s.Rate.Count > 1000 }) {
		world.Streams = streams
		world.Duration = busy
	}
	for i := range world.Streams {
		world.Streams[i].Hold = nil // with holds, the server's deposits have keys, and are refused in an outage
	}
	link := world.Network.Links[draws.Below(len(world.Network.Links))]
	if draws.Below(2) == 0 {
		link.A, link.B = link.B, link.A
	}
	switch kind := draws.Below(4); {
	case world.Policy.Name == policy.RefuseThenAsk, kind == 3 && !isServer: // which has no grants
		e.takeBack(link.A, link.B)
	case kind == 0 && hasDetour(world, link):
		e.detour(link.A, link.B)
	case kind == 1 && !isServer: // whose simulated heartbeats have stopped by then
		e.afterOutage(link.A, link.B)
	default:
		e.cutOff(link.A)
	}
}

func (e *errand) spend(after time.Duration, replica int) {
	e.add(after, scenario.Step{Replica: replica, Amount: windfall / 2, Expect: scenario.Served})
}

// cutOff has a replica sell what it has taken in, which its policy must not have sent into links that are down.
func (e *errand) cutOff(replica int) {
	e.add(0, scenario.Step{Action: scenario.Partition, Groups: [][]int{{replica}}})
	e.add(time.Millisecond, scenario.Step{Action: scenario.Deposit, Replica: replica, Amount: windfall})
	e.add(2*e.Timeout, scenario.Step{Replica: replica, Amount: windfall / 1024, Expect: scenario.Served}) // wishes from before the cut may each take half
}

// detour has the stock come by way of others.
func (e *errand) detour(spender, donor int) {
	e.add(e.Timeout, scenario.Step{Action: scenario.Deposit, Replica: donor, Amount: windfall})
	e.add(e.patience+4*e.GossipEvery, scenario.Step{Action: scenario.Cut, Replica: spender, To: donor})
	e.add(0, scenario.Step{Action: scenario.Cut, Replica: donor, To: spender})
	e.spend(0, spender)
}

// takeBack has a replica give its stock away and fetch it again, in two parts with a restart between.
func (e *errand) takeBack(spender, donor int) {
	const lull = time.Hour
	e.add(lull, scenario.Step{Action: scenario.Deposit, Replica: spender, Amount: windfall})
	e.add(0, scenario.Step{Action: scenario.Grant, Replica: spender, To: donor, Amount: windfall})
	for range 2 {
		part := scenario.Step{Replica: spender, Amount: windfall / 4}
		if e.Policy.Name == policy.RefuseThenAsk {
			e.add(lull, part)
		}
		part.Expect = scenario.Served
		e.add(lull, part)
		e.add(lull, scenario.Step{Action: scenario.Restart, Replica: spender})
	}
}

// afterOutage leaves a replica with a view that it has made sure of in vain, and with resends that have slowed down.
func (e *errand) afterOutage(spender, donor int) {
	const longestTrust = 2 * time.Second // in a poll
	e.Timeout += 60 * longestTrust
	e.add(0, scenario.Step{Action: scenario.Partition, Groups: [][]int{{spender}}})
	e.add(0, scenario.Step{Action: scenario.Deposit, Replica: donor, Amount: windfall})
	e.add(time.Hour, scenario.Step{Replica: spender, Amount: windfall / 2, Expect: scenario.Refused})
	e.add(4*e.patience+30*longestTrust, scenario.Step{Action: scenario.Heal})
	e.spend(0, spender)
}

func hasDetour(world *scenario.Scenario, link scenario.Link) bool {
	others := slices.DeleteFunc(slices.Clone(world.Network.Links), func(l scenario.Link) bool {
		return l.A == link.A && l.B == link.B || l.A == link.B && l.B == link.A
	})
	return isConnected(len(world.Replicas), others)
}
