package logfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

const (
	journalVersion = "1"
	journalStart   = `{"version":`
)

// journals joins the two rows that escrowd writes for a change: its intent, and its answer. Both name the intent, as RUN.NUMBER.
// A rotation may part them, so they come in either order. The intents of a run count from 1, which shows what files are missing.
type journals struct {
	runs map[string]*run
	// firstRows has the file that begins with each row.
	firstRows map[row]string
	lastFile  string
}

type row struct {
	intent   string
	isIntent bool
}

// run is the life of one process.
type run struct {
	replica string
	start   time.Duration
	// single has the rows whose fellows have not come, by number.
	single map[uint64]half
	// intents counts those that were read, which are numbered from first to last.
	intents, first, last uint64
}

type half struct {
	index    int
	isIntent bool
}

func (j *journals) add(h *audit.History, op *audit.Operation, intent, path string) error {
	name, digits, _ := strings.Cut(intent, ".")
	number, err := strconv.ParseUint(digits, 10, 64)
	if err != nil { // a row from elsewhere
		return h.Add(op)
	}
	isIntent := op.Outcome == audit.Unknown && op.Start == op.End
	if path != j.lastFile {
		if err := j.beginFile(path, row{intent, isIntent}); err != nil {
			return err
		}
	}
	r := j.runNamed(name, op)
	if isIntent {
		r.intents++
		r.first = min(cmp.Or(r.first, number), number)
		r.last = max(r.last, number)
	}
	other, isFound := r.single[number]
	switch {
	case isFound && other.isIntent != isIntent:
		delete(r.single, number)
		if isIntent {
			return nil
		}
		return h.Replace(other.index, op)
	case !isFound:
		r.single[number] = half{h.Len(), isIntent}
	}
	return h.Add(op)
}

// beginFile refuses a copy, whose spends would count twice.
func (j *journals) beginFile(path string, first row) error {
	if j.runs == nil {
		j.runs, j.firstRows = map[string]*run{}, map[row]string{}
	}
	if earlier, isFound := j.firstRows[first]; isFound {
		return wording.Wrong("this file begins with the same row as "+earlier+", so one holds a copy of the other", "give only the longer one")
	}
	j.firstRows[first] = path
	j.lastFile = path
	return nil
}

func (j *journals) runNamed(name string, op *audit.Operation) *run {
	r := j.runs[name]
	if r == nil {
		r = &run{replica: op.Replica, start: op.Start, single: map[uint64]half{}}
		j.runs[name] = r
	}
	r.start = min(r.start, op.Start)
	return r
}

// gaps tells of the rows that are missing. Those before a member's first are not needed if the counters' first values are given.
func (j *journals) gaps(hasFirstValues bool) (gaps []string) {
	runs := slices.SortedFunc(maps.Values(j.runs), func(x, y *run) int { return cmp.Or(cmp.Compare(x.replica, y.replica), cmp.Compare(x.start, y.start)) })
	for i, r := range runs {
		if r.intents == 0 {
			continue
		}
		missing := int64(r.last - r.intents)
		if isFirst := i == 0 || runs[i-1].replica != r.replica; isFirst && hasFirstValues {
			missing -= int64(r.first - 1)
		}
		switch {
		case missing > 0:
			gaps = append(gaps, fmt.Sprintf("the journal of %s lacks %s, as if a file were left out", wording.Quote(r.replica), figures.Count(missing, "operation")))
		case missing < 0:
			gaps = append(gaps, fmt.Sprintf("the journal of %s has %s twice, as if files overlapped", wording.Quote(r.replica), figures.Count(-missing, "operation")))
		}
	}
	return gaps
}
