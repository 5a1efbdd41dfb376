// Package wording puts users' text into messages: quoted, listed, or with the name
// that was probably meant.
package wording

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Quote makes a user's text safe and short enough for a message.
func Quote(text string) string { return strconv.Quote(Shorten(text, 60)) }

// Shorten cuts text to at most limit characters and an ellipsis.
func Shorten(text string, limit int) string {
	for offset := range text {
		limit--
		if limit < 0 {
			return text[:offset] + "…"
		}
	}
	return text
}

// Unprintable reports a character that would break a line, drive a terminal or
// reverse the text after it, and the mark that stands for bytes that are not text.
func Unprintable(r rune) bool {
	return unicode.IsControl(r) || r == utf8.RuneError || '\u2028' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// Printable puts a space in place of each [Unprintable] character.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if Unprintable(r) {
			return ' '
		}
		return r
	}, text)
}
