package table

import (
	"fmt"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/quantity"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// Counters reads a column that names counters.
type Counters struct {
	input.Index
	Max, MaxNameBytes int
	// respelled counts the cells that spell a name in another way than its first did.
	respelled int
	example   string
}

// KeepApart ends a note about spellings that were taken for one name.
const KeepApart = "; to keep them apart, as escrowd does, add names: exact"

// IsNoName reports a cell that names no counter. NA may be North America.
func IsNoName(cell string) bool { return quantity.IsGap(cell) && !strings.EqualFold(cell, "na") }

// Read returns the number of the counter that a cell names.
func (c *Counters) Read(cell string) (int32, *wording.Mistake) {
	switch garbled := input.Garbled(cell); {
	case cell == "":
		return 0, wording.Wrong("the cell is empty", "name the counter, or remove the row")
	case strings.HasPrefix(cell, `["`):
		return 0, wording.Wrong(wording.Quote(cell)+" is a list", "give each counter a row of its own")
	case garbled != nil:
		return 0, garbled
	case len(cell) > c.MaxNameBytes:
		return 0, wording.Wrong(fmt.Sprintf("%s is longer than the limit of %d bytes", wording.Quote(cell), c.MaxNameBytes), "use a column of codes")
	}
	if strings.ContainsFunc(cell, wording.Unprintable) {
		cell = wording.Printable(input.Tidy(cell))
	}
	number := c.Add(cell)
	if first := c.Names[number]; first != cell {
		c.respelled++
		if c.example == "" {
			c.example = wording.Quote(cell) + " for " + wording.Quote(first)
		}
	}
	return number, nil
}

// Overflow refuses more than Max counters.
func (c *Counters) Overflow() *wording.Mistake {
	if len(c.Names) <= c.Max {
		return nil
	}
	return wording.Wrong(fmt.Sprintf("there are more counters than the limit of %d", c.Max), "check that the column names products, or keep fewer rows")
}

// Notes says which cells were taken for a name that they do not spell exactly.
func (c *Counters) Notes() []string {
	if c.respelled == 0 {
		return nil
	}
	return []string{fmt.Sprintf("rows that spell an earlier row's counter in another way, and count as that one: %d, such as %s", c.respelled, c.example) + KeepApart}
}
