package orders

import (
	"cmp"
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/table"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

// filter keeps the rows whose cell in a column folds to one of the values.
type filter struct {
	index  int // of the column
	values []string
	// met has the folded values, and says which of them some row has had.
	met map[string]bool
	// blank counts the rows that were skipped for nothing but empty cells, this column's first.
	blank table.Tally
}

func newFilter(index int, values []string) filter {
	f := filter{index: index, values: values, met: map[string]bool{}}
	for _, value := range values {
		f.met[input.FoldValue(value)] = false
	}
	return f
}

func (f filter) keeps(cell string) bool {
	folded := input.FoldValue(cell)
	met, wanted := f.met[folded]
	if wanted && !met {
		f.met[strings.Clone(folded)] = true
	}
	return wanted
}

// wants is like keeps, for a row that is skipped anyway.
func (f filter) wants(cell string) bool {
	_, wanted := f.met[input.FoldValue(cell)]
	return wanted
}

// unmet returns the values that no row had, which may be slips of typing.
func (f filter) unmet() []string {
	return slices.DeleteFunc(slices.Clone(f.values), func(value string) bool { return f.met[input.FoldValue(value)] })
}

func (s *scan) filter(cells []string) (keep bool, mistake *wording.Mistake) {
	var blank *filter
	for i := range s.filters {
		switch f := &s.filters[i]; {
		case blank == nil && f.keeps(cells[f.index]), blank != nil && f.wants(cells[f.index]):
		case cells[f.index] == "":
			blank = cmp.Or(blank, f)
		default:
			return false, s.skipFiltered(cells, f.index)
		}
	}
	if blank == nil {
		return true, nil
	}
	if !s.rows.IsNoData(cells, s.timeColumns[0]) {
		blank.blank.Add(s.rows.Line())
	}
	return false, s.skipFiltered(cells, blank.index)
}

func (s *scan) skipFiltered(cells []string, column int) *wording.Mistake {
	if mistake := input.Garbled(cells[column]); mistake != nil {
		return s.rows.InCell(column, mistake)
	}
	s.skipped[byWhere]++
	if s.firstFiltered == "" {
		s.firstFiltered = wording.Quote(cells[column]) + " under " + wording.Quote(s.rows.Header[column])
	}
	return nil
}
