package table

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// columnsNamed returns the columns with that header or, if none, with one that folds to it.
func columnsNamed(header []string, name string) (columns []int) {
	for _, fold := range []func(string) string{strings.TrimSpace, input.Fold, input.FoldHeader} {
		folded := fold(name)
		for i, cell := range header {
			if fold(cell) == folded {
				columns = append(columns, i)
			}
		}
		if columns != nil {
			break
		}
	}
	return columns
}

// naming is a score for [New]. It rates a row by the wanted columns that it names, and
// then by its width, so that a message about a misspelled column offers the true header.
func naming(wanted []string) func(cells []string) int {
	return func(cells []string) (rating int) {
		for _, name := range wanted {
			if len(columnsNamed(cells, name)) > 0 {
				rating += MaxRowBytes
			}
		}
		return rating + len(cells)
	}
}

// Headers returns the texts of the names that are given.
func Headers(names ...*yamltree.Node) (headers []string) {
	for _, name := range names {
		if name != nil {
			headers = append(headers, name.Text)
		}
	}
	return headers
}

// Ask has the rows fill a column that was not found by [Reader.Column].
func (t *Reader) Ask(column int) {
	if j, ok := t.rows.(*jsonLines); ok {
		j.ask(column)
	}
}

// Has reports whether any column has a name.
func (t *Reader) Has(name string) bool { return columnsNamed(t.Header, name) != nil }

// Await returns a column for a key that the first JSON lines lack, and later ones may have. Other tables give NoColumn.
func (t *Reader) Await(key string) int {
	j, ok := t.rows.(*jsonLines)
	if !ok {
		return NoColumn
	}
	j.keys = append(j.keys, key)
	j.cells = append(j.cells, "")
	t.Header = j.keys
	j.ask(len(j.keys) - 1)
	return len(j.keys) - 1
}

// KeepSpaces leaves those around the strings of JSON lines, for a file that a program wrote.
func (t *Reader) KeepSpaces() {
	if j, ok := t.rows.(*jsonLines); ok {
		j.keepsSpaces = true
	}
}

// Column returns the one column with a name. file is the table's name in messages.
func (t *Reader) Column(name, file string) (int, *wording.Mistake) {
	header := fmt.Sprintf("the header on line %d of %s", t.HeaderLine, file)
	switch columns := columnsNamed(t.Header, name); len(columns) {
	case 1:
		t.Ask(columns[0])
		return columns[0], nil
	case 0:
		remedy := wording.Suggest(name, t.Header)
		if garbled := input.Garbled(strings.Join(t.Header, "")); garbled != nil {
			remedy = garbled.Remedy + ", or " + remedy
		}
		if j, ok := t.rows.(*jsonLines); ok {
			return 0, j.missing(name, file, remedy)
		}
		return 0, wording.Wrong(header+" has no column "+wording.Quote(name), remedy)
	default:
		return 0, wording.Wrong(fmt.Sprintf("%s has %d columns %s", header, len(columns), wording.Quote(name)), "rename all but one")
	}
}
