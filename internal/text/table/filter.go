package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/internal/text/yamltree"
)

// Match names columns, and values for each. A row meets it if it has one of the values in every column.
type Match = []yamltree.Named[[]string]

// Selection keeps the rows that meet Where, and none of Except.
type Selection struct {
	Where  Match
	Except []Match
}

// Headers returns those of the columns that it names.
func (s Selection) Headers() (headers []string) {
	for _, column := range slices.Concat(s.Where, slices.Concat(s.Except...)) {
		headers = append(headers, column.Key.Text)
	}
	return headers
}

// Filter applies a Selection to the rows of one table.
type Filter struct {
	// ByWhere and ByExcept count the rows that were skipped.
	ByWhere, ByExcept int

	rows   *Reader
	where  []*condition
	except [][]*condition
	// firstSkipped is the cell for which where first skipped a row.
	firstSkipped string
	// partlyExcepted counts the rows that meet only some columns of one of except.
	partlyExcepted Tally
}

// condition is one column of a Match.
type condition struct {
	column int
	values []string
	fold   func(string) string
	// folded is the cell that holds last looked at.
	folded string
	// spellings has the folded values, each with the cell that first counted for it, if any has.
	spellings map[string]*string
	// isOfNames says that the column names counters, so that a second spelling may be another counter.
	isOfNames bool
	respelled Tally
	// blank counts the rows that where skipped for nothing but empty cells, this column's first.
	blank Tally
}

// NewFilter takes a function that finds a column, or else reports it and returns NoColumn.
func NewFilter(rows *Reader, s Selection, find func(name *yamltree.Node) int) *Filter {
	conditions := func(match Match) (all []*condition) {
		for _, named := range match {
			c := &condition{column: find(named.Key), values: named.Value}
			c.foldBy(input.FoldValue)
			all = append(all, c)
		}
		return all
	}
	f := &Filter{rows: rows, where: conditions(s.Where)}
	for _, match := range s.Except {
		if len(match) > 0 {
			f.except = append(f.except, conditions(match))
		}
	}
	return f
}

func (c *condition) foldBy(fold func(string) string) {
	c.fold = fold
	c.spellings = map[string]*string{}
	for _, value := range c.values {
		c.spellings[fold(value)] = nil
	}
}

func (f *Filter) conditions() []*condition { return slices.Concat(f.where, slices.Concat(f.except...)) }

// Columns returns those that it looks at.
func (f *Filter) Columns() (columns []int) {
	for _, c := range f.conditions() {
		columns = append(columns, c.column)
	}
	return columns
}

// CompareAsNames has the cells of a column that names counters match a value if they fold alike.
func (f *Filter) CompareAsNames(column int, fold func(string) string) {
	for _, c := range f.conditions() {
		if c.column == column {
			c.foldBy(fold)
			c.isOfNames = true
		}
	}
}

// Keeps judges the last row, which has all the columns. timeColumn is as for [Reader.IsNoData].
func (f *Filter) Keeps(cells []string, timeColumn int) (bool, *wording.Mistake) {
	if failed := f.failedWhere(cells); failed != nil {
		cell := cells[failed.column]
		if mistake := input.Garbled(cell); mistake != nil {
			return false, f.rows.InCell(failed.column, mistake)
		}
		if cell == "" && !f.rows.IsNoData(cells, timeColumn) {
			failed.blank.Add(f.rows.Line())
		}
		if f.ByWhere == 0 {
			f.firstSkipped = wording.Quote(cell) + " under " + wording.Quote(f.rows.Header[failed.column])
		}
		f.ByWhere++
		return false, nil
	}
	f.count(f.where, cells)
	return f.passesExcept(cells)
}

// failedWhere returns a condition that the row fails, and one whose cell is filled if there is any.
func (f *Filter) failedWhere(cells []string) (failed *condition) {
	for _, c := range f.where {
		switch {
		case c.holds(cells):
		case cells[c.column] != "":
			return c
		default:
			failed = cmp.Or(failed, c)
		}
	}
	return failed
}

func (f *Filter) passesExcept(cells []string) (bool, *wording.Mistake) {
	var mistake *wording.Mistake
	isMet, isPartlyMet := false, false
	for _, match := range f.except {
		held := 0
		for _, c := range match {
			if c.holds(cells) {
				held++
			} else if garbled := input.Garbled(cells[c.column]); garbled != nil {
				mistake = f.rows.InCell(c.column, garbled)
			}
		}
		if held == len(match) {
			isMet = true
			f.count(match, cells)
		}
		isPartlyMet = isPartlyMet || held > 0
	}
	switch {
	case isMet:
		f.ByExcept++
		return false, nil
	case isPartlyMet:
		f.partlyExcepted.Add(f.rows.Line())
	}
	return mistake == nil, mistake
}

func (c *condition) holds(cells []string) bool {
	c.folded = c.fold(cells[c.column])
	_, isWanted := c.spellings[c.folded]
	return isWanted
}

// count takes a row that has just been seen to meet all the conditions.
func (f *Filter) count(match []*condition, cells []string) {
	for _, c := range match {
		cell := cells[c.column]
		switch first := c.spellings[c.folded]; {
		case first == nil:
			c.spellings[strings.Clone(c.folded)] = new(strings.Clone(cell))
		case *first != cell && c.isOfNames:
			c.respelled.Add(f.rows.Line())
		}
	}
}

// NoneLeft explains a table of which no row was kept, if the filter skipped any. A row is called what.
func (f *Filter) NoneLeft(what string) *wording.Mistake {
	switch {
	case f.ByExcept > 0:
		return wording.Wrong(fmt.Sprintf("no %s is left after except, which skips %d rows", what, f.ByExcept), "check its values; to keep just such rows, use where")
	case f.ByWhere > 0:
		return wording.Wrong(fmt.Sprintf("no %s is left after where, which skips %d rows", what, f.ByWhere),
			"check its values; the first row that it skips has "+f.firstSkipped)
	}
	return nil
}

// Notes tells of what may be a slip in the selection. onBlanks is advice about empty cells.
func (f *Filter) Notes(onBlanks string) (notes []string) {
	for _, c := range f.where {
		notes = append(notes, c.blank.Advise(f.rows.BlankUnder(c.column)+", which where skips", onBlanks)...)
		if unmet := c.unmet(); unmet != nil {
			notes = append(notes, "no row that is kept has these values of where: "+wording.List(unmet))
		}
	}
	for _, c := range slices.Concat(f.except...) {
		if unmet := c.unmet(); unmet != nil {
			notes = append(notes, "except skips no row with these values: "+wording.List(unmet))
		}
	}
	for _, c := range f.conditions() {
		what := "rows that match only if a name under " + wording.Quote(f.rows.Header[c.column]) + " has several spellings"
		notes = append(notes, c.respelled.Advise(what, KeepApart)...)
	}
	return append(notes, f.partlyExcepted.Advise("rows that match only some columns of except, and are kept",
		"; to skip those too, make it a list, like [{a: 1}, {b: 2}]")...)
}

func (c *condition) unmet() (values []string) {
	for _, value := range c.values {
		if c.spellings[c.fold(value)] == nil {
			values = append(values, value)
		}
	}
	return values
}
