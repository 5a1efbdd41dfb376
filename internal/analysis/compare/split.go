package compare

import (
	"fmt"
	"slices"

	"github.com/escrowsim/escrowsim/internal/text/pluslist"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// SplitSetting gives a row other first budgets than the scenario's. Its value is ByDemand,
// or a weight for each replica in the scenario's order, as in 3+1+1.
const (
	SplitSetting = "split"
	ByDemand     = "demand"
)

// readSplit returns the weights of the first budgets, or nil for the scenario's.
func (c Candidate) readSplit(demand []int64) (weights []int64, err error) {
	const maxWeight = 1_000_000
	if c.splitByDemand {
		return demand, nil
	}
	if c.weights == "" {
		return nil, nil
	}
	items := pluslist.Split(c.weights)
	for _, item := range items {
		if weight, err := quantity.ParseWhole(item); err == nil && weight >= 0 && weight <= maxWeight {
			weights = append(weights, weight)
		}
	}
	if len(items) != len(demand) || len(weights) != len(demand) || slices.Max(weights) == 0 {
		return nil, fmt.Errorf("cannot compare %q: split is demand, or a weight up to %d for each of the %d replicas, not all 0, as in split=3+1",
			c.name, maxWeight, len(demand))
	}
	return weights, nil
}
