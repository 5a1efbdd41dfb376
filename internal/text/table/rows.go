package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// CheckWidth refuses the last row if it overhangs the header, or has fewer cells than are needed.
func (t *Reader) CheckWidth(cells []string, needed int) *wording.Mistake {
	if mistake := Overhang(cells, len(t.Header)); mistake != nil {
		return mistake.At(t.Place(len(t.Header)))
	}
	if len(cells) < needed {
		return wording.Wrong("the row "+wording.Quote(cells[0])+" ends before the column "+wording.Quote(t.Header[needed-1]),
			"complete the row, or remove it").At(t.Place(len(cells)))
	}
	return nil
}

// InCell places a mistake at a cell of the last row.
func (t *Reader) InCell(column int, m *wording.Mistake) *wording.Mistake {
	m.Cause = "in the column " + wording.Quote(t.Header[column]) + ", " + m.Cause
	return m.At(t.Place(column))
}

// BlankUnder is what notes call the rows with no value in a column.
func (t *Reader) BlankUnder(column int) string {
	return "rows with nothing under " + wording.Quote(t.Header[column])
}

// Overhang refuses a row with a filled cell beyond width, since its cells may have shifted.
func Overhang(cells []string, width int) *wording.Mistake {
	for _, cell := range cells[min(width, len(cells)):] {
		if cell != "" {
			return wording.Wrong(fmt.Sprintf("the row has %d cells, and the header %d", len(cells), width),
				"put quotes around any cell that holds the delimiter")
		}
	}
	return nil
}

// What notes call the rows that are skipped.
const (
	NoData   = "rows that are a total, a line of text or the header again, which are skipped"
	NoAmount = "rows with no amount, which are skipped"
)

// IsTotal reports the label of a row of sums.
func IsTotal(cell string) bool { return totalLabel.MatchString(cell) }

// totalLabel is how spreadsheets and reports name a row of sums.
var totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|suma|итого|合計|合计|总计|총계|합계):?$`)

// IsNoData reports what exports put among their rows: the header again, a row of
// totals, or a line of text such as "(12 rows)". A damaged row is none of these.
func (t *Reader) IsNoData(cells []string, timeColumn int) bool {
	if _, isJSON := t.rows.(*jsonLines); isJSON {
		return false
	}
	filled := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
	timeText := ""
	if timeColumn < len(cells) {
		timeText = strings.Trim(cells[timeColumn], "\ufeff\"") // files that were joined keep their byte-order marks
	}
	switch {
	case input.FoldHeader(timeText) == input.FoldHeader(t.Header[timeColumn]):
		return true
	case len(filled) == 1:
		return len(t.Header) > 1 && !strings.ContainsAny(filled[0][:1], "0123456789") && !strings.ContainsAny(filled[0], ";\t|")
	}
	return !strings.ContainsAny(timeText, "0123456789") && slices.ContainsFunc(filled, IsTotal)
}
