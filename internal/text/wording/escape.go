package wording

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Escaped spells each [Unprintable] character as its bytes, such as \x1b, so that a file's
// name can still be told from others. Line breaks and tabs stay: text may be a whole message.
func Escaped(text string) string {
	var escaped strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if Unprintable(r) && r != '\n' && r != '\t' {
			for _, b := range []byte(text[:size]) {
				fmt.Fprintf(&escaped, `\x%02x`, b)
			}
		} else {
			escaped.WriteString(text[:size])
		}
		text = text[size:]
	}
	return escaped.String()
}
