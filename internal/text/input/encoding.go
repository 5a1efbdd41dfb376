package input

import (
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Encoding is how a file's bytes stand for text. The zero value is UTF-8.
type Encoding struct{ named encoding.Encoding }

// ParseEncoding knows the names that web browsers do, such as windows-1252 and shift_jis.
func ParseEncoding(name string) (Encoding, error) {
	named, err := htmlindex.Get(name)
	if err != nil {
		return Encoding{}, wording.Wrong("unknown encoding "+wording.Quote(name), "use a name such as windows-1252, shift_jis or utf-16le")
	}
	return Encoding{named}, nil
}

// Decode yields UTF-8. A byte-order mark overrules the encoding.
func (e Encoding) Decode(r io.Reader) io.Reader {
	if e.named == nil {
		return r
	}
	return transform.NewReader(r, unicode.BOMOverride(e.named.NewDecoder()))
}
