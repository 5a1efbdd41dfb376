// Package charset turns the bytes of users' files into text.
package charset

import (
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes UTF-8, or what a byte-order mark announces. Bytes that do not decode become U+FFFD.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(validAsItIs{unicode.UTF8.NewDecoder()}))
}

// validAsItIs spares valid text a decoder that takes it byte by byte.
type validAsItIs struct{ transform.Transformer }

func (v validAsItIs) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	return v.Transformer.Transform(dst, src, atEOF)
}
