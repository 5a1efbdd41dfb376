package sim

import (
	"slices"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Baskets counts the sets of spends that were ordered together. Each line of a basket is
// served or refused on its own, and one that is served stands even if another is refused.
type Baskets struct {
	Count int64 `json:"count"`
	// Whole counts those that had every line served, and Ideal those that would have under the ideal counter.
	Whole int64 `json:"whole"`
	Ideal int64 `json:"ideal"`
}

// lines has the basket of each spend that was served, by the design and by the ideal counter.
type lines struct{ served, ideal []int32 }

func (l *lines) add(other lines) {
	l.served = append(l.served, other.served...)
	l.ideal = append(l.ideal, other.ideal...)
}

// baskets counts none in a scenario of one counter out of many, which has only some of their lines.
func (l *lines) baskets(sc *scenario.Scenario) Baskets {
	if sc.Part != (scenario.Part{}) {
		return Baskets{}
	}
	var sizes []int32
	for _, order := range sc.Orders {
		if order.Basket != 0 && !order.Deposit {
			sizes = append(sizes, make([]int32, max(int(order.Basket)+1-len(sizes), 0))...)
			sizes[order.Basket]++
		}
	}
	var b Baskets
	for _, size := range sizes {
		b.Count += int64(min(size, 1))
	}
	b.Whole = countWhole(slices.Clone(sizes), l.served)
	b.Ideal = countWhole(sizes, l.ideal)
	return b
}

func countWhole(missing, served []int32) (whole int64) {
	for _, basket := range served {
		missing[basket]--
		if missing[basket] == 0 {
			whole++
		}
	}
	return whole
}
