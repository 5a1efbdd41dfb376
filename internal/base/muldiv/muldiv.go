// Package muldiv scales integers by a ratio, with a product of 128 bits.
package muldiv

import (
	"math"
	"math/bits"
)

// Floor returns value × times / over, rounded down, for numbers that are not
// negative. If that does not fit, or over is 0, it returns the largest T.
func Floor[T ~int64 | ~uint64](value, times, over T) T {
	largest := max(^T(0), math.MaxInt64)
	high, low := bits.Mul64(uint64(value), uint64(times))
	if high >= uint64(over) {
		return largest
	}
	quotient, _ := bits.Div64(high, low, uint64(over))
	return T(min(quotient, uint64(largest)))
}
