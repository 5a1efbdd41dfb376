package replica

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/policy"
)

// refuseThenAsk follows AntidoteDB's manager of bounded counters. It sums what
// refused spends lacked, and asks for that in the hope that clients come again.
type refuseThenAsk struct {
	deficits   int64
	roundsLeft int
}

// roundsOfAsks is how long deficits outlive the last refusal. Two replicas that
// each lack more than exists would otherwise take the last units from each other for ever.
const roundsOfAsks = 5

func refuseThenAskPolicy(settings *policy.Settings) Policy {
	return Policy{Every: settings.Period("every", 100*time.Millisecond), NewMover: func(int) Mover { return new(refuseThenAsk) }}
}

func (r *refuseThenAsk) Observe(_ time.Duration, _, deficit int64) {
	if deficit > 0 {
		r.deficits += min(deficit, math.MaxInt64-r.deficits)
		r.roundsLeft = roundsOfAsks
	}
}

// Plan asks the richest first, each for no more than it seems to hold. It gives
// up on the deficits when nobody seems to hold anything.
func (r *refuseThenAsk) Plan(site *Site) {
	if r.deficits == 0 {
		return
	}
	slices.SortStableFunc(site.Neighbours, func(a, b Neighbour) int { return cmp.Compare(b.Balance, a.Balance) })
	rest := r.deficits
	for _, peer := range site.Neighbours {
		if amount := min(rest, peer.Balance); amount > 0 && !peer.Silent {
			site.Ask(peer.Replica, amount)
			rest -= amount
		}
	}
	r.roundsLeft--
	if rest == r.deficits || r.roundsLeft == 0 {
		rest = 0
	}
	r.deficits = rest
	if rest > 0 {
		site.Again()
	}
}

func (*refuseThenAsk) Lend(balance int64, _ Neighbour, amount int64) int64 {
	if amount > balance {
		return 0
	}
	return amount
}
