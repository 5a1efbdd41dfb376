// Package input holds what every reader of users' files shares: opening a file
// as text, comparing names loosely, and saying what is wrong.
package input

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// From gives any error as a Mistake.
func From(err error) *wording.Mistake {
	if mistake, ok := errors.AsType[*wording.Mistake](err); ok || err == nil {
		return mistake
	}
	return wording.Wrong(err.Error(), "correct it")
}

// Garbled refuses text that came from a file in some other encoding.
func Garbled(text string) *wording.Mistake {
	if strings.ContainsFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 }) {
		return wording.Wrong(wording.Quote(text)+" is not UTF-8 text", "save the file as UTF-8, or name its encoding, as in encoding: windows-1252")
	}
	return nil
}
