// Package table reads delimited text as spreadsheets and exports save it.
package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
)

const (
	// MaxRowBytes is how long a row may be.
	MaxRowBytes = 1 << 20
	// headRows is how far down the header may stand.
	headRows   = 100
	delimiters = ",;\t|"
)

// Reader yields the rows below a table's header.
type Reader struct {
	// Header holds the header's cells, trimmed, and HeaderLine is its line.
	Header     []string
	HeaderLine int
	// Title is the text above the header.
	Title string

	rows       *csv.Reader
	source     *rowLimiter
	cells      int
	lastLine   int
	linesAbove int
}

// New finds the header and the delimiter: of the first rows, split in every way,
// the first one that score rates highest.
func New(file io.Reader, score func(cells []string) int) (*Reader, *input.Mistake) {
	text := bufio.NewReaderSize(input.Text(file), MaxRowBytes)
	head, err := text.Peek(MaxRowBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, input.Unreadable(err)
	}
	if above, _, found := bytes.Cut(head, []byte{0}); found {
		return nil, input.Wrong("a NUL byte stands here, as in a workbook or an archive", "save the table as CSV in UTF-8").At(1+bytes.Count(above, []byte("\n")), 0)
	}
	t := &Reader{source: &rowLimiter{text: text, left: MaxRowBytes, bareReturns: bytes.IndexByte(head, '\n') < 0}}
	head = bytes.Clone(head)
	t.source.mendLineEnds(head)
	delimiter, offset := findHeader(head, score)
	t.Title = string(head[:offset])
	t.linesAbove = bytes.Count(head[:offset], []byte("\n"))
	_, _ = text.Discard(offset) // cannot fail: these bytes are in the buffer
	t.rows = newCSV(t.source, delimiter)
	header, mistake := t.Next()
	if mistake != nil {
		return nil, mistake
	}
	if header == nil {
		return nil, input.Wrong("the table is empty", "give it a header and rows").At(1, 0)
	}
	t.Header = append([]string(nil), header...)
	t.HeaderLine, _ = t.Place(0)
	return t, nil
}

func newCSV(text io.Reader, delimiter rune) *csv.Reader {
	rows := csv.NewReader(&quoteHider{text: text, delimiter: byte(delimiter)})
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = delimiter, -1, true
	rows.TrimLeadingSpace = delimiter != '\t' // it would swallow empty cells
	return rows
}

func findHeader(head []byte, score func([]string) int) (delimiter rune, offset int) {
	delimiter = ','
	best := -1
	for _, candidate := range delimiters {
		rows := newCSV(bytes.NewReader(head), candidate)
		for range headRows {
			start := int(rows.InputOffset())
			cells, err := rows.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil || !trim(cells) {
				continue
			}
			if rating := score(cells); rating > best || rating == best && start < offset {
				best, delimiter, offset = rating, candidate, start
			}
		}
	}
	return delimiter, offset
}

// trim removes stray spaces, and reports whether the row is more than a blank,
// a rule or a code fence.
func trim(cells []string) (filled bool) {
	for i, cell := range cells {
		cells[i] = showQuotes(strings.TrimSpace(cell))
		filled = filled || strings.Trim(cells[i], "-:+=` ") != ""
	}
	return filled
}

// Next returns the trimmed cells of the next row that is not blank, or nil at the
// end. The next call reuses the slice. After a mistake, there is no reading on.
func (t *Reader) Next() ([]string, *input.Mistake) {
	for {
		t.source.left = MaxRowBytes + readAhead
		cells, err := t.rows.Read()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err != nil {
			return nil, t.explain(err)
		}
		t.cells = len(cells)
		if t.lastLine, _ = t.Place(t.cells); trim(cells) {
			return cells, nil
		}
	}
}

func (t *Reader) explain(err error) *input.Mistake {
	syntax, ok := errors.AsType[*csv.ParseError](err)
	switch {
	case t.source.left <= 0:
		return input.Wrong(fmt.Sprintf("the row is longer than the limit of %d MiB", MaxRowBytes>>20),
			"look for a quote that is never closed").At(max(t.lastLine, t.linesAbove)+1, 0)
	case !ok:
		return input.Unreadable(err)
	}
	return input.Wrong("a quoted cell of this row does not end at a quote", `put the cell in quotes, and double each " in it`).At(syntax.StartLine+t.linesAbove, 0)
}

// Place returns where a cell of the last row starts, or its last cell if it is shorter.
func (t *Reader) Place(cell int) (line, column int) {
	line, column = t.rows.FieldPos(min(cell, t.cells-1))
	return line + t.linesAbove, column
}

// Mark returns the decimal mark that was given, or else what the delimiter suggests.
func (t *Reader) Mark(given quantity.Mark) quantity.Mark {
	if given == quantity.UnknownMark && t.rows.Comma == ',' {
		return quantity.LikelyPoint
	}
	return given
}

// Overhang refuses a row with a filled cell beyond width, since its cells may have shifted.
func Overhang(cells []string, width int) *input.Mistake {
	for _, cell := range cells[min(width, len(cells)):] {
		if cell != "" {
			return input.Wrong(fmt.Sprintf("the row has %d cells, and the header %d", len(cells), width),
				"put quotes around any cell that holds the delimiter")
		}
	}
	return nil
}
