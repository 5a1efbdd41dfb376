package orders

import (
	"cmp"
	"slices"
	"time"
)

// Sort sorts stably by times that are not below zero. It is a radix sort,
// to stay linear on millions of rows, and may return another slice.
func Sort[O ~Order](orders []O) []O {
	if slices.IsSortedFunc(orders, func(a, b O) int { return cmp.Compare(Order(a).At, Order(b).At) }) {
		return orders
	}
	const digitBits, digits = 11, 1 << 11
	var usedBits time.Duration
	for _, order := range orders {
		usedBits |= Order(order).At
	}
	spare := make([]O, len(orders))
	for shift := 0; usedBits>>shift != 0; shift += digitBits {
		var next [digits + 1]int
		for _, order := range orders {
			next[Order(order).At>>shift%digits+1]++
		}
		for digit := range digits {
			next[digit+1] += next[digit]
		}
		for _, order := range orders {
			slot := &next[Order(order).At>>shift%digits]
			spare[*slot] = order
			*slot++
		}
		orders, spare = spare, orders
	}
	return orders
}
