package netfile

import (
	"bufio"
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

const (
	listRemedy   = "give a list of links the header from,to,rtt, or name those columns in network.columns"
	matrixRemedy = "give a square table, with the same labels above the columns and before the rows, or " + listRemedy
)

// headerRating rates the labels of rows above other words, which a title has too;
// words above numbers; and all above what a wrong delimiter yields.
func headerRating(data []byte) func(cells []string) int {
	const enoughRows = 200
	rowLabels := map[string]bool{}
	lines := bufio.NewScanner(bytes.NewReader(data))
	for i := 0; i < enoughRows && lines.Scan(); i++ {
		line := strings.TrimLeft(lines.Text(), ",;\t| \"")
		if end := strings.IndexAny(line, ",;\t|\""); end > 0 && !quantity.IsGap(line[:end]) {
			rowLabels[input.Fold(line[:end])] = true
		}
	}
	return func(cells []string) (rating int) {
		known := 0
		for i, cell := range cells {
			if !startsWithDigit(cell) && rowLabels[input.Fold(cell)] {
				known++
			}
			switch {
			case i == 0 || cell == "" || strings.ContainsAny(cell, ";\t"):
			case quantity.IsGap(cell) || startsWithDigit(cell):
				rating++
			default:
				rating += 2
			}
		}
		return rating + 10*max(known-1, 0) // any row has its own label
	}
}

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }

// side is the first or the last filled cell of every row, one of which holds the labels.
type side struct {
	cell int
	// texts holds the cells, folded.
	texts map[string]bool
}

// matches counts the cells of the header that stand on this side too.
func (s side) matches(header []string) (count int) {
	for _, label := range header {
		if s.texts[input.Fold(label)] {
			count++
		}
	}
	return count
}

// survey is what a pass over the rows shows of a matrix's layout.
type survey struct {
	left, right side
	// marks says which decimal marks some cell proves.
	marks [quantity.Comma + 1]bool
	// numeric and worded say which columns hold a number, and which other text.
	numeric, worded []bool
}

func (s *survey) add(cells []string) {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	last := 0
	for i, cell := range cells {
		if cell == "" {
			continue
		}
		last = i
		if i < len(s.numeric) {
			s.numeric[i] = s.numeric[i] || startsWithDigit(cell)
			s.worded[i] = s.worded[i] || !startsWithDigit(cell) && !quantity.IsGap(cell)
		}
		if number, _ := cutUnit(cell); i > first && strings.Trim(number, "0123456789.,") == "" {
			s.marks[quantity.MarkOf(number)] = true
		}
	}
	if len(cells) > 1 {
		s.left.cell = min(s.left.cell, first)
		s.right.cell = max(s.right.cell, last)
	}
	s.left.texts[input.Fold(cells[first])], s.right.texts[input.Fold(cells[last])] = true, true
}

func (m *matrix) learnLayout(rows *table.Reader) *wording.Mistake {
	width := len(rows.Header) + 1 // the header may lack its corner
	s := survey{
		left: side{len(rows.Header), map[string]bool{}}, right: side{0, map[string]bool{}},
		numeric: make([]bool, width), worded: make([]bool, width),
	}
	for count := 0; ; count++ {
		cells, mistake := rows.Next()
		if mistake != nil {
			return mistake
		}
		if cells == nil {
			break
		}
		if count > 2*m.MaxColumns { // footnotes count too
			return tooWide("rows", m.MaxColumns)
		}
		s.add(cells)
	}
	switch point, comma := s.marks[quantity.Point], s.marks[quantity.Comma]; {
	case m.Mark != quantity.UnknownMark || point == comma:
		m.Mark = rows.Mark(m.Mark)
	case point:
		m.Mark = quantity.Point
	default:
		m.Mark = quantity.Comma
	}
	if mistake := m.readHeader(rows.Header, &s); mistake != nil {
		return mistake.At(rows.HeaderLine, 0)
	}
	m.readCaptions(rows.Title)
	return nil
}

func tooWide(what string, limit int) *wording.Mistake {
	return wording.Wrong(fmt.Sprintf("the matrix has more %s than the limit of %d", what, limit), "use a part of it, or give a sparse network as GraphML")
}

func (m *matrix) readHeader(header []string, s *survey) *wording.Mistake {
	if s.left.cell >= len(header) {
		return wording.Wrong("this is no matrix of round trips", "separate cells by commas, semicolons or tabs, and "+matrixRemedy)
	}
	labels := s.left
	if s.right.matches(header) > s.left.matches(header) && s.right.cell < len(header) {
		labels = s.right
	}
	m.labelCell = labels.cell
	m.rowLabels = labels.texts
	m.corner = header[labels.cell]
	isCorner := func(label string) bool { return input.Fold(label) == input.Fold(m.corner) }
	if labels.texts[input.Fold(m.corner)] && !slices.ContainsFunc(header[m.labelCell+1:], isCorner) { // a paste drops an empty corner
		m.corner = ""
		header = slices.Insert(header, m.labelCell, "")
	}
	m.width = len(header)
	for m.width > m.labelCell+1 && header[m.width-1] == "" {
		m.width--
	}
	m.numbered = slices.ContainsFunc(header, func(label string) bool { return numberedLabel.MatchString(label) && !summaryLabel.MatchString(label) })
	var remarks []string
	for cell := s.left.cell; cell < m.width; cell++ {
		switch label := strings.Join(strings.Fields(header[cell]), " "); {
		case cell == m.labelCell || m.leavesOut(label):
		case !s.numeric[cell] && s.worded[cell] && !labels.texts[input.Fold(label)]:
			remarks = append(remarks, label)
		default:
			m.Labels = append(m.Labels, label)
			m.valueCells = append(m.valueCells, cell)
		}
	}
	if len(remarks) > 0 {
		m.Notes = append(m.Notes, "columns of text, which are left out: "+wording.List(remarks))
	}
	return m.indexLabels()
}

func (m *matrix) indexLabels() *wording.Mistake {
	if len(m.Labels) > m.MaxColumns {
		return tooWide("columns", m.MaxColumns)
	}
	if len(m.Labels) == 0 {
		return wording.Wrong("this is no matrix of round trips", matrixRemedy)
	}
	for i, label := range m.Labels {
		if label == "" || slices.Contains(m.Labels[:i], label) {
			return wording.Wrong(fmt.Sprintf("the label of column %d, %s, is empty or repeated", m.valueCells[i]+1, wording.Quote(label)), matrixRemedy)
		}
		if mistake := input.Garbled(label); mistake != nil {
			return mistake
		}
	}
	m.index = input.NewLabels(m.Labels)
	m.oneWay = make([][]time.Duration, len(m.Labels))
	return nil
}

var (
	numbersSpaceApart = regexp.MustCompile(`\d \d`)
	spaces            = regexp.MustCompile(` +`)
	wideSpaces        = regexp.MustCompile(`  +`)
)

// tabsForSpaces gives delimiters to a table that has none, as one pasted from a
// terminal. Where its columns stand further apart, a single space is part of a cell.
func tabsForSpaces(data []byte) (delimited []byte, wasAligned bool) {
	if bytes.ContainsAny(data, ",;\t|") {
		return data, false
	}
	gap := wideSpaces
	if !wideSpaces.Match(data) || numbersSpaceApart.Match(data[max(bytes.IndexByte(data, '\n'), 0):]) { // a title may have a date
		gap = spaces
	}
	for line := range bytes.Lines(data) {
		delimited = append(append(delimited, gap.ReplaceAll(bytes.TrimSpace(line), []byte("\t"))...), '\n')
	}
	return delimited, true
}
