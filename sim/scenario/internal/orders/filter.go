package orders

import (
	"slices"
	"strings"

	"github.com/escrowsim/escrowsim/internal/text/wording"
	"github.com/escrowsim/escrowsim/sim/scenario/internal/input"
)

// filter keeps the rows whose cell in a column folds to one of the values.
type filter struct {
	index  int // of the column
	values []string
	// met has the folded values, and says which of them some row has had.
	met map[string]bool
}

func newFilter(index int, values []string) filter {
	f := filter{index, values, map[string]bool{}}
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

// unmet returns the values that no row had, which may be slips of typing.
func (f filter) unmet() []string {
	return slices.DeleteFunc(slices.Clone(f.values), func(value string) bool { return f.met[input.FoldValue(value)] })
}

func (s *scan) filter(cells []string) (keep bool, mistake *input.Mistake) {
	for _, f := range s.filters {
		cell := cells[f.index]
		if f.keeps(cell) {
			continue
		}
		if mistake := input.Garbled(cell); mistake != nil {
			return false, s.rows.InCell(f.index, mistake)
		}
		if s.skipped[byWhere]++; s.firstFiltered == "" {
			s.firstFiltered = wording.Quote(cell) + " under " + wording.Quote(s.rows.Header[f.index])
		}
		return false, nil
	}
	return true, nil
}
