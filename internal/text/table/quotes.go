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

func showAllQuotes(cells []string) {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, bareQuote, `"`)
	}
}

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
	// hasQuotes says that the row so far has any.
	hasQuotes bool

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
		h.hasQuotes = h.inQuotes
		h.rowBytes += len(line)
		if h.rowBytes > MaxRowBytes {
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
	h.hasQuotes = true
	rest := line
	if h.inQuotes {
		closing := closingQuote(rest)
		h.inQuotes = closing < 0
		if h.inQuotes {
			return
		}
		_, rest, _ = bytes.Cut(rest[closing:], []byte{h.delimiter})
	}
	mayLackQuoting := h.delimiter == '\t' && len(rest) == len(line) && bytes.Count(line, tab) < h.width
	for column := 0; len(rest) > 0; column++ {
		cell, kind := h.firstCell(rest)
		if kind != plain && mayLackQuoting && h.quoteIsText(rest, column) {
			cell, _, _ = bytes.Cut(rest, tab)
			kind = plain
		}
		switch kind {
		case unclosed:
			h.inQuotes = true
			return
		case quoted: // encoding/csv allows no space after the closing quote
			cell := bytes.TrimRight(cell, "\r\n")
			cell[bytes.LastIndexByte(cell, '"')] = ' '
			cell[len(cell)-1] = '"'
		case plain:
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
		at += next
		if at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

// quoteIsText decides on the quote that opens text, the rest of a line of cells between tabs.
// Such files are often written with no quoting, and their cells seldom hold a tab. So it is text if nothing
// closes it, or if the cell would take in a tab of its own line, or enough tabs below to reach its column.
func (h *quoteHider) quoteIsText(text []byte, column int) bool {
	own := text[1:]
	if closing := closingQuote(own); closing >= 0 {
		return bytes.Contains(own[:closing], tab)
	}
	below, closed := h.restOfCell()
	tabsBelow := bytes.Count(below, tab)
	return !closed || tabsBelow >= column && (tabsBelow > 0 || bytes.Contains(own, tab))
}

var tab = []byte("\t")

// restOfCell looks ahead for the quote that ends an open cell, and returns the text before it.
func (h *quoteHider) restOfCell() (text []byte, closed bool) {
	for size := 256; ; size *= 2 {
		below, err := h.text.Peek(size) // the next read meets any error again
		if closing := closingQuote(below); closing >= 0 {
			if after := bytes.TrimLeft(below[closing+1:], " \r"); len(after) > 0 || err != nil {
				return below[:closing], len(after) == 0 || after[0] == h.delimiter || after[0] == '\n'
			}
		}
		if err != nil {
			return nil, false
		}
	}
}
