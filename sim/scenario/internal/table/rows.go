package table

import (
	"regexp"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
)

// CheckWidth refuses the last row if it overhangs the header, or has fewer cells than are needed.
func (t *Reader) CheckWidth(cells []string, needed int) *input.Mistake {
	if mistake := Overhang(cells, len(t.Header)); mistake != nil {
		return mistake.At(t.Place(len(t.Header)))
	}
	if len(cells) < needed {
		return input.Wrong("the row "+wording.Quote(cells[0])+" ends before the column "+wording.Quote(t.Header[needed-1]),
			"complete the row, or remove it").At(t.Place(len(cells)))
	}
	return nil
}

// InCell places a mistake at a cell of the last row.
func (t *Reader) InCell(column int, m *input.Mistake) *input.Mistake {
	m.Cause = "in the column " + wording.Quote(t.Header[column]) + ", " + m.Cause
	return m.At(t.Place(column))
}

// totalLabel is how spreadsheets and reports name a row of sums.
var totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|suma|итого|合計|合计|总计|총계|합계):?$`)

// IsNoData reports what exports put among their rows: the header again, a row of
// totals, or a line of text such as "(12 rows)". A damaged row is none of these.
func (t *Reader) IsNoData(cells []string, timeColumn int) bool {
	filled := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
	timeText := ""
	if timeColumn < len(cells) {
		timeText = strings.Trim(cells[timeColumn], "\ufeff\"") // files that were joined keep their byte-order marks
	}
	switch {
	case timeText == t.Header[timeColumn]:
		return true
	case len(filled) == 1:
		return len(t.Header) > 1 && !strings.ContainsAny(filled[0][:1], "0123456789") && !strings.ContainsAny(filled[0], ";\t|")
	}
	return !strings.ContainsAny(timeText, "0123456789") && slices.ContainsFunc(filled, totalLabel.MatchString)
}
