package trace

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// text is JSON that is being written. Its methods take a key with all the punctuation
// around it, so that once they are inlined, the key is one move of a known size.
type text []byte

func (t text) raw(key, value string) text { return append(append(t, key...), value...) }

func (t text) number(key string, value int64) text {
	return appendInt(append(t, key...), value)
}

func (t text) flag(words string, set bool) text {
	if !set {
		return t
	}
	return append(t, words...)
}

// word appends one of the simulator's own words, which need no escaping, unless it is empty.
func (t text) word(key, value string) text {
	if value == "" {
		return t
	}
	return append(t.raw(key, value), '"')
}

// appendInt is [strconv.AppendInt] in base 10, eight digits at a time and in place. A trace is mostly numbers.
func appendInt(t text, value int64) text {
	const zeros = 0x30303030_30303030
	switch {
	case value < 0:
		return strconv.AppendInt(t, value, 10)
	case value >= 1e8:
		return binary.LittleEndian.AppendUint64(appendInt(t, value/1e8), eightDigits(uint64(value%1e8))|zeros)
	}
	digits := eightDigits(uint64(value))
	leading := min(bits.TrailingZeros64(digits)/8, 7)
	t = binary.LittleEndian.AppendUint64(t, (digits|zeros)>>(8*leading))
	return t[:len(t)-leading]
}

// eightDigits returns a digit in each byte, the first in the lowest. Each line splits
// every group of digits in two, and divides them all by one multiplication.
func eightDigits(value uint64) uint64 {
	fours := value/10_000 | value%10_000<<32
	hundreds := fours * 10_486 >> 20 & 0x7f_0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f_000f000f
	return tens | (twos-10*tens)<<8
}
