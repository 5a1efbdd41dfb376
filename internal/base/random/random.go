// Package random draws numbers with integer arithmetic alone, so that a seed
// gives the same draws on every architecture.
package random

import (
	"math"
	"math/bits"
)

// Stream is a SplitMix64 generator (Steele, Lea and Flood, OOPSLA 2014).
type Stream struct{ state uint64 }

// New returns one of a seed's streams. Draws from one leave the others as they were.
func New(seed, stream uint64) Stream { return Stream{Mix(Mix(seed) + stream)} }

// Mix scrambles a number, one to one.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Uint64 returns the next 64 bits.
func (s *Stream) Uint64() uint64 {
	s.state += 0x9e3779b97f4a7c15
	return Mix(s.state)
}

// Below returns a number from 0 to n−1, for n above 0.
func (s *Stream) Below(n int) int { return int(Between(s, 0, int64(n)-1)) }

// Between returns a number from low to high, both included, each equally likely.
func Between[T ~int64](s *Stream, low, high T) T {
	if low >= high {
		return low
	}
	span := uint64(high-low) + 1
	for {
		// Rejecting the lowest few products removes the bias (Lemire, 2019).
		if offset, rest := bits.Mul64(s.Uint64(), span); rest >= span || rest >= -span%span {
			return low + T(offset)
		}
	}
}

// Chance returns true with a probability in parts per billion. It draws nothing for 0.
func (s *Stream) Chance(perBillion int64) bool {
	if perBillion == 0 {
		return false
	}
	part, _ := bits.Mul64(s.Uint64(), 1e9) // its bias is below 10⁻¹⁰ of the chance
	return int64(part) < perBillion
}

// Longest is the most that Exponential returns: it can be added to any time of a run.
const Longest = math.MaxInt64 / 2

// Exponential returns a waiting time whose mean is total/count, to the nearest unit.
func (s *Stream) Exponential(total, count int64) int64 {
	high, low := bits.Mul64(negativeLog(s.Uint64()|1), uint64(total))
	if high >= uint64(count) {
		// Too large for a fixed-point quotient, and for its fraction to matter.
		if high>>fractionBits != 0 {
			return Longest
		}
		return int64(min((high<<(64-fractionBits)|low>>fractionBits)/uint64(count), Longest))
	}
	wait, _ := bits.Div64(high, low, uint64(count))
	return int64((wait>>(fractionBits-1) + 1) >> 1)
}

const (
	fractionBits = 32
	tableBits    = 10
	ln2          = 0xb17217f7d1cf79ac // ln 2 × 2^64
)

// log2Table[i] is log2(1 + i/1024) in fixed point. Each squaring of x yields one
// more binary digit of its logarithm.
var log2Table = func() (table [1<<tableBits + 1]uint64) {
	for i := range uint64(1 << tableBits) {
		x := 1<<62 | i<<(62-tableBits)
		for range fractionBits {
			high, low := bits.Mul64(x, x)
			x = high<<2 | low>>62
			digit := x >> 63
			table[i] = table[i]<<1 | digit
			x >>= digit
		}
	}
	table[1<<tableBits] = 1 << fractionBits
	return table
}()

// negativeLog returns −ln(u/2^64) in fixed point, to within 2×10⁻⁷, for u above 0.
func negativeLog(u uint64) uint64 {
	zeros := bits.LeadingZeros64(u)
	mantissa := u << zeros << 1
	i := mantissa >> (64 - tableBits)
	between := mantissa << tableBits >> (64 - fractionBits)
	log2 := log2Table[i] + (log2Table[i+1]-log2Table[i])*between>>fractionBits
	result, _ := bits.Mul64(uint64(zeros+1)<<fractionBits-log2, ln2)
	return result
}
