package table

import (
	"slices"
	"strings"
)

// doubts counts the rows whose quotes could be read in another way.
type doubts struct{ spanning, short, asText Tally }

// countDoubts takes the cells, not yet trimmed, of the row that starts on a line.
func (d *delimited) countDoubts(cells []string, line int) {
	width := d.quotes.width
	delimiter := string(d.Comma)
	mayHoldRows := func(cell string) bool {
		return strings.Contains(cell, "\n") && (width == 1 || strings.Contains(cell, delimiter))
	}
	switch {
	case d.lastLine > line && slices.ContainsFunc(cells, mayHoldRows):
		d.doubts.spanning.Add(line)
	case len(cells) < width && len(cells)+strings.Count(strings.Join(cells, ""), delimiter) == width:
		d.doubts.short.Add(line)
	}
	if slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(cell, bareQuote) }) {
		d.doubts.asText.Add(line)
	}
}

func (d doubts) notes() []string {
	return slices.Concat(
		d.spanning.Note("rows with a cell in quotes that takes in the lines below, delimiters and all"),
		d.short.Note("rows that are short by just the delimiters that stand in quotes"),
		d.asText.Note("rows with a cell whose opening quote is read as plain text"))
}
