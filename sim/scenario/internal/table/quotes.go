package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

// bareQuote stands for a quote that is text, as in 24" screen. Decoded text never has this byte.
const bareQuote = "\xff"

func showQuotes(cell string) string { return strings.ReplaceAll(cell, bareQuote, `"`) }

var errLongRow = errors.New("the row is too long")

// quoteHider hides such quotes from encoding/csv, which either refuses them or, with
// LazyQuotes, lets one swallow the rows below. It yields one line at a time, and
// stops at a long row, which encoding/csv would hold in memory whatever its length.
type quoteHider struct {
	text      *bufio.Reader
	delimiter byte
	// width is the header's, once that is known.
	width int
	// inQuotes says that a cell goes on in the next line, and rowBytes counts the row so far.
	inQuotes bool
	rowBytes int

	line, unread []byte
}

func (h *quoteHider) Read(p []byte) (int, error) {
	if len(h.unread) == 0 {
		if !h.inQuotes {
			h.rowBytes = 0
		}
		line, err := readLine(h.text)
		if err != nil {
			return 0, err
		}
		if h.rowBytes += len(line); h.rowBytes > MaxRowBytes {
			return 0, errLongRow
		}
		h.line = append(h.line[:0], line...)
		h.hide(h.line)
		h.unread = h.line
	}
	n := copy(p, h.unread)
	h.unread = h.unread[n:]
	return n, nil
}

// readLine returns a line with its end, which is valid until the next read, or else an error.
func readLine(text *bufio.Reader) ([]byte, error) {
	line, err := text.ReadSlice('\n')
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return nil, errLongRow
	case errors.Is(err, io.EOF) && len(line) > 0:
		return line, nil
	}
	return line, err
}

func (h *quoteHider) hide(line []byte) {
	if bytes.IndexByte(line, '"') < 0 {
		return
	}
	rest := line
	if h.inQuotes {
		closing := closingQuote(rest)
		if h.inQuotes = closing < 0; h.inQuotes {
			return
		}
		_, rest, _ = bytes.Cut(rest[closing:], []byte{h.delimiter})
	}
	for continues := len(rest) < len(line); len(rest) > 0; {
		cell, kind := h.firstCell(rest)
		switch {
		case kind == unclosed && (continues || !h.standsAlone(line)):
			h.inQuotes = true
			return
		case kind == quoted: // encoding/csv allows no space after the closing quote
			cell := bytes.TrimRight(cell, "\r\n")
			cell[bytes.LastIndexByte(cell, '"')] = ' '
			cell[len(cell)-1] = '"'
		default:
			for i := range cell {
				if cell[i] == '"' {
					cell[i] = bareQuote[0]
				}
			}
		}
		rest = rest[min(len(cell)+1, len(rest)):]
	}
}

type cellKind uint8

const (
	plain cellKind = iota
	quoted
	// unclosed starts with a quote that its line does not close.
	unclosed
)

// firstCell returns the text up to the delimiter that ends a cell. A cell whose
// closing quote has more text after it, as in "Big" pan, is plain.
func (h *quoteHider) firstCell(text []byte) (cell []byte, kind cellKind) {
	cell, _, _ = bytes.Cut(text, []byte{h.delimiter})
	opening := len(cell) - len(bytes.TrimLeft(cell, " \t"))
	if opening == len(cell) || cell[opening] != '"' || opening > 0 && h.delimiter == '\t' {
		return cell, plain
	}
	closing := closingQuote(text[opening+1:])
	if closing < 0 {
		return cell, unclosed
	}
	end := opening + 1 + closing + 1
	if after, _, _ := bytes.Cut(text[end:], []byte{h.delimiter}); len(bytes.Trim(after, " \t\r\n")) == 0 {
		return text[:end+len(after)], quoted
	}
	return cell, plain
}

// closingQuote returns the index of the first quote that is not doubled, or -1.
func closingQuote(text []byte) int {
	for at := 0; ; at += 2 {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			return -1
		}
		if at += next; at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

// standsAlone reports that a line with an unclosed quote is a whole row, and that the
// next line is another: it is as wide, and has digits in most of the same columns.
func (h *quoteHider) standsAlone(line []byte) bool {
	own := h.digits(line)
	if len(own) != h.width || !bytes.HasSuffix(line, []byte("\n")) {
		return false
	}
	const farEnough = 1 << 14
	below, _ := h.text.Peek(farEnough) // the next read meets any error again
	next, _, _ := bytes.Cut(bytes.TrimLeft(below, "\r\n"), []byte("\n"))
	if len(next) == 0 {
		return true
	}
	other, shared, all := h.digits(next), 0, 0
	for i := range min(len(own), len(other)) {
		if own[i] {
			all++
		}
		if own[i] && other[i] {
			shared++
		}
	}
	return len(other) == h.width && shared > 0 && 2*shared >= all
}

// digits says of each cell of a line whether it has a digit.
func (h *quoteHider) digits(line []byte) (has []bool) {
	for {
		cell, _ := h.firstCell(line)
		if has = append(has, bytes.ContainsAny(cell, "0123456789")); len(cell) == len(line) {
			return has
		}
		line = line[len(cell)+1:]
	}
}
