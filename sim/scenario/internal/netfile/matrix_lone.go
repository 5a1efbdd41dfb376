package netfile

import (
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// lone is a label with only a row or only a column, as a region has that was measured in one
// direction. That is a mistake unless the scenario lists its replicas, and this is none of them.
type lone struct {
	label   string
	mistake *wording.Mistake
}

// columnOf returns the column of a row's label, which may be a shorter form of it, or -1.
func (m *matrix) columnOf(label string) int {
	matches := m.index.Match(label)
	if len(matches) != 1 {
		return -1
	}
	row, column := input.Fold(label), input.Fold(m.Labels[matches[0]])
	rest, isPrefix := strings.CutPrefix(column, row)
	isSibling := isPrefix && strings.Trim(rest, " 0123456789") == "" // West US is not West US 2
	if row != column && (m.rowLabels[column] || isSibling) {
		return -1
	}
	return matches[0]
}

func (m *matrix) loneRow(label string) *wording.Mistake {
	remedy := "remove the row, or " + m.loneRemedy()
	if nearest, ok := wording.Nearest(label, m.Labels); ok && !m.rowLabels[input.Fold(nearest)] {
		remedy = "did you mean " + wording.Quote(nearest) + "? If not, " + m.loneRemedy()
	}
	return wording.Wrong("the row "+wording.Quote(label)+" has no column of its own", remedy)
}

func (m *matrix) loneRemedy() string {
	if m.Replicas == nil {
		return "list the replicas that you need under replicas, or " + matrixRemedy
	}
	return "give it both, with - in each cell that is to take the other direction's value, or " + listRemedy
}

// dropLone leaves out the lone rows, which were never read, and the lone columns.
func (m *matrix) dropLone(headerLine int) *wording.Mistake {
	var whole []int
	for i, label := range m.Labels {
		if m.oneWay[i] != nil {
			whole = append(whole, i)
		} else {
			m.lone = append(m.lone, lone{label, wording.Wrong("the column "+wording.Quote(label)+" has no row", m.loneRemedy()).At(headerLine, 0)})
		}
	}
	if m.lone == nil {
		return nil
	}
	if m.Replicas == nil || whole == nil {
		return m.lone[0].mistake
	}
	m.Labels = pick(m.Labels, whole)
	m.oneWay = pick(m.oneWay, whole)
	for i, row := range m.oneWay {
		m.oneWay[i] = pick(row, whole)
	}
	var labels []string
	for _, l := range m.lone {
		labels = append(labels, l.label)
	}
	index := input.NewLabels(slices.Concat(labels, m.Labels))
	for _, name := range m.Replicas {
		if matches := index.Match(name); len(matches) > 0 && matches[0] < len(m.lone) {
			return m.lone[matches[0]].mistake
		}
	}
	m.Notes = append(m.Notes, "labels with only a row or only a column, which are left out: "+wording.List(labels))
	return nil
}

func pick[T any](all []T, indexes []int) (picked []T) {
	for _, i := range indexes {
		picked = append(picked, all[i])
	}
	return picked
}
