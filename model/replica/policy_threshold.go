package replica

import (
	"math"
	"time"

	"github.com/escrowsim/escrowsim/internal/protocol/policy"
	"github.com/escrowsim/escrowsim/model/node"
)

// threshold follows the prototype of Balegas et al. It is its low-water mark:
// below that it asks the richest neighbour, which gives half of what it holds.
type threshold int64

func thresholdPolicy(config *node.Config, settings *policy.Settings) Policy {
	low := threshold(settings.Whole("low", policy.UsualLow(config.Budgets), 1, math.MaxInt64))
	return Policy{Wait: true, Every: settings.Period("every", 0), NewMover: func(int) Mover { return low }}
}

func (threshold) Observe(time.Duration, int64, int64) {}

func (low threshold) Plan(site *Site) {
	if site.Balance >= int64(low) {
		return
	}
	if awaitsAnswer(site) {
		site.Again()
		return
	}
	var richest Neighbour
	for _, peer := range site.Neighbours {
		if peer.Balance > richest.Balance && !peer.Silent {
			richest = peer
		}
	}
	site.Ask(richest.Replica, half(richest.Balance, site.Balance))
}

func (threshold) Lend(balance int64, to Neighbour, _ int64) int64 { return half(balance, to.Balance) }

// half returns half of the donor's balance, unless the asker would then hold as much
// as the donor did. Two replicas below the mark would otherwise trade halves for ever.
func half(donor, asker int64) int64 {
	if max(asker, 0)+donor/2 >= donor {
		return 0
	}
	return donor / 2
}
