// Package table reads delimited text as spreadsheets and exports save it, and JSON lines.
package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/escrowsim/escrowsim/internal/text/charset"
	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// MaxRowBytes is how long a row may be.
const MaxRowBytes = 1 << 20

// Reader yields the rows below a table's header.
type Reader struct {
	// Header holds the header's cells, trimmed, and HeaderLine is its line.
	Header     []string
	HeaderLine int
	// Title is the text above the header.
	Title string
	// Foreign, if set, is what the file looks like other than a table. It explains a table that makes no sense.
	Foreign *wording.Mistake

	rows rows
	// ahead, if set, stands between those and the caller.
	ahead       *ahead
	likelyPoint bool
}

type rows interface {
	next() ([]string, *wording.Mistake)
	place(cell int) (line, column int)
	isUnended() bool
}

func (t *Reader) source() rows {
	if t.ahead != nil {
		return t.ahead
	}
	return t.rows
}

// Source is a file that holds a table.
type Source struct {
	// File is its name in messages.
	File     string
	Encoding input.Encoding
	MaxBytes int64
}

// Scan opens the table at path, whose header should have the wanted columns, for read.
func (s Source) Scan(path string, wanted []string, read func(*Reader)) *wording.Mistake {
	file, mistake := input.Open(path, s.MaxBytes)
	if mistake != nil {
		return mistake
	}
	defer func() { _ = file.Close() }()
	return s.ScanOpen(file, wanted, read)
}

// ScanOpen is [Source.Scan] for a file that is open.
func (s Source) ScanOpen(file io.Reader, wanted []string, read func(*Reader)) *wording.Mistake {
	t, mistake := New(s.Encoding.Decode(file), naming(wanted))
	switch {
	case mistake != nil:
		return mistake
	case t.Foreign != nil && !slices.ContainsFunc(wanted, t.Has):
		return t.Foreign
	}
	read(t)
	return nil
}

// New finds the header and the delimiter: of the first rows, split in every way,
// the first one that score rates highest. The header of JSON lines is their keys.
func New(file io.Reader, score func(cells []string) int) (*Reader, *wording.Mistake) {
	text := bufio.NewReaderSize(charset.Text(file), MaxRowBytes)
	head, err := text.Peek(MaxRowBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, input.Unreadable(err)
	}
	if above, _, found := bytes.Cut(head, []byte{0}); found {
		return nil, wording.Wrong("a NUL byte stands here, as in a binary file or in UTF-16 with no byte-order mark",
			"save the table as CSV in UTF-8, or add encoding: utf-16le").At(1+bytes.Count(above, []byte("\n")), 0)
	}
	if bytes.IndexByte(head, '\n') < 0 {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
		text = bufio.NewReaderSize(bareReturns{text}, MaxRowBytes)
	}
	t := &Reader{Foreign: foreign(head)}
	if jsonLineStart.Match(head[:min(len(head), sampleBytes)]) {
		return t, t.startJSON(text, head)
	}
	if mistake := t.startDelimited(text, head, score); mistake != nil {
		return nil, cmp.Or(t.Foreign, mistake)
	}
	return t, nil
}

// Next returns the trimmed cells of the next row that is not blank, or nil at the
// end. The next call reuses the slice. After a mistake, there is no reading on.
func (t *Reader) Next() ([]string, *wording.Mistake) { return t.source().next() }

// Place returns where a cell of the last row starts, or its last cell if it is shorter.
func (t *Reader) Place(cell int) (line, column int) { return t.source().place(cell) }

// IsUnended reports that the last row, or the one that was refused, ends the file with no line break, and so may be cut short.
func (t *Reader) IsUnended() bool { return t.source().isUnended() }

// Line is where the last row starts.
func (t *Reader) Line() int {
	line, _ := t.Place(0)
	return line
}

// Mark returns the decimal mark that was given, or else what the delimiter suggests.
func (t *Reader) Mark(given quantity.Mark) quantity.Mark {
	if given == quantity.UnknownMark && t.likelyPoint {
		return quantity.LikelyPoint
	}
	return given
}

// Notes tells of the rows so far whose quotes could be read in another way.
func (t *Reader) Notes() []string {
	if d, ok := t.rows.(*delimited); ok {
		return d.doubts.notes()
	}
	return nil
}

func longRow(remedy string) *wording.Mistake {
	return wording.Wrong(fmt.Sprintf("the row is longer than the limit of %d MiB", MaxRowBytes>>20), remedy)
}

// Tally counts rows that have something in common.
type Tally struct{ Rows, firstLine int }

// Add counts the row on a line.
func (t *Tally) Add(line int) {
	t.Rows++
	if t.Rows == 1 {
		t.firstLine = line
	}
}

// Note returns one note on the rows, or none if there are none.
func (t Tally) Note(what string) []string {
	if t.Rows == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s: %d, the first on line %d", what, t.Rows, t.firstLine)}
}

// Advise is like Note, with advice at its end.
func (t Tally) Advise(what, advice string) []string {
	notes := t.Note(what)
	if notes != nil {
		notes[0] += advice
	}
	return notes
}
