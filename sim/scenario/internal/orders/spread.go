package orders

import (
	"slices"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
)

// spread deals orders to replicas by weights, with no randomness. The weights
// divide a circle, and each order lands a golden angle after the last: shares are
// close over any stretch of rows, and exact over each full round.
func spread[O ~Order](orders []O, weights []int64) {
	var common, total int64
	for _, weight := range weights {
		common = quantity.GCD(common, weight)
	}
	ends := make([]int64, len(weights))
	for i, weight := range weights {
		total += weight / common
		ends[i] = total
	}
	stride := total/1_000_000*618_034 + total%1_000_000*618_034/1_000_000
	for quantity.GCD(stride, total) != 1 {
		stride++
	}
	var slot int64
	for i := range orders {
		replica, _ := slices.BinarySearch(ends, slot+1)
		order := Order(orders[i])
		order.Replica = int32(replica)
		orders[i] = O(order)
		slot = (slot + stride) % total
	}
}
