package logfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/escrowsim/escrowsim/internal/analysis/audit"
	"github.com/escrowsim/escrowsim/internal/text/figures"
	"github.com/escrowsim/escrowsim/internal/text/input"
	"github.com/escrowsim/escrowsim/internal/text/wording"
)

const (
	journalVersion = "1"
	journalStart   = `{"version":`
)

// pendingBeside returns the hidden files in which escrowd keeps the intents of a journal's latest changes.
func pendingBeside(journal string) (sources []source, _ error) {
	if target, err := filepath.EvalSymlinks(journal); err == nil {
		journal = target
	}
	folder, name := filepath.Split(journal)
	for _, suffix := range []string{".pending-0", ".pending-1"} {
		path := filepath.Join(folder, "."+name+suffix)
		rows, err := readAtOnce(path)
		if errors.Is(err, fs.ErrPermission) {
			return nil, inFile(path, input.Unreadable(err))
		}
		rows, _, _ = bytes.Cut(rows, []byte{0}) // as a power cut may leave
		if whole := bytes.LastIndexByte(rows, '\n') + 1; whole > 0 {
			sources = append(sources, source{path: path, text: rows[:whole]})
		}
	}
	return sources, nil
}

// readAtOnce takes one call, since a member may empty the file and fill it again between two.
func readAtOnce(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	text := make([]byte, info.Size())
	count, err := file.Read(text)
	return text[:count], err
}

// journals has the runs of escrowd by name. Each row names its intent, as RUN.NUMBER. That joins an intent to its answer, and the
// rows of files that overlap. The numbers of a run count from 1, which shows what files are missing.
type journals map[string]*run

// run is the life of one process.
type run struct {
	replica string
	// pages has for each number the index of its operation, plus 1, or 0.
	pages map[uint64]*[pageSize]int32
	// last is the highest number that has an answer.
	last uint64
	// firstAnswer is the earliest. The intent firstLater began after it, so no answer from that number on is in an older file.
	firstAnswer time.Duration
	firstLater  uint64
}

const pageSize = 64

func (j journals) add(h *audit.History, op *audit.Operation, intent string) error {
	name, digits, _ := strings.Cut(intent, ".")
	number, err := strconv.ParseUint(digits, 10, 63)
	if err != nil || number == 0 { // a row from elsewhere
		return h.Add(op)
	}
	r := j[name]
	if r == nil {
		r = &run{replica: op.Replica, pages: map[uint64]*[pageSize]int32{}, firstAnswer: math.MaxInt64, firstLater: math.MaxInt64}
		j[name] = r
	}
	if !op.IsIntent() {
		r.last = max(r.last, number)
		r.firstAnswer = min(r.firstAnswer, op.End)
	}
	if op.Start > r.firstAnswer {
		r.firstLater = min(r.firstLater, number)
	}
	page := r.pages[number/pageSize]
	if page == nil {
		page = new([pageSize]int32)
		r.pages[number/pageSize] = page
	}
	if place := page[number%pageSize]; place > 0 {
		return h.Merge(int(place-1), op)
	}
	page[number%pageSize] = int32(h.Len() + 1)
	return h.Add(op)
}

// indexOf returns that of a number's operation, or -1.
func (r *run) indexOf(number uint64) int {
	if page := r.pages[number/pageSize]; page != nil {
		return int(page[number%pageSize]) - 1
	}
	return -1
}

// missingFrom counts the numbers that have no row, from one to the last answer, and says from when they can have begun.
func (r *run) missingFrom(first uint64, h *audit.History) (missing int64, from time.Duration) {
	missing = int64(r.last) - int64(first) + 1
	for pageNumber, page := range r.pages {
		for i, place := range page {
			if number := pageNumber*pageSize + uint64(i); place > 0 && first <= number && number <= r.last {
				missing--
			}
		}
	}
	from = audit.Always
	for number := first; missing > 0 && r.indexOf(number) >= 0; number++ {
		from = h.StartOf(r.indexOf(number))
	}
	return missing, from
}

// gaps tells of the rows that are missing. Those before a member's first are not needed if the counters' first values are given.
func (j journals) gaps(h *audit.History, hasFirstValues bool) (gaps []audit.Gap) {
	runs := slices.SortedFunc(maps.Values(j), func(x, y *run) int {
		return cmp.Or(cmp.Compare(x.replica, y.replica), cmp.Compare(x.firstAnswer, y.firstAnswer))
	})
	for i, r := range runs {
		first := uint64(1)
		if isFirst := i == 0 || runs[i-1].replica != r.replica; isFirst && hasFirstValues {
			first = r.firstLater
		}
		if missing, from := r.missingFrom(first, h); missing > 0 {
			text := fmt.Sprintf("the journal of %s lacks %s, as if a file were left out", wording.Quote(r.replica), figures.Count(missing, "operation"))
			gaps = append(gaps, audit.Gap{Text: text, From: from})
		}
	}
	return gaps
}
