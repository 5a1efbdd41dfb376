package route

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/escrowsim/escrowsim/internal/base/muldiv"
)

// Holding is what a replica holds, and its claim on budget beside that of others.
// A Balance below zero counts as nothing. A replica whose Weight is not above
// zero neither gives nor takes.
type Holding struct {
	Replica         int
	Balance, Weight int64
}

func (h Holding) units() uint64 { return uint64(max(h.Balance, 0)) }

// Diffuse appends the edges that bring a replica up to its share, by weight, of
// what it holds together with the neighbours that are no poorer for their weight.
// They take whole units from the richest first, and none below its own share.
// Poorer neighbours are left to draw on this replica in their turn, so that budget
// passes through. Diffuse overwrites neighbours.
//
// No edge carries more than [Spare], so replicas that diffuse in turn come to
// rest, and then Diffuse appends nothing.
func Diffuse(edges []Edge, to Holding, neighbours []Holding) []Edge {
	if to.Weight <= 0 {
		return edges
	}
	neighbours = slices.DeleteFunc(neighbours, func(h Holding) bool { return h.Weight <= 0 || compareWealth(h, to) < 0 })
	slices.SortFunc(neighbours, func(a, b Holding) int { return cmp.Or(compareWealth(b, a), a.Replica-b.Replica) })
	pool := poolOf(to, neighbours)
	lacks := pool.share(to) - int64(to.units())
	for _, from := range neighbours {
		if amount := min(lacks, int64(from.units())-pool.share(from), Spare(from, to)); amount > 0 {
			edges = append(edges, Edge{From: from.Replica, To: to.Replica, Amount: amount})
			to.Balance = int64(to.units()) + amount
			lacks -= amount
		}
	}
	return edges
}

// Spare returns the most that one replica can give another without being left
// the poorer of the two, for their weights. Any such gift lowers
// Σ balance²/weight, so no series of them returns to where it began.
func Spare(from, to Holding) int64 {
	if from.Weight <= 0 || to.Weight <= 0 {
		return 0
	}
	share := muldiv.Floor(from.units()+to.units(), uint64(to.Weight), uint64(from.Weight)+uint64(to.Weight))
	return int64(share - min(share, to.units()))
}

// pool is a neighbourhood's sums. Weights are shifted down as far as their sum needs.
type pool struct {
	units, weight uint64
	shift         int
}

func poolOf(to Holding, neighbours []Holding) pool {
	heaviest := to.Weight
	for _, h := range neighbours {
		heaviest = max(heaviest, h.Weight)
	}
	p := pool{shift: max(bits.Len64(uint64(heaviest))+bits.Len(uint(len(neighbours)))-64, 0)}
	p.add(to)
	for _, h := range neighbours {
		p.add(h)
	}
	return p
}

func (p *pool) add(h Holding) {
	p.units = min(p.units+h.units(), math.MaxInt64)
	p.weight += uint64(h.Weight) >> p.shift
}

func (p *pool) share(h Holding) int64 {
	return int64(muldiv.Floor(p.units, uint64(h.Weight)>>p.shift, p.weight))
}

// compareWealth compares balance over weight.
func compareWealth(a, b Holding) int {
	aHigh, aLow := bits.Mul64(a.units(), uint64(b.Weight))
	bHigh, bLow := bits.Mul64(b.units(), uint64(a.Weight))
	return cmp.Or(cmp.Compare(aHigh, bHigh), cmp.Compare(aLow, bLow))
}
