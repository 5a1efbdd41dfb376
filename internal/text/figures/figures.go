// Package figures prints numbers for people. It is apart from package wording,
// which the protocol imports, because it brings the tables of x/text.
package figures

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Grouped prints numbers with their thousands set apart.
var Grouped = message.NewPrinter(language.English)

// Count returns a number with its noun, in the plural unless it is 1.
func Count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Grouped.Sprintf("%d %s", n, noun)
}

// Percent spells a share, and never rounds some to none, or most to all.
func Percent(share float64) string {
	switch percent := 100 * share; {
	case share < 0:
		return strings.Replace("-"+Percent(-share), "-<", ">-", 1)
	case share == 0 || share == 1:
		return fmt.Sprintf("%.0f%%", percent)
	case percent < 0.01:
		return "<0.01%"
	case percent < 1:
		return fmt.Sprintf("%.2f%%", percent)
	case percent > 99.9 && share < 1:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.1f%%", percent)
	}
}

// Share spells a part of a whole as a [Percent]. A part of nothing is 0%.
func Share(part, whole int64) string {
	if whole == 0 {
		return Percent(0)
	}
	return Percent(float64(part) / float64(whole))
}

// Brief keeps three digits of a number below 100, and all the whole ones of a larger.
func Brief(value float64) string {
	if value >= 100 {
		return Grouped.Sprintf("%.0f", value)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
