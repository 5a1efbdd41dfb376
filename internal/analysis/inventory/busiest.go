package inventory

import (
	"slices"

	"github.com/escrowsim/escrowsim/sim/scenario"
)

// Busiest returns the counter with the most spends, or "" if the scenario names none.
func Busiest(sc *scenario.Scenario) string {
	if len(sc.Counters) == 0 {
		return ""
	}
	spends := make([]int, len(sc.Counters))
	for _, order := range sc.Orders {
		if !order.Deposit {
			spends[order.Counter]++
		}
	}
	return sc.Counters[slices.Index(spends, slices.Max(spends))].Name
}
