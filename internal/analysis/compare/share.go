package compare

import (
	"math"
	"math/big"

	"gonum.org/v1/gonum/mathext"

	"github.com/escrowsim/escrowsim/sim"
)

// Share is a part of the units requested, over all seeds together, from 0 to 1.
// What was lost is a part of what the ideal counter sold, and has no lower bound.
type Share struct {
	Share float64 `json:"share"`
	// Interval is the 95% confidence interval of the share that endless seeds would
	// give. It is nil if all seeds gave the same share, which leaves no spread to go by.
	Interval *[2]float64 `json:"interval_95"`
}

// RunWithShares is a run's result, with its loss spelled as a [Row] has it.
type RunWithShares struct {
	*sim.Result
	Shares struct {
		Lost Share `json:"lost"`
	} `json:"shares"`
}

// WithShares adds the share lost to a result, which itself holds only counts of it.
func WithShares(result *sim.Result) RunWithShares {
	var lost ratio
	lost.add(result.Lost.Units, result.Ideal.Units)
	run := RunWithShares{Result: result}
	run.Shares.Lost = lost.signedShare()
	return run
}

// ratio estimates Σ part / Σ whole from one pair for each seed. Seeds are the
// independent samples: the requests of one run are not, since one outage refuses
// many. Its sums are exact, so that all architectures agree.
type ratio struct {
	seeds                               int64
	parts, wholes                       big.Int
	partSquares, products, wholeSquares big.Int
}

func (r *ratio) add(part, whole int64) {
	var product big.Int
	p, w := big.NewInt(part), big.NewInt(whole)
	r.seeds++
	r.parts.Add(&r.parts, p)
	r.wholes.Add(&r.wholes, w)
	r.partSquares.Add(&r.partSquares, product.Mul(p, p))
	r.products.Add(&r.products, product.Mul(p, w))
	r.wholeSquares.Add(&r.wholeSquares, product.Mul(w, w))
}

func (r *ratio) exact() *big.Rat {
	if r.wholes.Sign() == 0 {
		return new(big.Rat)
	}
	return new(big.Rat).SetFrac(&r.parts, &r.wholes)
}

// variance returns that of the ratio estimator: n/(n−1) × Σ (part − ratio × whole)² / (Σ whole)².
func (r *ratio) variance() float64 {
	if r.seeds < 2 || r.wholes.Sign() == 0 {
		return 0
	}
	times := func(factors ...*big.Int) *big.Int {
		product := big.NewInt(1)
		for _, factor := range factors {
			product.Mul(product, factor)
		}
		return product
	}
	p, w := &r.parts, &r.wholes
	residuals := times(w, w, &r.partSquares)
	residuals.Sub(residuals, times(big.NewInt(2), p, w, &r.products)).Add(residuals, times(p, p, &r.wholeSquares))
	variance, _ := new(big.Rat).SetFrac(times(residuals, big.NewInt(r.seeds)), times(w, w, w, w, big.NewInt(r.seeds-1))).Float64()
	return variance
}

// share gives Wilson's interval for the number of independent trials that would
// have the ratio's variance, with Student's t in place of z. Unlike share ± t × error
// it stays within 0 to 1, and reaches further up when refusals come in rare bursts.
//
// The conversions round each product, which stops it being fused with a sum on some architectures.
func (r *ratio) share() Share {
	p, _ := r.exact().Float64()
	variance := r.variance()
	if variance == 0 {
		return Share{Share: p}
	}
	t := studentT(r.seeds - 1)
	spread := float64(t * t * variance)
	k := spread / (p * (1 - p)) // t² over the number of trials
	centre := p + float64(k/2)
	half := math.Sqrt(spread + float64(k*k/4))
	return Share{p, &[2]float64{max((centre-half)/(1+k), 0), min((centre+half)/(1+k), 1)}}
}

// signedShare gives share ± t × error, for a part that may be below zero.
func (r *ratio) signedShare() Share {
	p, _ := r.exact().Float64()
	variance := r.variance()
	if variance == 0 {
		return Share{Share: p}
	}
	half := float64(studentT(r.seeds-1) * math.Sqrt(variance))
	return Share{p, &[2]float64{p - half, min(p+half, 1)}}
}

// studentT returns the 97.5th percentile, rounded so that all architectures agree.
func studentT(degrees int64) float64 {
	n := float64(min(degrees, 100_000))
	x := mathext.InvRegIncBeta(n/2, 0.5, 0.05)
	return math.Round(1000*math.Sqrt(n*(1-x)/x)) / 1000
}
