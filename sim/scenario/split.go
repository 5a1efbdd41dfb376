package scenario

import (
	"cmp"
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// SplitBy returns a copy whose first budgets, and those of each of its counters, have the
// same sum and are in proportion to a weight for each replica. The weights must not be
// negative, and must add up to less than 2^63. If all are 0, nothing changes.
func (s *Scenario) SplitBy(weights []int64) *Scenario {
	split := *s
	if slices.Max(weights) == 0 {
		return &split
	}
	var sum int64
	for _, replica := range s.Replicas {
		sum += replica.Budget
	}
	split.Replicas = shareOut(s.Replicas, sum, weights)
	if len(s.Counters) > 0 {
		split.Split = weights
	}
	return &split
}

// shareOut gives the units that rounding leaves over to those whom it cost most. With no weights, it is an even split.
func shareOut(among []Replica, units int64, weights []int64) []Replica {
	replicas := slices.Clone(among)
	if weights == nil {
		splitEvenly(replicas, units)
		return replicas
	}
	var whole uint64
	for _, weight := range weights {
		whole += uint64(weight)
	}
	left := units
	order := make([]int, len(replicas))
	rests := make([]uint64, len(replicas))
	for i, weight := range weights {
		high, low := bits.Mul64(uint64(units), uint64(weight))
		share, rest := bits.Div64(high, low, whole)
		replicas[i].Budget = int64(share)
		rests[i] = rest
		order[i] = i
		left -= int64(share)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rests[b], rests[a]) })
	for _, i := range order[:left] {
		replicas[i].Budget++
	}
	return replicas
}

func splitEvenly(replicas []Replica, units int64) {
	for i := range replicas {
		replicas[i].Budget = units / int64(len(replicas))
	}
	replicas[0].Budget += units % int64(len(replicas))
}

// splitForm is never written, since the budgets that it gave are.
var splitForm = form[Scenario]{
	schema: anyOf(schema{"enum": []string{"even", "demand"}}, entriesOf(weightForm).schema),
	read:   readSplit,
	write:  func(_, _ *Scenario) string { return "" },
}

func readSplit(r *reader, n *node, _ *Scenario) {
	switch {
	case n.Kind == yamltree.Map:
		var named []yamltree.Named[int64]
		if r.try(n, func() { entriesOf(weightForm).read(r, n, &named) }) && r.names != nil {
			r.split = r.weightsOf(n, named)
		}
	case n.Kind != yamltree.Scalar || !strings.EqualFold(n.Text, "even") && !strings.EqualFold(n.Text, "demand"):
		r.wrongShape(n, "even, demand or weights", "write weights like {a: 3, b: 1}")
	}
}

// settleSplit shares the first budgets out, once the demand is known to be valid.
func (r *reader) settleSplit() {
	n := r.root.Get("split")
	if replicas := r.root.Get("replicas"); replicas != nil && replicas.Kind == yamltree.Map {
		for _, key := range []string{"split", "stock"} {
			if r.root.Get(key) != nil {
				r.fail(replicas, "budgets cannot be given together with "+key, "list the names here, like [a, b], and give their weights in split")
				return
			}
		}
	}
	if n == nil || r.mistakes > 0 {
		return
	}
	if strings.EqualFold(n.Text, "demand") {
		r.split = r.s.demand()
		if slices.Max(r.split) == 0 {
			r.note("nothing is ordered, so split: demand is an even split")
		}
	}
	if r.split != nil {
		*r.s = *r.s.SplitBy(r.split)
	}
}

// demand returns the units that each replica is asked for in a mean run, over all counters.
func (s *Scenario) demand() []int64 {
	units := make([]int64, len(s.Replicas))
	for i := range s.Streams {
		for _, replica := range s.Streams[i].Replicas {
			if stream := &s.Streams[i]; !stream.Deposit {
				units[replica] += stream.MeanUnits()
			}
		}
	}
	for _, order := range s.Orders {
		if !order.Deposit {
			units[order.Replica] += order.Amount
		}
	}
	for i := range s.Script {
		if step := &s.Script[i]; step.Action == Spend && step.Amount != All {
			units[step.Replica] += step.Amount
		}
	}
	return units
}

// MeanUnits is what a stream brings to each of its replicas, rounded down.
func (s Stream) MeanUnits() int64 {
	mean := big.NewRat(s.Rate.Count, int64(s.Rate.Per))
	mean.Mul(mean, big.NewRat(int64(s.Until-s.From), 1)).Mul(mean, big.NewRat(s.Amount.Min+s.Amount.Max, 2))
	return new(big.Int).Quo(mean.Num(), mean.Denom()).Int64()
}
