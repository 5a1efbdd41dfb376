package netfile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

const unmeasured time.Duration = -1

// matrix is read in two passes: the first learns the layout and the decimal mark,
// which any row may be the one to show.
type matrix struct {
	Options
	Network
	// labelCell and valueCells say where a row has its label, and its value for
	// each of Labels. No row has more cells than width.
	labelCell, width int
	valueCells       []int
	corner           string
	// aligned says that spaces set the cells apart, so that an empty one does not show.
	aligned bool
	// unit is that of a cell which names none, and ways is 2 for round trips.
	unit  time.Duration
	ways  int64
	index input.Labels
	// oneWay is nil for a label whose row has yet to come.
	oneWay    [][]time.Duration
	summaries []string
	// rowLabels has those of all rows, folded.
	rowLabels map[string]bool
	lone      []lone
	// numbered says that some label is like p7.
	numbered bool
}

func readMatrix(data []byte, aligned bool, options Options) (*Network, *wording.Mistake) {
	m := &matrix{Options: options, Network: Network{Kind: Matrix}, unit: time.Millisecond, ways: 2, aligned: aligned}
	rateHeader := headerRating(data)
	for _, pass := range []func(*table.Reader) *wording.Mistake{m.learnLayout, m.readRows} {
		rows, mistake := table.New(bytes.NewReader(data), rateHeader)
		if mistake == nil {
			mistake = pass(rows)
		}
		if mistake != nil {
			return nil, mistake
		}
	}
	if m.summaries != nil {
		m.Notes = append(m.Notes, "rows and columns that sum up the others, which are left out: "+wording.List(m.summaries))
	}
	m.join()
	return &m.Network, nil
}

func (m *matrix) readRows(rows *table.Reader) *wording.Mistake {
	for {
		cells, mistake := rows.Next()
		if mistake != nil {
			return mistake
		}
		if cells == nil {
			break
		}
		if cell, mistake := m.readRow(cells, rows); mistake != nil {
			return mistake.At(rows.Place(cell))
		}
	}
	m.Notes = append(m.Notes, rows.Notes()...)
	return m.dropLone(rows.HeaderLine)
}

// readRow reads a label and its values. With a mistake, it returns the cell at fault.
func (m *matrix) readRow(cells []string, rows *table.Reader) (cell int, mistake *wording.Mistake) {
	label := cells[min(m.labelCell, len(cells)-1)]
	values := make([]string, 0, len(m.valueCells))
	for _, cell := range m.valueCells {
		if cell < len(cells) {
			values = append(values, cells[cell])
		}
	}
	own := m.columnOf(label)
	switch {
	case m.leavesOut(label):
		m.SkippedRows++
		return 0, nil
	case own < 0 && !slices.ContainsFunc(values, func(cell string) bool { return strings.ContainsAny(cell, "0123456789") }):
		m.SkippedRows++ // a footnote
		return 0, nil
	case own < 0 && strings.Trim(label, "0123456789.,") == "" && !startsWithDigit(m.Labels[0]):
		return m.labelCell, wording.Wrong("the row has no label", matrixRemedy)
	case own < 0 && m.Replicas == nil:
		return m.labelCell, m.loneRow(label)
	case own < 0:
		m.lone = append(m.lone, lone{label, m.loneRow(label).At(rows.Place(m.labelCell))})
		m.SkippedRows++
		return 0, nil
	case m.oneWay[own] != nil:
		return m.labelCell, wording.Wrong("there are two rows for "+wording.Quote(m.Labels[own]), "keep one of them, or "+listRemedy)
	}
	if mistake := table.Overhang(cells, m.width); mistake != nil {
		return m.width, mistake
	}
	if isTriangular := len(values) == own || len(values) == own+1; len(values) < len(m.Labels) && (m.aligned || !isTriangular) {
		return len(cells), wording.Wrong(fmt.Sprintf("the row has %d values for %d columns", len(values), len(m.Labels)),
			"give each column a cell, with - where there is no value")
	}
	m.oneWay[own] = slices.Repeat([]time.Duration{unmeasured}, len(m.Labels))
	for column, value := range values {
		if column == own || quantity.IsGap(value) {
			continue
		}
		if m.oneWay[own][column], mistake = m.parseLatency(value, m.unit, m.Mark, m.ways); mistake != nil {
			return m.valueCells[column], mistake
		}
	}
	return 0, nil
}

// summaryLabel is how spreadsheets name a row or a column that is worked out from the others.
var summaryLabel = regexp.MustCompile(`(?i)^((row|column|overall|grand|rtt|latency|ping)[ _])?` +
	`(averages?|avg|mean|median|min(imum)?|max(imum)?|totals?|sum|(std?|standard)\.?[ _]?dev(iation)?|std|variance|` +
	`p(25|50|75|9[059]|99\.?9+)|[\d.]+(th|st)?[ _]?percentile|mittelwert|durchschnitt|moyenne|promedio|平均)` +
	`\.?([ _](rtt|latency|ping))?([ _]ms| \(\pL+\))?:?$`)

// numberedLabel is a name such as p7, in whose company p50 is no percentile.
var numberedLabel = regexp.MustCompile(`(?i)^p\d+$`)

// leavesOut reports, and records, a label such as Average that the scenario does not name as a replica.
func (m *matrix) leavesOut(label string) bool {
	if !summaryLabel.MatchString(label) || m.numbered && numberedLabel.MatchString(label) ||
		slices.ContainsFunc(m.Replicas, func(name string) bool { return strings.EqualFold(name, label) }) {
		return false
	}
	if !slices.Contains(m.summaries, label) {
		m.summaries = append(m.summaries, label)
	}
	return true
}

// direction finds the first word of a corner such as "To \ From", which names the rows.
var direction = regexp.MustCompile(`(?i)(?:^|\PL)(?:(to|dst|dest|destinations?|targets?)|from|src|sources?|origins?)(?:\PL|$)`)

func (m *matrix) join() {
	word := direction.FindStringSubmatch(m.corner)
	rowsAreDestinations := word != nil && word[1] != ""
	if rowsAreDestinations {
		m.Notes = append(m.Notes, "rows are destinations, as the corner says "+wording.Quote(m.corner))
	}
	var mirrored, unlinked, instant int
	for a := range m.Labels {
		for b := a + 1; b < len(m.Labels); b++ {
			there, back := m.oneWay[a][b], m.oneWay[b][a]
			switch {
			case there == unmeasured && back == unmeasured:
				unlinked++
				continue
			case there == unmeasured || back == unmeasured:
				mirrored++
				there, back = max(there, back), max(there, back)
			case rowsAreDestinations:
				there, back = back, there
			}
			if min(there, back) == 0 {
				instant++
			}
			m.Links = append(m.Links, Link{a, b, there, back})
		}
	}
	m.noteCount(mirrored, "pairs with one direction empty, which takes the other's value")
	m.noteCount(unlinked, "pairs with both directions empty, and so no link")
	m.noteCount(instant, "links with a round trip of 0, which is no delay (an empty cell is no link)")
}
