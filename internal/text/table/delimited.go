package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

const (
	// headRows is how far down the header may stand.
	headRows   = 100
	delimiters = ",;\t|"
)

// delimited is the rows of CSV and its like.
type delimited struct {
	*csv.Reader
	quotes            *quoteHider
	cells, linesAbove int
	// lastLine is where the last row ended.
	lastLine int
	doubts   doubts
}

func newDelimited(text *bufio.Reader, delimiter rune) *delimited {
	d := &delimited{quotes: &quoteHider{text: text, delimiter: byte(delimiter)}}
	d.Reader = csv.NewReader(d.quotes)
	d.Comma = delimiter
	d.FieldsPerRecord = -1
	d.ReuseRecord = true
	d.TrimLeadingSpace = delimiter != '\t' // it would swallow empty cells
	return d
}

// startDelimited reads up to the header. head is the start of text.
func (t *Reader) startDelimited(text *bufio.Reader, head []byte, score func([]string) int) *wording.Mistake {
	delimiter, offset := findHeader(head, score)
	t.Title = string(head[:offset])
	_, _ = text.Discard(offset) // cannot fail: these bytes are in the buffer
	d := newDelimited(text, delimiter)
	d.linesAbove = strings.Count(t.Title, "\n")
	t.rows = d
	t.likelyPoint = delimiter == ','
	header, mistake := t.Next()
	if mistake != nil {
		return mistake
	}
	if header == nil {
		return wording.Wrong("the table is empty", "give it a header and rows").At(1, 0)
	}
	t.Header = slices.Clone(header)
	d.quotes.width = len(header)
	d.doubts = doubts{}
	t.HeaderLine, _ = t.Place(0)
	return nil
}

func findHeader(head []byte, score func([]string) int) (delimiter rune, offset int) {
	delimiter = ','
	best := -1
	for _, candidate := range delimiters {
		rows := newDelimited(bufio.NewReaderSize(bytes.NewReader(head), len(head)+1), candidate)
		for range headRows {
			start := int(rows.InputOffset())
			cells, err := rows.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			showAllQuotes(cells)
			if err != nil || !trim(cells) {
				continue
			}
			if rating := score(cells); rating > best || rating == best && start < offset {
				best = rating
				delimiter = candidate
				offset = start
			}
		}
	}
	return delimiter, offset
}

// trim removes stray spaces, and reports whether the row is more than a blank,
// a rule or a code fence.
func trim(cells []string) (filled bool) {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
		filled = filled || strings.Trim(cells[i], "-:+=` ") != ""
	}
	return filled
}

func (d *delimited) next() ([]string, *wording.Mistake) {
	for {
		cells, err := d.Read()
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err != nil {
			return nil, d.explain(err)
		}
		d.cells = len(cells)
		first, _ := d.place(0)
		d.lastLine, _ = d.place(d.cells)
		if d.quotes.hasQuotes {
			d.lastLine += strings.Count(cells[d.cells-1], "\n")
			d.countDoubts(cells, first)
			showAllQuotes(cells)
		}
		if trim(cells) {
			return cells, nil
		}
	}
}

func (d *delimited) explain(err error) *wording.Mistake {
	if errors.Is(err, errLongRow) {
		return longRow("look for a quote that is never closed").At(max(d.lastLine, d.linesAbove)+1, 0)
	}
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		return wording.Wrong("a quoted cell of this row does not end at a quote", `put the cell in quotes, and double each " in it`).At(syntax.StartLine+d.linesAbove, 0)
	}
	return input.Unreadable(err)
}

func (d *delimited) place(cell int) (line, column int) {
	line, column = d.FieldPos(min(cell, d.cells-1))
	return line + d.linesAbove, column
}

func (d *delimited) isUnended() bool { return !bytes.HasSuffix(d.quotes.line, []byte("\n")) }

// bareReturns mends lines that end in \r alone, which encoding/csv does not know.
type bareReturns struct{ text io.Reader }

func (b bareReturns) Read(p []byte) (int, error) {
	n, err := b.text.Read(p)
	for i := range n {
		if p[i] == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
