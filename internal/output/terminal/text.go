// Package terminal lays out the result of each command as text, to be taken in at a glance.
package terminal

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim"
)

// Text is a summary that is being written.
type Text struct {
	strings.Builder
	// Colour lets verdicts be set in colour.
	Colour bool
}

// Linef adds a line. Numbers are grouped, so give a seed or a step as a string.
func (t *Text) Linef(format string, args ...any) {
	t.WriteString(figures.Grouped.Sprintf(format, args...) + "\n")
}

func (t *Text) verdict(verdict sim.Verdict) string {
	return t.paint(strings.ToUpper(string(verdict)), verdict)
}

// paint sets a word in the colour of a verdict.
func (t *Text) paint(word string, verdict sim.Verdict) string {
	if !t.Colour {
		return word
	}
	colour := map[sim.Verdict]int{sim.Pass: 32, sim.Fail: 31, sim.Inconclusive: 33}[verdict]
	return fmt.Sprintf("\x1b[1;%dm%s\x1b[0m", colour, word)
}

// table sets the first column to the left, and the others to the right. It
// measures cells as a terminal draws them, where text/tabwriter counts runes.
func (t *Text) table(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], uniseg.StringWidth(wording.Printable(cell)))
		}
	}
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			cell = wording.Printable(cell)
			if padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell)); i == 0 {
				line = cell + padding
			} else {
				line += "  " + padding + cell
			}
		}
		t.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}
