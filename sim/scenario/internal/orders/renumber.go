package orders

// renumber gives the counters and baskets of the orders that are left numbers with
// no gap, in order of time. It returns the counters' names, and counts the baskets.
func renumber[O ~Order](s *scan, orders []O) (counters []string, baskets int32) {
	if s.Columns.Counter == nil && s.Columns.Basket == nil {
		return nil, 0
	}
	// These hold the new numbers from 1.
	newCounter := make([]int32, len(s.Counters.Names))
	newBasket := make([]int32, len(s.baskets.values)+1)
	for i := range orders {
		order := Order(orders[i])
		if s.Columns.Counter != nil {
			if newCounter[order.Counter] == 0 {
				counters = append(counters, s.Counters.Names[order.Counter])
				newCounter[order.Counter] = int32(len(counters))
			}
			order.Counter = newCounter[order.Counter] - 1
		}
		if order.Basket != 0 && newBasket[order.Basket] == 0 {
			baskets++
			newBasket[order.Basket] = baskets
		}
		order.Basket = newBasket[order.Basket]
		orders[i] = O(order)
	}
	return counters, baskets
}
