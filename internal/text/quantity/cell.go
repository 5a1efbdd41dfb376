package quantity

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Mark is what a table puts before a fraction.
type Mark uint8

// The marks.
const (
	// UnknownMark lets each cell show its mark, and refuses one that does not.
	UnknownMark Mark = iota
	Point
	Comma
	// LikelyPoint is like UnknownMark, but reads 1.234 as a fraction. It suits
	// files that are separated by commas.
	LikelyPoint
)

// MarkOf returns the decimal mark that a number proves, as 12,5 and 1,234,567 do.
func MarkOf(text string) Mark {
	last := strings.LastIndexAny(text, ".,")
	if last < 0 || mayGroupThousands(text) {
		return UnknownMark
	}
	if repeated := strings.IndexByte(text, text[last]) < last; repeated == (text[last] == ',') {
		return Point
	}
	return Comma
}

// ParseCell reads a number as a spreadsheet saves it: with either decimal mark,
// with thousands grouped, and negative if in parentheses or before a minus.
func ParseCell(text string, mark Mark) (Decimal, error) {
	number, negative := cutAccountingSign(text)
	if mark == UnknownMark || mark == LikelyPoint {
		if mayGroupThousands(number) && (mark == UnknownMark || strings.Contains(number, ",")) {
			return Decimal{}, refuse(text, "may hold thousands or a fraction",
				"say what comes before a fraction, with decimal: point or decimal: comma")
		}
		mark = MarkOf(number)
	}
	separator := "."
	if mark == Comma {
		separator = ","
	}
	whole, fraction, hasFraction := strings.Cut(number, separator)
	plain, ok := ungroup(whole)
	if hasFraction {
		plain += "." + fraction
	}
	d, isNumber := ParseDecimal(plain)
	if !ok || !isNumber || strings.IndexAny(plain, "+-−") == 0 {
		return d, refuse(text, "is not a number", "write it like 12 or 12"+separator+"5")
	}
	d.negative = negative
	return d, nil
}

func cutAccountingSign(text string) (rest string, negative bool) {
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		return text[1 : len(text)-1], true
	}
	if rest, ok := strings.CutSuffix(text, "-"); ok {
		return rest, true
	}
	return cutSign(text)
}

// ungroup removes the marks between thousands, if they are all between thousands.
func ungroup(whole string) (digits string, ok bool) {
	at := strings.IndexAny(whole, ".,' ’\u00a0\u202f\u2009")
	if at < 0 {
		return whole, true
	}
	mark, _ := utf8.DecodeRuneInString(whole[at:])
	groups := strings.Split(whole, string(mark))
	for _, group := range groups[1:] {
		if len(group) != 3 || !allDigits(group) {
			return "", false
		}
	}
	return strings.Join(groups, ""), 1 <= at && at <= 3 && whole[0] != '0'
}

// gaps is how exports spell a cell with no value.
var gaps = []string{"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", `\n`}

// IsGap reports a cell with no value.
func IsGap(cell string) bool {
	return cell == "" || len(cell) <= 4 && !isDigit(cell[0]) && slices.ContainsFunc(gaps, func(gap string) bool {
		return len(gap) == len(cell) && strings.EqualFold(gap, cell)
	})
}
