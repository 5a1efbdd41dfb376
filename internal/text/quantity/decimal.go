// Package quantity reads and writes numbers, shares, durations and rates as
// people type them. It uses no floats, so a value is the same everywhere.
package quantity

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// Decimal is digits × 10^exponent.
type Decimal struct {
	digits   uint64
	exponent int
	negative bool
	// cut says that digits which are not zero were lost, after the first 19.
	cut bool
}

// ParseDecimal reads spellings such as -12, 1_000, .5 and 1e6.
func ParseDecimal(text string) (d Decimal, ok bool) {
	text, d.negative = cutSign(text)
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(text[at+1:], 10, 10)
		if err != nil {
			return d, false
		}
		text = text[:at]
		d.exponent = int(exponent)
	}
	inFraction := false
	for i := range len(text) {
		switch c := text[i]; {
		case isDigit(c):
			d.push(c-'0', inFraction)
			ok = true
		case c == '.' && !inFraction:
			inFraction = true
		case c != '_' || i == 0 || i == len(text)-1 || !isDigit(text[i-1]) || !isDigit(text[i+1]):
			return d, false
		}
	}
	return d, ok
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func cutSign(text string) (rest string, negative bool) {
	for _, minus := range [...]string{"-", "−"} {
		if rest, ok := strings.CutPrefix(text, minus); ok {
			return rest, true
		}
	}
	return strings.TrimPrefix(text, "+"), false
}

func (d *Decimal) push(digit byte, inFraction bool) {
	if d.digits < 1e18 {
		d.digits = d.digits*10 + uint64(digit)
	} else {
		d.exponent++
		d.cut = d.cut || digit != 0
	}
	if inFraction {
		d.exponent--
	}
}

// Fit says how well an int64 holds a product.
type Fit uint8

// The fits. A Rounded product is rounded towards zero.
const (
	Exact Fit = iota
	Rounded
	Overflow
)

// Times returns d × unit, for a unit above zero.
func (d Decimal) Times(unit int64) (int64, Fit) {
	fit := Exact
	if d.cut {
		fit = Rounded
	}
	high, low := bits.Mul64(d.digits, uint64(unit))
	for e := d.exponent; e < 0 && high|low != 0; e++ {
		var rest uint64
		low, rest = bits.Div64(high%10, low, 10)
		high /= 10
		if rest != 0 {
			fit = Rounded
		}
	}
	for e := d.exponent; e > 0 && high == 0 && low != 0; e-- {
		high, low = bits.Mul64(low, 10)
	}
	switch {
	case high != 0 || low > math.MaxInt64:
		return 0, Overflow
	case d.negative:
		return -int64(low), fit
	}
	return int64(low), fit
}

// formatScaled writes value ÷ unit exactly, for a unit that is a power of ten.
func formatScaled(value, unit int64) string {
	sign := ""
	size := uint64(value)
	if value < 0 {
		sign = "-"
		size = -size
	}
	whole := sign + strconv.FormatUint(size/uint64(unit), 10)
	fraction := strconv.FormatUint(size%uint64(unit)+uint64(unit), 10)[1:]
	return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction, "0"), ".")
}
