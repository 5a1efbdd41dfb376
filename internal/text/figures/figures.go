// Package figures prints numbers for people. It is apart from package wording,
// which the protocol imports, because it brings the tables of x/text.
package figures

import (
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
