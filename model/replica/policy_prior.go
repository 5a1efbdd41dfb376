package replica

import (
	"math"
	"slices"
	"time"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
	"github.com/escrowsim/escrowsim/internal/protocol/wire"
)

// prior is a guess at demand: for each replica, a number of spends that it is taken to have
// seen before the start. Real spends are added to those, and so come to outweigh them.
//
// Every replica knows the whole prior, so a counter that nobody uses needs no message.
type prior []int64 // in parts of a spend

// partsOfASpend is fine enough that rounding moves no budget that the prior has placed.
const partsOfASpend = 1 << 32

// newPrior divides a number of spends by shares, or evenly if they are all 0.
func newPrior(shares []int64, spends int64) prior {
	if !slices.ContainsFunc(shares, func(share int64) bool { return share > 0 }) {
		shares = slices.Repeat([]int64{1}, len(shares))
	}
	var total int64
	for _, share := range shares {
		total += min(share, math.MaxInt64-total)
	}
	p := make(prior, len(shares))
	for i, share := range shares {
		p[i] = muldiv.Floor(share, spends*partsOfASpend, total)
	}
	return p
}

// count returns a replica's weight for as long as none has a rate. It does not depend on
// the time, so a spend changes the weight of one replica alone.
func (p prior) count(replica int, seen wire.Seen) int64 {
	return max(p[replica]+min(seen.Spends, warmUp)*partsOfASpend, 1)
}

// rate returns what the prior adds to a replica's [demandRate], some time after the start.
func (p prior) rate(replica int, meanAmount int64, now time.Duration) int64 {
	perUnit := muldiv.Floor(p[replica], int64(ratePer)/partsOfASpend, int64(max(now, 1)))
	return muldiv.Floor(perUnit, meanAmount, 1)
}
