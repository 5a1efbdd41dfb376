package designs

import (
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// A rush is a world with no faults in which many spends compete, and each must be served, since the stock covers
// them all. The claim "available" speaks only of a lone spend, and under faults any refusal may be right.

// drawRush keeps the cluster of a world that has the timeout of a probe, and replaces all that happens to it.
func drawRush(world *scenario.Scenario, draws *random.Stream) {
	calm := scenario.Scenario{
		Name: world.Name, Initial: world.Initial, Floor: world.Floor, Replicas: world.Replicas, Design: world.Design, Policy: world.Policy,
		GossipEvery: world.GossipEvery, GossipScope: world.GossipScope, DiskSync: world.DiskSync, Network: world.Network,
		Timeout: world.Timeout * time.Duration(2+draws.Below(2)), Drain: true,
	}
	calm.Network.Loss = 0
	*world = calm

	stock := world.Initial - world.Floor
	var start time.Duration
	if draws.Below(2) == 0 { // which only a poll can find in time
		deposit := random.Between(draws, 1, 2*stock)
		world.Script = append(world.Script, scenario.Step{Action: scenario.Deposit, Replica: draws.Below(len(world.Replicas)), Amount: deposit})
		stock += deposit
		start = world.DiskSync + time.Millisecond
	}

	spans := [...]time.Duration{0, world.Timeout / 64, world.Timeout / 8, 2 * world.Timeout}
	span := spans[draws.Below(len(spans))]
	spenders := [...]int{1, 1, 2, len(world.Replicas)}[draws.Below(4)]
	if n := len(world.Replicas); len(world.Network.Links) < n*(n-1)/2 {
		spenders = 1 // a search cannot plan on budget that is in transit between others, further off
	}
	first := draws.Below(len(world.Replicas))
	amounts := cutUp(stock, draws)
	for i, amount := range amounts {
		world.Script = append(world.Script, scenario.Step{
			At: start + span*time.Duration(i)/time.Duration(len(amounts)), Replica: (first + draws.Below(spenders)) % len(world.Replicas),
			Amount: amount, Expect: scenario.Served,
		})
	}
	world.Duration = start + span + time.Millisecond
	if spenders == 1 && draws.Below(2) == 0 { // those ahead of it must not be refused with it
		world.Script = append(world.Script, scenario.Step{At: start + span, Replica: first, Amount: stock, Expect: scenario.Refused})
	}
}

func isRush(world *scenario.Scenario) bool {
	return slices.ContainsFunc(world.Script, func(step scenario.Step) bool { return step.Expect != scenario.AnyOutcome })
}

// cutUp returns amounts that add up to a stock, or to most of it. The first may be far the largest.
func cutUp(stock int64, draws *random.Stream) (amounts []int64) {
	left := stock - int64(draws.Below(2))*(stock/4)
	if draws.Below(2) == 0 {
		amounts = append(amounts, max(left/2, 1))
		left -= amounts[0]
	}
	for parts := [...]int64{2, 5, 40}[draws.Below(3)]; left > 0; parts-- {
		amount := left
		if parts > 1 {
			amount = min(random.Between(draws, 1, 2*left/parts+1), left)
		}
		amounts = append(amounts, amount)
		left -= amount
	}
	return amounts
}

func isConnected(world *scenario.Scenario) bool {
	reached := make([]bool, len(world.Replicas))
	reached[0] = true
	for hasGrown := true; hasGrown; {
		hasGrown = false
		for _, link := range world.Network.Links {
			if reached[link.A] != reached[link.B] {
				reached[link.A] = true
				reached[link.B] = true
				hasGrown = true
			}
		}
	}
	return !slices.Contains(reached, false)
}
