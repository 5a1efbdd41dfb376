package quantity

import (
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Billion is the share of a whole.
const Billion = 1_000_000_000

// ParseWhole reads a whole number, such as 1000, 1_000 or 1e3.
func ParseWhole(text string) (int64, error) {
	const remedy = "write it like 1000 or 1_000"
	if mayGroupThousands(text) {
		return 0, refuse(text, "may hold thousands or a fraction", remedy)
	}
	d, ok := ParseDecimal(text)
	if !ok {
		return 0, refuse(text, "is not a whole number", remedy)
	}
	return d.Whole(text)
}

// Whole returns d, which was read from text, if it has no fraction.
func (d Decimal) Whole(text string) (int64, error) {
	value, fit := d.Times(1)
	switch fit {
	case Overflow:
		return 0, refuse(text, "is too large", "count in larger units")
	case Rounded:
		return 0, refuse(text, "is not a whole number", "count in smaller units, such as cents")
	}
	return value, nil
}

// mayGroupThousands reports a spelling such as 1.000 or 12,345.
func mayGroupThousands(text string) bool {
	text, _ = cutSign(text)
	mark := len(text) - 4
	return mark >= 1 && mark <= 3 && (text[mark] == '.' || text[mark] == ',') &&
		text[0] != '0' && allDigits(text[:mark]) && allDigits(text[mark+1:])
}

func allDigits(text string) bool { return strings.TrimLeft(text, "0123456789") == "" }

// ParseShare reads 0.01 or 1% as parts per billion.
func ParseShare(text string) (int64, error) {
	unit := int64(Billion)
	number, percent := strings.CutSuffix(text, "%")
	if percent {
		unit /= 100
	}
	d, ok := ParseDecimal(strings.TrimSpace(number))
	if !ok {
		return 0, refuse(text, "is not a share", "write it like 0.01 or 1%")
	}
	value, fit := d.Times(unit)
	switch fit {
	case Overflow:
		return 0, refuse(text, "is too large", "write it like 0.01 or 1%")
	case Rounded:
		return 0, refuse(text, "is finer than one part in a billion", "round it")
	}
	return value, nil
}

// FormatShare writes parts per billion as a percentage.
func FormatShare(share int64) string { return formatScaled(share, Billion/100) + "%" }

// GCD is the greatest common divisor of two numbers that are not below zero.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func refuse(text, fault, remedy string) error {
	return wording.Wrong(wording.Quote(text)+" "+fault, remedy)
}
