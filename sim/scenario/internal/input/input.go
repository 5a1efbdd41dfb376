// Package input holds what every reader of users' files shares: opening a file
// as text, comparing names loosely, and saying what is wrong.
package input

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Mistake is something wrong in a file. Line and Column are 0 where the reader
// does not know them.
type Mistake struct {
	Line, Column  int
	Cause, Remedy string
}

func (m *Mistake) Error() string { return m.Cause + "; " + m.Remedy }

// At places the mistake, and returns it.
func (m *Mistake) At(line, column int) *Mistake {
	m.Line, m.Column = line, column
	return m
}

// Wrong returns a Mistake with no place.
func Wrong(cause, remedy string) *Mistake { return &Mistake{Cause: cause, Remedy: remedy} }

// From gives an error of package quantity, or any other, as a Mistake.
func From(err error) *Mistake {
	if e, ok := errors.AsType[*quantity.Error](err); ok {
		return Wrong(e.Cause, e.Remedy)
	}
	if mistake, ok := errors.AsType[*Mistake](err); ok || err == nil {
		return mistake
	}
	return Wrong(err.Error(), "correct it")
}

// Text decodes UTF-8, or what a byte-order mark announces. Bytes that do not
// decode become U+FFFD, which [Garbled] finds.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Garbled refuses text that came from a file in some other encoding.
func Garbled(text string) *Mistake {
	if strings.ContainsRune(text, utf8.RuneError) || strings.ContainsRune(text, 0) {
		return Wrong(wording.Quote(text)+" is not UTF-8 text", "save the file as UTF-8, or name its encoding, as in encoding: windows-1252")
	}
	return nil
}
