package designs

import (
	"time"

	"github.com/escrowsim/escrowsim/internal/base/random"
	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/sim/scenario"
)

// A rush is a world with no faults in which many spends compete, and each must be served, since the stock covers
// them all. The claim "available" speaks only of a lone spend, and under faults any refusal may be right.

// drawRush keeps the cluster of a world that has the timeout of a probe, and replaces all that happens to it.
func drawRush(world *scenario.Scenario, draws *random.Stream) {
	r := rush{script: calmDown(world, draws), draws: draws, stock: world.Initial - world.Floor, first: draws.Below(len(world.Replicas))}
	r.firstIsEmpty = world.Replicas[r.first].Budget == 0 && world.Policy.Name == policy.OnDemand
	if draws.Below(2) == 0 {
		r.depositUnheard()
	}
	spenders := [...]int{1, 1, 2, len(world.Replicas)}[draws.Below(4)]
	if n := len(world.Replicas); len(world.Network.Links) < n*(n-1)/2 {
		spenders = 1 // a search cannot plan on budget that is in transit between others, further off
	}
	span := [...]time.Duration{0, 0, world.Timeout / 64, world.Timeout / 8, 2 * world.Timeout}[draws.Below(5)]
	r.spendStock(spenders, span)
	switch {
	case spenders > 1 || draws.Below(3) == 0:
	case span == 0 && r.firstIsEmpty:
		r.pushIn()
	default: // those ahead of it must not be refused with it
		r.add(0, scenario.Step{Replica: r.first, Amount: r.stock, Expect: scenario.Refused})
	}
}

// rush is one while it is drawn.
type rush struct {
	script
	draws *random.Stream
	stock int64
	// first is a replica that spends. firstIsEmpty says that it holds nothing until it asks.
	first        int
	firstIsEmpty bool
}

// depositUnheard brings stock that only a poll can find in time.
func (r *rush) depositUnheard() {
	step := scenario.Step{Action: scenario.Deposit, Replica: r.draws.Below(len(r.Replicas)), Amount: random.Between(r.draws, 1, 2*r.stock)}
	r.add(0, step)
	r.stock += step.Amount
	r.firstIsEmpty = r.firstIsEmpty && step.Replica != r.first
	r.Duration += r.DiskSync
}

func (r *rush) spendStock(spenders int, span time.Duration) {
	r.Duration += time.Millisecond
	amounts := cutUp(r.stock, r.draws)
	for _, amount := range amounts {
		replica := (r.first + r.draws.Below(spenders)) % len(r.Replicas)
		r.add(span/time.Duration(len(amounts)), scenario.Step{Replica: replica, Amount: amount, Expect: scenario.Served})
	}
}

// pushIn adds small spends, which must not take the budget that comes in for those ahead of them.
func (r *rush) pushIn() {
	const count = 60
	gap := r.Timeout / count / [...]time.Duration{8, 32}[r.draws.Below(2)]
	for range count {
		r.add(gap, scenario.Step{Replica: r.first, Amount: max(r.stock/20, 1)})
	}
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
