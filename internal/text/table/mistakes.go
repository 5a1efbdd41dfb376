package table

import (
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// NoColumn stands for a column that the scenario does not name.
const NoColumn = -1

// Mistakes are placed in the file, or in the scenario at a name that fits no one column.
type Mistakes struct{ InFile, InNames []*wording.Mistake }

// Refuse records a mistake in the file, and reports whether there was one.
func (m *Mistakes) Refuse(mistake *wording.Mistake) bool {
	if mistake != nil {
		m.InFile = append(m.InFile, mistake)
	}
	return mistake != nil
}

// Failed reports whether there is any.
func (m *Mistakes) Failed() bool { return m.InFile != nil || m.InNames != nil }

// EnoughMistakes is how many bad rows are reported, since the rest are likely the same.
const EnoughMistakes = 5

// HasEnough reports that there is no use in reading on.
func (m *Mistakes) HasEnough() bool { return m.InNames != nil || len(m.InFile) >= EnoughMistakes }

// Column returns the column that the scenario names, if it does and the table has it.
func (m *Mistakes) Column(t *Reader, name *yamltree.Node, file string) int {
	if name == nil {
		return NoColumn
	}
	column, mistake := t.Column(name.Text, file)
	if mistake != nil {
		m.InNames = append(m.InNames, mistake.At(name.Line, name.Column))
		return NoColumn
	}
	return column
}
